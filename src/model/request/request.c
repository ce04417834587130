#include "model/request/request.h"

#include "model/region/user_keys.h"
#include "model/request/keys.h"
#include "model/request/stall.h"

/* A failure that is polled later than this is not taken to explain what its peer saw. */
static const uint64_t POLLED_WITHIN = 30 * NS_PER_S;

enum { FIRST_RELIEF = 8192, MAX_DEVICE_ERRORS = 8192 };

static const char *const meanings[] = {
	"a request fails",	"a request completes late",
	"a request uses it",	"a request is outstanding",
	"a request completes",	"a request that may be the one that fails",
	"a request is given up"
};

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
	struct qp *qp = request->qp;

	if (!qp)
		return !fact->operation->is_receive && !fact->is_quiet;
	if (fact->operation->is_receive) {
		qp->requests.receives_dumped_at = request->time;
		return false;
	}
	if (!qp->requests.sends_dumped_at ||
	    elapsed(qp->requests.sends_dumped_at, request->time) > NS_PER_S)
		qp->requests.dumped_send = qp->requests.quiet_send_posted = 0;
	qp->requests.sends_dumped_at = request->time;
	if (fact->is_quiet) {
		if (fact->operation->takes_receive &&
		    (!qp->requests.quiet_send_posted ||
		     fact->posted < qp->requests.quiet_send_posted))
			qp->requests.quiet_send_posted = fact->posted;
		return false;
	}
	if (!qp->requests.dumped_send) {
		qp->requests.dumped_send = model->waiting.count + 1;
		return true;
	}

	struct request *kept = qp->requests.dumped_send <= model->waiting.count
				       ? &model->waiting.items[qp->requests.dumped_send - 1]
				       : NULL;

	if (kept && fact->posted < kept->fact.posted) {
		struct request junior = *kept;

		*kept = *request;
		*request = junior;
	}
	return false;
}

void request_mark_explained(const struct request *request)
{
	struct qp_requests *requests = request->qp ? &request->qp->requests : NULL;
	uint64_t pending = max_u64(request->fact.posted, request->fact.pending_until);
	struct stretch failed = { max_u64(pending, elapsed(POLLED_WITHIN, request->time)),
				  request->time };

	if (!requests)
		return;
	if (requests->has_finding)
		failed = (struct stretch){ min_u64(failed.start, requests->failed.start),
					   max_u64(failed.end, requests->failed.end) };
	requests->failed = failed;
	requests->has_finding = true;
}

static void keep_regions(struct origin *origin, const struct request *request, uint64_t time)
{
	struct user_region_state *regions = user_region_in(origin);
	const struct request_fact *fact = &request->fact;
	struct user_region *local =
		user_keys_keep(regions, fact->device, KEY_LOCAL, fact->lkey, time);
	struct user_region *remote =
		request->peer.qp ? user_keys_keep(regions, request->peer.qp->setup.device,
						  KEY_REMOTE, fact->rkey, time)
				 : NULL;

	if (fact->status == WC_SUCCESS)
		return;
	user_keys_keep_meant(regions, local, KEY_LOCAL, fact->address);
	user_keys_keep_meant(regions, remote, KEY_REMOTE, fact->remote_address);
}

static void keep(struct origin *origin, const struct request *request)
{
	keep_regions(origin, request, request->fact.posted);
	keep_regions(origin, request, request->time);
}

static void drop(struct request *request)
{
	qp_release(request->qp);
	qp_release(request->peer.qp);
	evidence_free(&request->evidence);
}

void request_drop_judged(struct origin *origin)
{
	struct request_state *model = request_in(origin);
	size_t kept = 0;

	user_region_begin_keeping(user_region_in(origin));
	for (size_t i = 0; i < model->waiting.count; i++) {
		struct request *request = &model->waiting.items[i];

		if (request->qp && request->qp->requests.dumped_send == i + 1)
			request->qp->requests.dumped_send =
				request->is_judged ? SIZE_MAX : kept + 1;
		if (request->is_judged) {
			drop(request);
		} else {
			keep(origin, request);
			model->waiting.items[kept++] = *request;
		}
	}
	user_region_end_keeping(user_region_in(origin));
	model->waiting.count = kept;
	model->relief_at = kept + kept / 2;
}

