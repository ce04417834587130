/* The short way for a success that has nothing to report, as nearly every completion is. */
#pragma once

#include "verbs/arrival.h"
#include "verbs/publish.h"
#include "verbs/regions.h"
#include "verbs/seals.h"
#include "verbs/srq.h"
#include "verbs/traffic.h"

/* Takes `polling` if the oldest request is the one that completed, but for unsignalled ones. */
static ALWAYS_INLINE uint64_t enter_plainly(struct queue *queue, const struct poll *poll,
					    const struct ibv_wc *completion)
{
	if (unlikely(!lock_try(&queue->polling)))
		return NOT_FOUND;
	if (likely(queue->short_way_depth && !load_relaxed(&queue->astray) && !queue->forgotten &&
		   is_queue_of(queue, poll, completion))) {
		uint64_t tail = load_acquire(&queue->tail);

		for (uint64_t i = load_relaxed(&queue->head); i < tail; i++) {
			const struct request *request = queue_at(queue, i);

			if (likely(request->signalled && request->wr_id == completion->wr_id &&
				   request->is_live))
				return i;
			if (request->signalled)
				break;
		}
	}
	lock_drop(&queue->polling);
	return NOT_FOUND;
}

static ALWAYS_INLINE bool send_ends_plainly(struct queue *sends, const struct poll *poll,
					    const struct ibv_wc *completion)
{
	uint64_t index = enter_plainly(sends, poll, completion);

	if (unlikely(index == NOT_FOUND))
		return false;

	const struct request *request = queue_at(sends, index);
	bool is_prompt = elapsed(request->posted, poll->time) < SLOW;

	if (likely(is_prompt)) {
		traffic_completed(sends->traffic, request->posted, pending_until(poll, request),
				  poll->time);
		for (uint64_t i = load_relaxed(&sends->head); i < index; i++)
			set_live(queue_at(sends, i), false);
		queue_retire(sends, index);
	}
	lock_drop(&sends->polling);
	return is_prompt;
}

static ALWAYS_INLINE bool receive_ends_plainly(struct qp *qp, const struct poll *poll,
					       const struct ibv_wc *completion)
{
	struct srq *srq = load_relaxed(&qp->srq);
	struct queue *receives = srq ? &srq->receives : &qp->receives;

	if (unlikely(load_relaxed(&has_seals) || load_relaxed(&stale_regions) ||
		     (completion->wc_flags & IBV_WC_WITH_INV)))
		return false;

	uint64_t index = enter_plainly(receives, poll, completion);

	if (unlikely(index == NOT_FOUND))
		return false;
	traffic_received(qp->sends.traffic, poll->time);
	retire_receive(receives, index, completion->qp_num, poll->time);
	lock_drop(&receives->polling);
	return true;
}

/* False, with nothing changed, if it is one for completion_take(). */
static ALWAYS_INLINE bool completion_take_plain(const struct poll *poll,
						const struct ibv_wc *completion)
{
	struct qp *qp = qp_numbered(poll->device, completion->qp_num);

	if (unlikely(!qp || completion->status != IBV_WC_SUCCESS || rdmatrace_wants_all()))
		return false;
	if (is_of_receive(completion))
		return load_relaxed(&qp->recv_cq) == poll->cq &&
		       receive_ends_plainly(qp, poll, completion);
	return load_relaxed(&qp->send_cq) == poll->cq &&
	       send_ends_plainly(&qp->sends, poll, completion);
}
