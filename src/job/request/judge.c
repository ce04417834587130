#include "job/request/judge.h"

#include "base/units.h"
#include "job/pair/mismatch.h"
#include "job/request/failure.h"
#include "job/request/far_end.h"
#include "job/request/flush.h"
#include "job/request/link.h"
#include "model/request/keys.h"
#include "model/request/stall.h"
#include "model/silent/cq_sign.h"

/* Past this many, the older half is judged by what has been read. */
enum { MAX_WAITING = 1 << 17 };

/* By then a recording has told of a peer's death or failure. An effect waits twice as long. */
static const uint64_t TOLD_WITHIN = 60 * NS_PER_S;

/* One fault fails both ends within this, even on a soft device whose host is busy. */
static const uint64_t SAME_FAULT = 2 * NS_PER_S;

/* An unsignalled send that finds no receive shows only in the signalled request behind it. */
static bool waits_for_receive(const struct request *request)
{
	uint64_t quiet = request->qp->requests.quiet_send_posted;

	return request->fact.operation->takes_receive || (quiet && quiet <= request->fact.posted);
}

/* A dump shows all that a recording's processes hold, unless it is for the death of one. */
static bool peer_is_starved(const struct origin *origin, const struct request *request)
{
	const struct qp *peer = request->peer.qp;

	if (!peer || peer->origin != origin || !waits_for_receive(request) ||
	    peer->setup.shared_queue || peer->has_rings ||
	    (peer->ended_at && peer->ended_at < request->time))
		return false;
	return (peer->setup.process == request->fact.process ||
		request->qp->ended_at != request->time) &&
	       elapsed(peer->requests.receives_dumped_at, request->time) > NS_PER_S;
}

/*
 * Whether what its CQ showed explains why the request was not seen to complete. If the request has
 * `another_cause`, that explains a wait on the CQ instead.
 */
static bool is_lost_in_cq(const struct origin *origin, const struct request *request,
			  bool another_cause, bool is_starved)
{
	const struct qp *qp = request->qp;
	struct cq_trouble *trouble =
		qp ? cq_trouble_at(origin, qp->setup.process, qp->setup.send_cq, request->time)
		   : NULL;

	if (!trouble)
		return false;
	trouble->is_excused |= another_cause;
	trouble->peer_is_starved |= is_starved;
	/* The tracer counts them only for a wait that it can see. */
	if (trouble->fact.sign == CQ_ARMED && !trouble->fact.sends &&
	    request->fact.posted < trouble->fact.since) {
		trouble->fact.sends = 1;
		trouble->fact.qpn = request->fact.qpn;
		evidence_append(&trouble->evidence, &request->evidence);
	}
	return cq_trouble_stands(origin, trouble);
}

/* At a dump, or when the program gave it up. */
static void report_outstanding(struct origin *origin, const struct request *request)
{
	bool abandoned = request->fact.reason == REQUEST_ABANDONED;
	struct shown age = show_duration(elapsed(request->fact.posted, request->time));
	bool is_starved = !abandoned && peer_is_starved(origin, request);
	struct object object = request_object(request);
	const char *cause = abandoned ? "abandoned" : "send";
	struct link_trouble link = link_trouble_of(request);
	const char *advice = NULL;
	uint64_t blame = 0;
	struct evidence evidence = { 0 };
	struct buf text = { 0 };

	if (abandoned)
		buf_addf(&text, "given up %s after its post, with no completion.", age.text);
	else
		buf_addf(&text,
			 "posted %s before the dump, and no completion for it had been polled.",
			 age.text);
	if (link_was_still_down(&link)) {
		advice = link_trouble_describe(&text, &link, request, &evidence);
		blame = link_trouble_identity(&link);
	} else if (is_starved) {
		cause = "starved";
		buf_adds(&text,
			 " Its peer has no receive posted, so it may be waiting after RNR NAKs.");
	} else if (request_describe_peer_end(&text, origin, request)) {
		blame = request_peer_identity(request);
	}
	evidence_append(&evidence, &request->evidence);

	bool is_mismatch = !blame && mismatch_explains(origin, request);

	if (!is_lost_in_cq(origin, request, is_mismatch || blame, is_starved) && !is_mismatch)
		claim(origin,
		      &(struct claim){ .rule = RULE_REQUEST_OUTSTANDING,
				       .cause = cause,
				       .is_leftover = true,
				       .blame = blame,
				       .time = request->time,
				       .object = &object,
				       .advice = advice,
				       .evidence = &evidence },
		      "%s on QP 0x%x was %s", request->fact.operation->name, request->fact.qpn,
		      buf_string(&text));
	evidence_free(&evidence);
	buf_free(&text);
}

/* The peer says why in its own completion. Soft-RoCE fails the receive of a refused write too. */
static bool may_be_effect(const struct request *request)
{
	return request->fact.reason == REQUEST_FAILED && !request->stall &&
	       ((request->fact.status == WC_REMOTE_ACCESS && !request->fact.posted) ||
		request->fact.status == WC_FLUSH || request->fact.status == WC_REMOTE_OPERATION ||
		request->fact.status == WC_REMOTE_INVALID ||
		request->fact.status == WC_RETRY_EXCEEDED ||
		request->fact.status == WC_LOCAL_ACCESS);
}