/* Takes the request over. */
static void wait_for_verdict(struct origin *origin, const struct request *request)
{
	struct request_state *model = request_in(origin);

	keep(origin, request);
	*vector_push(&model->waiting) = *request;
	if (model->waiting.count >= max_u64(model->relief_at, FIRST_RELIEF))
		origin->analysis->relieve(origin);
}

static bool may_have_peer_elsewhere(const struct origin *origin, const struct request *request)
{
	return origin->analysis->has_several_recordings && request->qp && !request->peer.qp;
}

static void leave_unchecked(struct request_state *model, const struct request *request)
{
	if (request->qp->requests.unchecked)
		return;
	*vector_push(&model->unchecked) = (struct request){ .fact = request->fact,
							    .time = request->time,
							    .qp = qp_hold(request->qp) };
	request->qp->requests.unchecked = model->unchecked.count;
}

/* A receive may be posted to a shared queue long before the life that takes it begins. */
static struct qp *find_qp(const struct origin *origin, const struct request_fact *fact)
{
	struct qp *latest = qp_at(origin, fact->device, fact->qpn, fact->process, 0);

	if (latest && latest->setup.shared_queue && fact->operation->is_receive)
		return latest;
	return qp_at(origin, fact->device, fact->qpn, fact->process, fact->posted);
}

static uint64_t time_of(const struct request_fact *fact, uint64_t now)
{
	return fact->is_told_late ? fact->posted : now;
}

/* The job has given the first such request its peer, and the regions there that had holes. */
static void check_success_again(struct origin *first_reading, const struct event *event,
				const struct request_fact *fact)
{
	struct request request = { .fact = *fact,
				   .time = time_of(fact, event->time),
				   .qp = find_qp(first_reading, fact) };

	if (!request.qp || !request.qp->requests.unchecked)
		return;
	/* Other threads check other recordings, against the same peers. */
	pthread_mutex_lock(&first_reading->analysis->lock);
	request.peer =
		request_in(first_reading)->unchecked.items[request.qp->requests.unchecked - 1].peer;
	evidence_add(&request.evidence, event, meanings[REQUEST_DONE]);
	request_check_unmapped(first_reading, &request, KEY_REMOTE);
	pthread_mutex_unlock(&first_reading->analysis->lock);
	evidence_free(&request.evidence);
}

static void check_success(struct origin *origin, const struct request *request)
{
	if (!may_have_peer_elsewhere(origin, request))
		request_check_unmapped(origin, request, KEY_REMOTE);
	else if (request->fact.operation->remote_access)
		leave_unchecked(request_in(origin), request);
}

/* True if it stalled, or another recording may show that it did. */
static bool check_stall(struct origin *origin, struct request *request)
{
	if (!may_have_peer_elsewhere(origin, request))
		return request_measure_stall(request, request->peer.qp ? origin : NULL);
	return request->is_unmeasured = request_may_have_stalled(request);
}

/* Soft-RoCE flushes the very send whose local key it refused. True if a verdict is still due. */
static bool check_flush(struct origin *origin, struct request *request)
{
	const struct qp *qp = request->qp;
	const struct user_region *region;

	/* When a peer's request is refused, this may be all that its target polls. */
	if (request->fact.operation->is_receive || !request->fact.posted)
		return qp && qp->ready_at && !qp->closed.time &&
		       (request->fact.posted || !qp->follows_reset);
	if ((qp && qp->requests.key_at_fault) ||
	    request_check_key(origin, request, KEY_LOCAL, &region) == KEY_FAULTY ||
	    request->fact.reason == REQUEST_SUSPECT)
		return false;
	return check_stall(origin, request) || (qp && !qp->closed.time);
}

/* A flush only shows that the QP was down already. */
static void note_failure(const struct request *request, const struct event *event)
{
	if (request->fact.status == WC_FLUSH || request->fact.status == WC_SUCCESS)
		return;
	if (!request->qp->first_failure && request->fact.operation->takes_receive &&
	    (request->fact.status == WC_REMOTE_INVALID ||
	     request->fact.status == WC_REMOTE_OPERATION))
		request->qp->requests.refused_length = request->fact.total_length;
	qp_failed(request->qp, event, request->fact.status);
	if (request->qp->setup.reliable)
		request->qp->owner->fate.failed_at = request->time;
}

