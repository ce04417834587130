#include "verbs/arrival.h"
#include "verbs/events.h"
#include "verbs/seals.h"
#include "verbs/srq.h"
#include "verbs/suspects.h"
#include "verbs/traffic.h"
#include "verbs/vigil.h"
#include "verbs/windows.h"

enum { STALL_BURST = 100, LATE_POLL_BURST = 8 };
#define STALL_INTERVAL (250 * NS_PER_MS)
#define LATE_POLL_INTERVAL (10 * NS_PER_S)

void arrival_record(const struct arrival *arrival, const struct queue *queue,
		    const struct request *request, enum request_reason reason)
{
	const struct ibv_wc *completion = arrival->completion;
	struct sighting sighting = { queue->device, *request, request->sge,
				     .outcome = { .reason = reason, .qpn = completion->qp_num },
				     .port = arrival->qp->port };

	if (reason == REQUEST_FAILED || reason == REQUEST_SUSPECT) {
		sighting.outcome.status = completion->status;
		sighting.outcome.vendor_err = completion->vendor_err;
		sighting.sge = *telling_sge(queue, request);
	}
	if (request->signalled)
		sighting.outcome.pending_until = pending_until(arrival->poll, request);
	if (reason == REQUEST_FAILED)
		arrival->deferred->items[arrival->deferred->count++] = sighting;
	else
		trace_verbs_request(queue->device, request, &sighting.sge, &sighting.outcome);
}

/* Takes `polling`, unless the queue is not followed or its QP has just been destroyed. */
static bool enter(struct queue *queue, const struct arrival *arrival)
{
	if (!queue_lock(queue, &queue->polling))
		return false;
	if (likely(queue->requests && is_queue_of(queue, arrival->poll, arrival->completion)))
		return true;
	lock_drop(&queue->polling);
	return false;
}

void retire_earlier(const struct arrival *arrival, struct queue *sends, uint64_t index,
		    bool succeeded)
{
	for (uint64_t i = load_relaxed(&sends->head); i < index; i++) {
		const struct request *request = queue_at(sends, i);
		if (!request->is_live || (request->signalled && arrival->qp->unordered))
			continue;
		if (unlikely(rdmatrace_wants_all()) && succeeded)
			arrival_record(arrival, sends, request, REQUEST_DONE);
		queue_retire(sends, i);
	}
}

static bool slowness_is_news(const struct arrival *arrival, const struct request *request)
{
	const struct poll *poll = arrival->poll;

	if (likely(elapsed(request->posted, poll->time) < SLOW))
		return false;
	/* A program that polls late must not use up the ration of real stalls. */
	if (elapsed(request->posted, pending_until(poll, request)) >= SLOW / 2)
		return ration_allows(&arrival->qp->stalls, STALL_BURST, STALL_INTERVAL, poll->time);
	return ration_allows(&arrival->qp->late_polls, LATE_POLL_BURST, LATE_POLL_INTERVAL,
			     poll->time);
}

static uint64_t find_succeeded(struct queue *queue, uint64_t wr_id)
{
	if (likely(!queue->forgotten || !queue->qpn))
		return find_request(queue, wr_id, true);
	queue->forgotten--;
	return NOT_FOUND;
}

/* An unsignalled send that meets an RNR NAK shows only in the signalled request behind it. */
static uint64_t what_held_up(const struct queue *sends, uint64_t index)
{
	for (uint64_t i = index + 1; i-- > load_relaxed(&sends->head);) {
		const struct request *request = queue_at(sends, i);
		if (request->is_live && (i == index || !request->signalled) &&
		    takes_receive(request))
			return i;
	}
	return index;
}

static struct sighting sight_wait(const struct poll *poll, const struct qp *qp, uint64_t cause,
				  uint64_t index, enum request_reason reason)
{
	const struct request *late = queue_at(&qp->sends, index);
	const struct request *request = queue_at(&qp->sends, cause);
	/* One from long before may have completed before the other was posted. */
	bool together = elapsed(request->posted, late->posted) < SLOW;

	return (struct sighting){ qp->sends.device, *request, request->sge,
				  .outcome = { .reason = reason,
					       .qpn = qp->sends.qpn,
					       .pending_until =
						       together ? pending_until(poll, late) : 0 },
				  .port = qp->port };
}

void completion_abandoned(const struct poll *poll, struct qp *qp)
{
	struct queue *sends = &qp->sends;
	struct deferred deferred = { 0 };

	/* No waiting: exit may have been called by a handler that interrupted the holder. */
	if (sends->astray || !lock_try(&sends->polling))
		return;
	uint64_t tail = sends->requests && !qp->sends_failed ? load_acquire(&sends->tail) : 0;
	for (uint64_t i = load_relaxed(&sends->head); i < tail; i++) {
		const struct request *request = queue_at(sends, i);
		if (!request->is_live || !request->signalled)
			continue;
		if (elapsed(request->posted, poll->empty_at) >= SLOW)
			deferred.items[deferred.count++] =
				sight_wait(poll, qp, what_held_up(sends, i), i, REQUEST_ABANDONED);
		break;
	}
	lock_drop(&sends->polling);
	deferred_finish(&deferred);
}