static void judge(struct origin *origin, struct request *request)
{
	if (request->stall)
		request_judge_stall(origin, request);
	else if (request->fact.reason == REQUEST_SUSPECT)
		request_judge_suspect(origin, request);
	else if (request->fact.reason == REQUEST_ABANDONED ||
		 request->fact.reason == REQUEST_OUTSTANDING)
		report_outstanding(origin, request);
	else if (request->fact.reason == REQUEST_FAILED && request->fact.status == WC_FLUSH)
		request_judge_flush(origin, request);
	else if (request->fact.reason == REQUEST_FAILED)
		request_judge_failure(origin, request);
}

/* Whether a finding on the peer explains what a QP saw at `time`. It must be of this life. */
static bool peer_has_failed(const struct qp *qp, const struct peer *peer, uint64_t time)
{
	if (!peer->qp || !peer->qp->requests.has_finding)
		return false;

	struct stretch failed = peer->qp->requests.failed;

	return failed.start <= their_time(peer->clock, time) + peer->clock.skew + SAME_FAULT &&
	       failed.end + peer->clock.skew + SAME_FAULT >=
		       their_time(peer->clock, qp->life.start_time);
}

static void judge_if_cause(struct origin *origin, struct request *request)
{
	if (request->is_unmeasured)
		request_measure_stall(request, NULL);
	if (!may_be_effect(request))
		judge(origin, request);
}

static void judge_if_effect(struct origin *origin, struct request *request)
{
	if (may_be_effect(request) && !peer_has_failed(request->qp, &request->peer, request->time))
		judge(origin, request);
}

static void judge_device_errors(struct origin *origin)
{
	for (size_t i = 0; i < request_in(origin)->errors.count; i++) {
		const struct device_error *error = &request_in(origin)->errors.items[i];

		if (!peer_has_failed(error->qp, &error->peer, error->time) &&
		    !(error->qp &&
		      (error->qp->requests.has_finding || qp_had_overrun(error->qp, error->time))))
			claim(origin,
			      &(struct claim){ .rule = RULE_DEVICE_ERROR,
					       .cause = error->what,
					       .blame = (uintptr_t)error->object.device,
					       .time = error->time,
					       .object = &error->object,
					       .evidence = &error->evidence },
			      "%s reports that %s.", error->object.device, error->what);
	}
}

struct dated_request {
	uint64_t time; /* on the job's clock */
	struct origin *origin;
	struct request *request;
};

/* Any other failure at either end explains it, even one that was polled later. */
static bool says_least(const struct request *request)
{
	return request->fact.status == WC_FLUSH && !request->fact.operation->is_on_window;
}

static int compare_dates(const void *left, const void *right)
{
	const struct dated_request *a = left, *b = right;

	if (says_least(a->request) != says_least(b->request))
		return says_least(a->request) ? 1 : -1;
	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	if (a->origin != b->origin)
		return a->origin->trace->index < b->origin->trace->index ? -1 : 1;
	return a->request < b->request ? -1 : 1;
}

/* Where both ends time out, the first is the finding, in whatever order the files are given. */
void requests_judge(struct origin *const *origins, size_t count)
{
	VECTOR(struct dated_request) effects = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct origin *origin = origins[i];

		origin->now = origin->trace->last_time;
		for (size_t k = 0; k < request_in(origin)->waiting.count; k++) {
			struct request *request = &request_in(origin)->waiting.items[k];

			judge_if_cause(origin, request);
			if (may_be_effect(request))
				*vector_push(&effects) = (struct dated_request){
					fitted_time(origin->trace, request->time), origin, request
				};
		}
	}
	if (effects.count)
		qsort(effects.items, effects.count, sizeof(*effects.items), compare_dates);
	for (size_t i = 0; i < effects.count; i++)
		judge_if_effect(effects.items[i].origin, effects.items[i].request);
	free(effects.items);
	for (size_t i = 0; i < count; i++)
		judge_device_errors(origins[i]);
}

static bool only_waited(const struct request *request)
{
	return request->fact.reason == REQUEST_SLOW || request->fact.reason == REQUEST_DONE;
}

static bool has_nothing_to_wait_for(const struct origin *origin, const struct request *request)
{
	if (origin->analysis->has_several_recordings && request->qp && !request->peer.qp)
		return false;
	return only_waited(request) ||
	       elapsed(request->time, origin->now) > (1U + may_be_effect(request)) * TOLD_WITHIN;
}

void request_relieve(struct origin *origin)
{
	struct request *waiting = request_in(origin)->waiting.items;
	size_t count = request_in(origin)->waiting.count;
	/* Failures and slow requests have a bound each, so that the slow cannot crowd a failure
	 * out. */
	size_t of_kind[2] = { 0 }, met[2] = { 0 };

	for (size_t i = 0; i < count; i++)
		of_kind[only_waited(&waiting[i])]++;
	for (size_t i = 0; i < count; i++) {
		bool kind = only_waited(&waiting[i]);

		waiting[i].is_judged =
			(of_kind[kind] >= MAX_WAITING && met[kind]++ < of_kind[kind] / 2) ||
			has_nothing_to_wait_for(origin, &waiting[i]);
		if (waiting[i].is_judged)
			judge_if_cause(origin, &waiting[i]);
	}
	for (size_t i = 0; i < count; i++)
		if (waiting[i].is_judged)
			judge_if_effect(origin, &waiting[i]);
	request_drop_judged(origin);
}
