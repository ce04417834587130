#include "model/request/stall.h"

#include "base/units.h"
#include "model/core/origin.h"
#include "model/qp/empty_queue.h"
#include "model/request/keys.h"
#include "model/request/shared_queue.h"
#include "model/rnr/rnr.h"

/* Less than this between a send and the peer's receive may be the time on the wire. */
static const uint64_t SURE_OF_NAK = 5 * NS_PER_MS;

static uint64_t peer_delay(const struct request *request)
{
	const struct qp *peer = request->peer.qp;

	return peer ? rnr_delay_of_code(peer->setup.rnr_timer_code) : 0;
}

static void tell_rnr_model(struct origin *origin, const struct request *request, uint64_t start,
			   uint64_t waited, enum rnr_outcome outcome)
{
	struct object object = request_object(request);
	struct buf more = { 0 };

	if (outcome == RNR_EXHAUSTED || request->peer_was_empty)
		object.created_at = request_describe_shared_queue(&more, request);
	rnr_inferred_wait(
		origin,
		&(struct inferred_wait){
			.qp = request->qp,
			.family = request->fact.family,
			.object = object,
			.more = more.length ? analysis_intern(origin->analysis, buf_span(&more))
					    : NULL,
			.evidence = &request->evidence,
			.start = start,
			.waited = waited,
			.delay = peer_delay(request),
			.outcome = outcome,
			.retries = request->qp ? (int)request->qp->setup.rnr_retries : -1,
			.from_counters_alone = outcome != RNR_EXHAUSTED && !request->peer_was_empty,
		});
	buf_free(&more);
}

bool request_may_have_stalled(const struct request *request)
{
	const struct request_fact *fact = &request->fact;

	return request->qp && request->qp->setup.reliable && fact->posted &&
	       fact->operation->takes_receive &&
	       elapsed(fact->posted, request->time) >= SURE_OF_NAK;
}

/* A completion that is merely polled late is no stall, so only time known to be spent counts. */
bool request_measure_stall(struct request *request, const struct origin *peer_so_far)
{
	const struct request_fact *fact = &request->fact;
	struct qp *qp = request->qp;

	request->is_unmeasured = false;
	if (!request_may_have_stalled(request))
		return false;

	const struct qp *peer = request->peer.qp;
	const struct empty_queue *empty_queue =
		peer_so_far ? empty_queue_last(peer_so_far, peer) : NULL;
	uint64_t start = max_u64(fact->posted, qp->requests.stalled_until),
		 end = min_u64(fact->pending_until, request->time);

	if (empty_queue) {
		uint64_t first_nak = max_u64(start, max_u64(empty_queue->start, peer->ready_at)),
			 delay = max_u64(peer_delay(request), 1);
		uint64_t empty = elapsed(first_nak, empty_queue->end);

		/* A send from before the queue ran dry may be the one that took the last receive.
		 */
		bool came_too_late = fact->posted >= empty_queue->start ||
				     end >= empty_queue->start + SURE_OF_NAK || fact->rnr_naks > 0;

		request->peer_was_empty =
			(empty >= SURE_OF_NAK && came_too_late) ||
			(empty && fact->rnr_naks > 0 && end > start + SURE_OF_NAK);
		if (request->peer_was_empty) {
			start = first_nak;
			end = max_u64(end, min_u64(start + (empty + delay - 1) / delay * delay,
						   request->time));
			evidence_append(&request->evidence, &empty_queue->evidence);
		}
	}
	if (!request->peer_was_empty && (fact->rnr_naks <= 0 || elapsed(start, end) < SURE_OF_NAK))
		return false;
	request->stall_start = start;
	request->stall = elapsed(start, end);
	qp->requests.stalled_until = request->time;
	return true;
}

void request_judge_stall(struct origin *origin, const struct request *request)
{
	bool completed =
		request->fact.reason == REQUEST_SLOW || request->fact.reason == REQUEST_DONE;
	struct object object = request_object(request);

	if (!request_in(origin)->has_nak_counter || request_in(origin)->naks_counted)
		tell_rnr_model(origin, request, request->stall_start, request->stall,
			       completed ? RNR_RECOVERED : RNR_CANCELLED);
	else if (request->stall >= origin_threshold(origin, MODEL_rnr, RNR_STALL))
		claim(origin,
		      &(struct claim){ .rule = RULE_NOT_VISIBLE,
				       .cause = "no naks",
				       .time = request->time,
				       .object = &object,
				       .evidence = &request->evidence,
				       .advice =
					       "If it was neither long nor behind a long request, "
					       "post receives on the peer earlier." },
		      "%s on QP 0x%x was under way for %s while its peer had no receive posted. "
		      "The "
		      "port counted no RNR NAK, so it may not have arrived by then.",
		      request->fact.operation->name, request->fact.qpn,
		      show_duration(request->stall).text);
}

void request_judge_exhaustion(struct origin *origin, const struct request *request)
{
	const struct request_fact *fact = &request->fact;

	tell_rnr_model(origin, request, fact->posted ? fact->posted : request->time,
		       fact->posted ? elapsed(fact->posted, fact->pending_until) : 0,
		       RNR_EXHAUSTED);
}