/* Some providers keep the completions from before a reset, so those sends were not lost. */
static void outlived_reset(struct qp *qp)
{
	if (!qp->discard.sends)
		return;
	qp->discard.sends--;
	trace_verbs_discard(&qp->discard);
	vigil_discarded(qp, qp->discard.sends);
}

static void send_succeeded(const struct arrival *arrival, struct queue *sends)
{
	uint64_t index = find_succeeded(sends, arrival->completion->wr_id);

	if (unlikely(index == NOT_FOUND)) {
		outlived_reset(arrival->qp);
		return;
	}
	if (unlikely(sends->seals))
		seals_break(arrival->qp, index);
	const struct request *request = queue_at(sends, index);
	bool written = false;

	traffic_completed(sends->traffic, request->posted, pending_until(arrival->poll, request),
			  arrival->poll->time);
	if (slowness_is_news(arrival, request)) {
		uint64_t cause = what_held_up(sends, index);
		retire_earlier(arrival, sends, cause, true);
		arrival->deferred->items[arrival->deferred->count++] =
			sight_wait(arrival->poll, arrival->qp, cause, index, REQUEST_SLOW);
		written = cause == index;
		if (!written)
			queue_retire(sends, cause);
	}
	retire_earlier(arrival, sends, index, true);
	if (unlikely(rdmatrace_wants_all()) && !written)
		arrival_record(arrival, sends, request, REQUEST_DONE);
	queue_retire(sends, index);
}

/* A receive waits for long, so its pages may go after it is posted. */
static void check_landing(const struct arrival *arrival, const struct queue *receives,
			  const struct request *request)
{
	const struct outcome outcome = { .reason = REQUEST_UNMAPPED,
					 .qpn = arrival->completion->qp_num,
					 .pending_until = pending_until(arrival->poll, request) };

	check_sges_for_lost_pages(receives, request, &outcome, arrival->deferred);
}

static void receive_succeeded(const struct arrival *arrival, struct queue *receives)
{
	uint64_t index = find_succeeded(receives, arrival->completion->wr_id);

	if (unlikely(load_relaxed(&stale_regions)) && index != NOT_FOUND &&
	    arrival->completion->opcode == IBV_WC_RECV)
		check_landing(arrival, receives, queue_at(receives, index));
	if (unlikely(rdmatrace_wants_all()) && index != NOT_FOUND)
		arrival_record(arrival, receives, queue_at(receives, index), REQUEST_DONE);
	if (unlikely(arrival->completion->wc_flags & IBV_WC_WITH_INV))
		window_invalidated(receives->device, arrival->completion->qp_num,
				   arrival->completion->invalidated_rkey);
	traffic_received(arrival->qp->sends.traffic, arrival->poll->time);
	retire_receive(receives, index, arrival->completion->qp_num, arrival->poll->time);
}

void completion_take(const struct poll *poll, const struct ibv_wc *completion)
{
	struct qp *qp = qp_numbered(poll->device, completion->qp_num);

	if (!qp)
		return;
	struct deferred deferred;
	const struct arrival arrival = { poll, completion, qp, &deferred };
	struct srq *srq = load_relaxed(&qp->srq);
	struct queue *sends = &qp->sends, *receives = srq ? &srq->receives : &qp->receives;
	bool may_send = load_relaxed(&qp->send_cq) == poll->cq;
	bool may_receive = load_relaxed(&qp->recv_cq) == poll->cq;
	bool failed = completion->status != IBV_WC_SUCCESS;

	if (may_send && may_receive && !failed) {
		may_receive = is_of_receive(completion);
		may_send = !may_receive;
	} else if (may_send && only_sends_fail_with(completion->status)) {
		may_receive = false;
	}
	if (unlikely(load_relaxed(&has_seals)) && !may_send && !failed)
		seals_break_all(qp);
	deferred.count = 0;
	bool has_sends = may_send && enter(sends, &arrival);
	bool has_receives = may_receive && enter(receives, &arrival);
	if (unlikely(failed) && ((may_send && sends->astray) || (may_receive && receives->astray)))
		unknown_request_failed(&arrival);
	else if (unlikely(failed))
		request_failed(&arrival, has_sends ? sends : NULL, has_receives ? receives : NULL);
	else if (has_sends)
		send_succeeded(&arrival, sends);
	else if (has_receives)
		receive_succeeded(&arrival, receives);
	if (unlikely(failed) && has_sends && load_relaxed(&sends->tail) == qp->sends_before)
		outlived_reset(qp);
	if (has_receives)
		lock_drop(&receives->polling);
	if (has_sends)
		lock_drop(&sends->polling);
	deferred_finish(&deferred);
}
