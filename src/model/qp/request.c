#include "model/qp/request.h"

#include "base/units.h"
#include "model/core/origin.h"
#include "model/qp/completion.h"
#include "model/qp/request_failure.h"
#include "model/qp/request_keys.h"
#include "model/qp/request_peer.h"
#include "model/qp/request_wait.h"

/* Past this many, a request is judged at once, by what has been read so far. */
enum { MAX_WAITING = 8192 };
enum { MAX_OUTAGES = 1024 };

/* An unsignalled send that finds no receive shows only in the signalled request behind it. */
static bool waits_for_receive(const struct request *request)
{
	uint64_t quiet = request->endpoint->quiet_send_posted;

	return request->fact.operation->takes_receive || (quiet && quiet <= request->fact.posted);
}

/* A dump shows all that a recording's processes hold, unless it is for the death of one. */
static bool peer_is_starved(const struct origin *origin, const struct request *request)
{
	const struct endpoint *peer = request->endpoint ? endpoint_peer(request->endpoint) : NULL;

	if (!peer || peer->origin != origin || !waits_for_receive(request) ||
	    peer->setup.shared_queue || (peer->destroyed_at && peer->destroyed_at < request->time))
		return false;
	return (peer->setup.process == request->fact.process ||
		request->endpoint->destroyed_at != request->time) &&
	       elapsed(peer->receives_dumped_at, request->time) > NS_PER_S;
}

/* At a dump, or when the program gave it up. */
static void report_outstanding(struct origin *origin, const struct request *request)
{
	bool abandoned = request->fact.reason == REQUEST_ABANDONED;
	struct shown age = show_duration(elapsed(request->fact.posted, request->time));
	struct object object = request_object(request);
	const char *cause = abandoned ? "abandoned" : "send";
	struct buf text = { 0 };

	if (abandoned)
		buf_addf(&text, "given up %s after its post, with no completion.", age.text);
	else
		buf_addf(&text,
			 "posted %s before the dump, and no completion for it had been polled.",
			 age.text);
	if (!abandoned && peer_is_starved(origin, request)) {
		cause = "starved";
		buf_adds(&text,
			 " Its peer has no receive posted, so it may be waiting after RNR NAKs.");
	} else {
		request_describe_peer_end(&text, origin, request);
	}
	claim(origin,
	      &(struct claim){ .rule = RULE_REQUEST_OUTSTANDING,
			       .cause = cause,
			       .time = request->time,
			       .object = &object,
			       .evidence = &request->evidence },
	      "%s on QP 0x%x was %s", request->fact.operation->name, request->fact.qpn,
	      buf_string(&text));
	buf_free(&text);
}