/* A ring has two readers, and the program may poll the same completion through libibverbs. */
static bool is_told_again(struct qp *qp, const struct request_fact *fact)
{
	if (!qp || fact->status == WC_FLUSH ||
	    (fact->reason != REQUEST_FAILED && fact->reason != REQUEST_SUSPECT))
		return false;

	bool *is_polled = &qp->requests.failure_is_polled[fact->operation->is_receive];
	bool *is_in_ring = &qp->requests.failure_is_in_ring[fact->operation->is_receive];
	bool is_repeat =
		fact->is_from_ring ? *is_in_ring || *is_polled : *is_in_ring && !*is_polled;

	*(fact->is_from_ring ? is_in_ring : is_polled) |= fact->reason == REQUEST_FAILED;
	return is_repeat;
}

void request_seen(struct origin *origin, const struct event *event, const struct request_fact *fact)
{
	struct request request = { .fact = *fact,
				   .time = time_of(fact, origin->now),
				   .task = task_of(event),
				   .qp = find_qp(origin, fact) };
	bool needs_verdict = false;

	if (request_in(origin)->checks_for && fact->reason == REQUEST_DONE)
		check_success_again(request_in(origin)->checks_for, event, fact);
	if (origin->is_recalled || is_told_again(request.qp, fact))
		return;
	if (qp_hold(request.qp))
		request.peer = request.qp->setup.is_dc_initiator
				       ? qp_local_target(origin, &fact->to)
				       : qp_local_peer(request.qp);
	qp_hold(request.peer.qp);
	evidence_add(&request.evidence, event, meanings[fact->reason]);
	request_in(origin)->has_nak_counter |= fact->reason == REQUEST_SLOW && fact->rnr_naks >= 0;
	request_in(origin)->naks_counted |= fact->rnr_naks > 0;
	if ((fact->reason == REQUEST_OUTSTANDING || fact->reason == REQUEST_ABANDONED) &&
	    request.qp && !fact->is_quiet && !fact->operation->is_receive)
		request.qp->requests.unanswered = (struct stretch){ fact->posted, request.time };
	if (fact->reason == REQUEST_FAILED && request.qp)
		note_failure(&request, event);
	if (fact->reason == REQUEST_FAILED || fact->reason == REQUEST_SUSPECT) {
		needs_verdict = fact->status == WC_FLUSH ? check_flush(origin, &request)
							 : fact->status != WC_SUCCESS;
	} else if (fact->reason == REQUEST_ABANDONED) {
		check_stall(origin, &request);
		needs_verdict = true;
	} else if (fact->reason == REQUEST_UNMAPPED) {
		report_unmapped(origin, &request);
	} else if (fact->reason == REQUEST_OUTSTANDING) {
		needs_verdict = is_news_in_dump(request_in(origin), &request);
	} else {
		if (fact->reason == REQUEST_DONE)
			check_success(origin, &request);
		needs_verdict = check_stall(origin, &request);
	}
	if (needs_verdict)
		wait_for_verdict(origin, &request);
	else
		drop(&request);
}

void request_device_error(struct origin *origin, const struct event *event,
			  const struct object *object, const char *what)
{
	if (request_in(origin)->errors.count == MAX_DEVICE_ERRORS)
		return;

	struct device_error *error = vector_push(&request_in(origin)->errors);

	*error = (struct device_error){ .what = what,
					.object = *object,
					.time = origin->now,
					.qp = object->has & HAS_QPN
						      ? qp_at(origin, object->device, object->qpn,
							      object->pid, 0)
						      : NULL };
	evidence_add(&error->evidence, event, "the device reports an error");
	if (qp_hold(error->qp))
		error->peer = qp_local_peer(error->qp);
	qp_hold(error->peer.qp);
	if (!error->qp)
		return;
	error->qp->requests.has_device_error = true;
	qp_failed(error->qp, event, 0);
}

static void request_free(struct origin *origin)
{
	struct request_state *model = request_in(origin);

	for (size_t i = 0; i < model->waiting.count; i++)
		evidence_free(&model->waiting.items[i].evidence);
	for (size_t i = 0; i < model->errors.count; i++)
		evidence_free(&model->errors.items[i].evidence);
	free(model->unchecked.items);
	free(model->waiting.items);
	free(model->errors.items);
}

const struct model request_model = {
	.state_size = sizeof(struct request_state),
	.reduce = model_keeps_all,
	.release = request_free,
};
