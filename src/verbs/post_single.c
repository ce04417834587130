/*
 * Nearly every post is of one legal request with one SGE, to a queue that has room and nothing to
 * report. This is the short way for those. All others go to post.c, before anything is changed.
 */
#include "verbs/post.h"
#include "verbs/publish.h"
#include "verbs/regions.h"
#include "verbs/srq.h"

static inline bool is_single(const void *next, int sges, const struct ibv_sge *list)
{
	return !next && sges == 1 && list;
}

/* Takes `posting` if the next request needs no more than to be written. Its SGE may then be read.
 */
static inline bool enter(struct queue *queue)
{
	if (unlikely(!lock_try(&queue->posting)))
		return false;

	uint64_t outstanding = queue->written - load_acquire(&queue->head);

	if (likely(outstanding < queue->short_way_depth && !load_relaxed(&queue->astray) &&
		   !load_relaxed(&stale_regions)))
		return true;
	lock_drop(&queue->posting);
	return false;
}

/* Field by field: a wide load stalls behind the narrow stores that made it. */
static inline struct request *append(struct queue *queue, uint64_t wr_id, const struct ibv_sge *sge,
				     uint64_t time)
{
	struct request *request = queue_at(queue, queue->written++);

	queue_fetch_ahead(queue, queue->written);
	request->wr_id = wr_id;
	request->posted = time;
	request->total = sge->length;
	request->remote_addr = 0;
	request->sge.addr = sge->addr;
	request->sge.length = sge->length;
	request->sge.lkey = sge->lkey;
	request->rkey = 0;
	request->sges = 1;
	return request;
}

/* False if the post has more to do, and still holds `posting`. */
static inline bool leave(struct queue *queue, int error)
{
	if (unlikely(error || queue->written >= queue->attend_at))
		return false;
	lock_drop(&queue->posting);
	return true;
}

static inline bool append_send(struct qp *qp, const struct ibv_send_wr *wr)
{
	uint64_t time = rdmatrace_quick_clock();

	if (unlikely(!enter(&qp->sends)))
		return false;

	struct request *request = append(&qp->sends, wr->wr_id, wr->sg_list, time);

	request->opcode = (uint8_t)wr->opcode;
	request->signalled = qp->signals_all | !!(wr->send_flags & IBV_SEND_SIGNALED);
	if (wr->opcode != IBV_WR_SEND && wr->opcode != IBV_WR_SEND_WITH_IMM) {
		request->rkey = wr->wr.rdma.rkey;
		request->remote_addr = wr->wr.rdma.remote_addr;
	}
	if (wr->send_flags & IBV_SEND_INLINE) {
		request->sges = 0;
		request->sge = (struct ibv_sge){ 0 };
	}
	count_send(qp->sends.traffic, request);
	queue_publish_last(&qp->sends, request);
	return true;
}

static inline bool is_plain_send(const struct ibv_qp *verbs, const struct ibv_send_wr *wr)
{
	return wr && is_single(wr->next, wr->num_sge, wr->sg_list) && verbs->state == IBV_QPS_RTS &&
	       verbs->qp_type == IBV_QPT_RC &&
	       ((unsigned)wr->opcode < IBV_WR_RDMA_READ ||
		(wr->opcode == IBV_WR_RDMA_READ && !(wr->send_flags & IBV_SEND_INLINE)));
}

int traced_post_send(struct ibv_qp *verbs, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	struct qp *qp = qp_of(verbs);

	if (unlikely(!qp || !is_plain_send(verbs, wr) || !append_send(qp, wr)))
		return post_any_sends(verbs, wr, bad);

	int error = load_relaxed(&qp->context)->ops.post_send(verbs, wr, bad);

	if (likely(leave(&qp->sends, error)))
		return 0;
	return post_end_single(&qp->sends, qp, verbs, wr, error, error && bad ? *bad : NULL);
}

static ALWAYS_INLINE bool append_receive(struct queue *queue, const struct ibv_recv_wr *wr)
{
	if (unlikely(!wr || !is_single(wr->next, wr->num_sge, wr->sg_list)))
		return false;

	uint64_t time = rdmatrace_quick_clock();

	if (unlikely(!enter(queue)))
		return false;
	if (unlikely(wr->sg_list->length >= queue->past_room || is_notably_empty(queue, time) ||
		     time >= queue->summaries.last + SUMMARY_INTERVAL)) {
		lock_drop(&queue->posting);
		return false;
	}

	struct request *request = append(queue, wr->wr_id, wr->sg_list, time);

	request->opcode = OPCODE_RECEIVE;
	request->signalled = true;
	queue_publish_last(queue, request);
	return true;
}

int traced_post_recv(struct ibv_qp *verbs, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	struct qp *qp = qp_of(verbs);

	if (unlikely(!qp || verbs->srq || verbs->state == IBV_QPS_RESET ||
		     !append_receive(&qp->receives, wr)))
		return post_any_receives(verbs, wr, bad);

	int error = load_relaxed(&qp->context)->ops.post_recv(verbs, wr, bad);

	if (likely(leave(&qp->receives, error)))
		return 0;
	return post_end_single(&qp->receives, NULL, verbs, wr, error, error && bad ? *bad : NULL);
}

int traced_post_srq_recv(struct ibv_srq *verbs, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	struct srq *srq = srq_of(verbs);

	if (unlikely(!srq || !append_receive(&srq->receives, wr)))
		return post_any_shared_receives(verbs, wr, bad);

	int error = load_relaxed(&srq->context)->ops.post_srq_recv(verbs, wr, bad);

	if (likely(leave(&srq->receives, error)))
		return 0;
	return post_end_single(&srq->receives, NULL, NULL, wr, error, error && bad ? *bad : NULL);
}