static void judge_flush(struct origin *origin, const struct request *request)
{
	struct object object = request_object(request);

	if (request->endpoint->failed || request->endpoint->stopped_at)
		return;
	claim(origin,
	      &(struct claim){ .rule = RULE_NOT_VISIBLE,
			       .cause = "flush",
			       .time = request->time,
			       .object = &object,
			       .evidence = &request->evidence,
			       .advice = "Unless the connection was being closed, check the lkeys "
					 "of its sends: Soft-RoCE answers a wrong one with a "
					 "flush. ibv_get_async_event may give the reason." },
	      "%s on QP 0x%x was flushed, though the program had not stopped the QP and no "
	      "completion says why it failed.",
	      request->fact.operation->name, request->fact.qpn);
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

static void judge(struct origin *origin, const struct request *request)
{
	if (request->stall)
		request_judge_stall(origin, request);
	else if (request->fact.reason == REQUEST_SUSPECT)
		request_judge_suspect(origin, request);
	else if (request->fact.reason == REQUEST_ABANDONED ||
		 request->fact.reason == REQUEST_OUTSTANDING)
		report_outstanding(origin, request);
	else if (request->fact.reason == REQUEST_FAILED && request->fact.status == WC_FLUSH)
		judge_flush(origin, request);
	else if (request->fact.reason == REQUEST_FAILED)
		request_judge_failure(origin, request);
}

/* The tracer has seen the hole even if the trace has lost it. */
static void report_unmapped(struct origin *origin, const struct request *request)
{
	struct object object = request_object(request);

	if (request_check_unmapped(origin, request, KEY_LOCAL) ||
	    request_check_unmapped(origin, request, KEY_REMOTE))
		return;
	claim(origin,
	      &(struct claim){ .rule = RULE_USE_AFTER_UNMAP,
			       .cause = "unplaced",
			       .object = &object,
			       .evidence = &request->evidence },
	      "%s on QP 0x%x used a key (lkey 0x%x, rkey 0x%x) whose memory had been unmapped. The "
	      "unmap itself is not in the trace.",
	      request->fact.operation->name, request->fact.qpn, request->fact.lkey,
	      request->fact.rkey);
}

/*
 * Only the oldest signalled send of each QP. An unsignalled one succeeds in silence, so an idle QP
 * nearly always has some. A dump is in no order, and an older one takes its junior's place.
 */
static bool is_news_in_dump(struct request_state *model, struct request *request)
{
	const struct request_fact *fact = &request->fact;
	struct endpoint *endpoint = request->endpoint;

	if (!endpoint)
		return !fact->operation->is_receive && !fact->is_quiet;
	if (fact->operation->is_receive) {
		endpoint->receives_dumped_at = request->time;
		return false;
	}
	if (!endpoint->sends_dumped_at ||
	    elapsed(endpoint->sends_dumped_at, request->time) > NS_PER_S)
		endpoint->dumped_send = endpoint->quiet_send_posted = 0;
	endpoint->sends_dumped_at = request->time;
	if (fact->is_quiet) {
		if (fact->operation->takes_receive &&
		    (!endpoint->quiet_send_posted || fact->posted < endpoint->quiet_send_posted))
			endpoint->quiet_send_posted = fact->posted;
		return false;
	}
	if (!endpoint->dumped_send) {
		endpoint->dumped_send = model->waiting.count + 1;
		return true;
	}

	struct request *kept = endpoint->dumped_send <= model->waiting.count
				       ? &model->waiting.items[endpoint->dumped_send - 1]
				       : NULL;

	if (kept && fact->posted < kept->fact.posted) {
		struct request junior = *kept;

		*kept = *request;
		*request = junior;
	}
	return false;
}

static void keep_for_verdict(struct origin *origin, const struct request *request)
{
	struct endpoint *peer = request->endpoint ? endpoint_peer(request->endpoint) : NULL;

	if (request->endpoint)
		request->endpoint->kept = true;
	owned_keep(owned_in(origin), request->fact.device, KEY_LOCAL, request->fact.lkey);
	if (peer) {
		peer->kept = true;
		owned_keep(owned_in(peer->origin), peer->setup.device, KEY_REMOTE,
			   request->fact.rkey);
	}
	*vector_push(&request_in(origin)->waiting) = *request;
}

/* Soft-RoCE flushes the very send whose local key it refused. True if a verdict is still due. */
static bool check_flush(struct origin *origin, struct request *request)
{
	const struct endpoint *endpoint = request->endpoint;
	const struct owned *region;

	if (request->fact.operation->is_receive || (endpoint && endpoint->key_at_fault) ||
	    request_check_key(origin, request, KEY_LOCAL, &region) == KEY_FAULTY ||
	    request->fact.reason == REQUEST_SUSPECT)
		return false;
	return request_measure_stall(origin, request) ||
	       (endpoint && !endpoint->stopped_at && request->fact.posted);
}

void request_seen(struct origin *origin, const struct event *event, const struct request_fact *fact)
{
	static const char *const meanings[] = {
		"a request fails",	"a request completes late",
		"a request uses it",	"a request is outstanding",
		"a request completes",	"a request that may be the one that fails",
		"a request is given up"
	};
	struct request request = { .fact = *fact,
				   .time = origin->now,
				   .endpoint = endpoint_find(endpoint_in(origin), fact->device,
							     fact->qpn) };
	bool needs_verdict = false;

	evidence_add(&request.evidence, event, meanings[fact->reason]);
	request_in(origin)->has_nak_counter |= fact->reason == REQUEST_SLOW && fact->rnr_naks >= 0;
	request_in(origin)->naks_counted |= fact->rnr_naks > 0;
	if (fact->reason == REQUEST_FAILED && fact->status != WC_FLUSH && request.endpoint &&
	    request.endpoint->setup.reliable)
		request.endpoint->owner->fate.failed_at = origin->now;
	if (fact->reason == REQUEST_FAILED || fact->reason == REQUEST_SUSPECT) {
		needs_verdict = fact->status == WC_FLUSH ? check_flush(origin, &request)
							 : fact->status != WC_SUCCESS;
	} else if (fact->reason == REQUEST_ABANDONED) {
		request_measure_stall(origin, &request);
		needs_verdict = true;
	} else if (fact->reason == REQUEST_UNMAPPED) {
		report_unmapped(origin, &request);
	} else if (fact->reason == REQUEST_OUTSTANDING) {
		needs_verdict = is_news_in_dump(request_in(origin), &request);
	} else {
		if (fact->reason == REQUEST_DONE)
			request_check_unmapped(origin, &request, KEY_REMOTE);
		needs_verdict = request_measure_stall(origin, &request);
	}
	if (needs_verdict && request_in(origin)->waiting.count < MAX_WAITING) {
		keep_for_verdict(origin, &request);
		return;
	}
	if (needs_verdict)
		judge(origin, &request);
	evidence_free(&request.evidence);
}

void request_device_error(struct origin *origin, const struct event *event,
			  const struct object *object, const char *what)
{
	if (request_in(origin)->errors.count == MAX_WAITING)
		return;

	struct device_error *error = vector_push(&request_in(origin)->errors);

	*error = (struct device_error){ .what = what,
					.object = *object,
					.time = origin->now,
					.endpoint =
						object->has & HAS_QPN
							? endpoint_find(endpoint_in(origin),
									object->device, object->qpn)
							: NULL };
	evidence_add(&error->evidence, event, "the device reports an error");
	if (error->endpoint)
		error->endpoint->kept = true;
}

void request_port_changed(struct origin *origin, const struct event *event, const char *device,
			  uint32_t port, bool is_up)
{
	struct request_state *model = request_in(origin);

	for (size_t i = 0; is_up && i < model->outages.count; i++) {
		struct port_outage *outage = &model->outages.items[i];

		if (outage->device == device && outage->port == port && !outage->up_at)
			outage->up_at = origin->now;
	}
	if (is_up || model->outages.count == MAX_OUTAGES)
		return;

	struct port_outage *outage = vector_push(&model->outages);

	*outage = (struct port_outage){ device, port, .down_at = origin->now };
	evidence_add(&outage->evidence, event, "the port goes down");
}

void request_judge_causes(struct origin *origin)
{
	for (size_t i = 0; i < request_in(origin)->waiting.count; i++)
		if (!may_be_effect(&request_in(origin)->waiting.items[i]))
			judge(origin, &request_in(origin)->waiting.items[i]);
}

static bool peer_has_failed(const struct endpoint *endpoint)
{
	const struct endpoint *peer = endpoint ? endpoint_peer(endpoint) : NULL;

	return peer && peer->failed;
}

void request_judge_effects(struct origin *origin)
{
	for (size_t i = 0; i < request_in(origin)->waiting.count; i++) {
		const struct request *request = &request_in(origin)->waiting.items[i];

		if (may_be_effect(request) && !peer_has_failed(request->endpoint))
			judge(origin, request);
	}
}

void request_judge_device_errors(struct origin *origin)
{
	for (size_t i = 0; i < request_in(origin)->errors.count; i++) {
		const struct device_error *error = &request_in(origin)->errors.items[i];

		if (!peer_has_failed(error->endpoint) &&
		    !(error->endpoint && error->endpoint->failed))
			claim(origin,
			      &(struct claim){ .rule = RULE_DEVICE_ERROR,
					       .cause = error->what,
					       .time = error->time,
					       .object = &error->object,
					       .evidence = &error->evidence },
			      "%s reports that %s.", error->object.device, error->what);
	}
}

static void request_free(struct origin *origin)
{
	struct request_state *model = request_in(origin);

	for (size_t i = 0; i < model->waiting.count; i++)
		evidence_free(&model->waiting.items[i].evidence);
	for (size_t i = 0; i < model->errors.count; i++)
		evidence_free(&model->errors.items[i].evidence);
	for (size_t i = 0; i < model->outages.count; i++)
		evidence_free(&model->outages.items[i].evidence);
	free(model->outages.items);
	free(model->waiting.items);
	free(model->errors.items);
}

const struct model request_model = {
	.state_size = sizeof(struct request_state),
	.release = request_free,
};
