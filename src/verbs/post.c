#include "verbs/post.h"

#include "verbs/events.h"
#include "verbs/notes.h"
#include "verbs/suspects.h"

enum { REFILL_BURST = 100 };
#define NOTABLY_EMPTY (5 * NS_PER_MS)
#define REFILL_INTERVAL (250 * NS_PER_MS)

static void set_target(struct request *request, const struct ibv_send_wr *wr)
{
	switch ((int)wr->opcode) {
	case IBV_WR_RDMA_WRITE:
	case IBV_WR_RDMA_WRITE_WITH_IMM:
	case IBV_WR_RDMA_READ:
	case OPCODE_ATOMIC_WRITE:
		request->rkey = wr->wr.rdma.rkey;
		request->remote_addr = wr->wr.rdma.remote_addr;
		break;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		request->rkey = wr->wr.atomic.rkey;
		request->remote_addr = wr->wr.atomic.remote_addr;
		break;
	default:
		break;
	}
}

static void append_send(struct qp *qp, const struct ibv_send_wr *wr, uint64_t time)
{
	struct request *request =
		queue_append(&qp->sends, wr->wr_id, (uint8_t)wr->opcode,
			     qp->signals_all || (wr->send_flags & IBV_SEND_SIGNALED), time);

	set_target(request, wr);
	/* These two ignore the list, which may then be anything. */
	if (wr->opcode == IBV_WR_LOCAL_INV || wr->opcode == IBV_WR_BIND_MW)
		return;
	if (wr->num_sge > 0 && wr->sg_list)
		queue_set_sges(&qp->sends, request, wr->sg_list, (size_t)wr->num_sge);
	if (wr->send_flags & IBV_SEND_INLINE) {
		request->sges = 0;
		request->sge = (struct ibv_sge){ 0 };
	}
}

/* A provider that names no request is taken to have refused them all. */
#define TAKE_BACK_REFUSED(queue, list, bad, before)                                                \
	do {                                                                                       \
		uint64_t accepted = 0;                                                             \
		__auto_type at = (list);                                                           \
		for (; at && at != ((bad) ? *(bad) : NULL); at = at->next)                         \
			accepted++;                                                                \
		queue_take_back(queue, elapsed((before) + (at ? accepted : 0), (queue)->written)); \
	} while (0)

static const struct ibv_context_ops *unfollowed(const struct ibv_context *verbs, bool known)
{
	note(known ? NOTE_INHERITED : NOTE_UNKNOWN_QUEUE);
	return &context_of(verbs)->ops;
}

int traced_post_send(struct ibv_qp *verbs, struct ibv_send_wr *list, struct ibv_send_wr **bad)
{
	struct qp *qp = qp_of(verbs);

	if (unlikely(!qp || !qp->sends.requests))
		return unfollowed(verbs->context, qp)->post_send(verbs, list, bad);
	struct queue *queue = &qp->sends;
	/* Held through the post, so that our order is the provider's. */
	lock_take(&queue->posting);
	uint64_t time = rdmatrace_clock(), before = queue->written;
	for (const struct ibv_send_wr *wr = list; wr; wr = wr->next)
		append_send(qp, wr, time);
	check_and_publish(queue, qp);
	int error = load_relaxed(&qp->context)->ops.post_send(verbs, list, bad);
	if (unlikely(error))
		TAKE_BACK_REFUSED(queue, list, bad, before);
	lock_drop(&queue->posting);
	return error;
}

/* Returns how many had been posted before. The caller drops `posting`. */
static uint64_t begin_receives(struct queue *queue, const struct ibv_recv_wr *list)
{
	lock_take(&queue->posting);
	uint64_t time = rdmatrace_clock(), before = queue->written;

	if (load_acquire(&queue->completed) + load_relaxed(&queue->discarded) == before) {
		uint64_t since = load_relaxed(&queue->last_completion);
		if (unlikely(elapsed(since, time) >= NOTABLY_EMPTY) &&
		    ration_allows(&queue->refills, REFILL_BURST, REFILL_INTERVAL, time))
			trace_verbs_refill(queue, since);
	}
	for (const struct ibv_recv_wr *wr = list; wr; wr = wr->next) {
		struct request *request =
			queue_append(queue, wr->wr_id, OPCODE_RECEIVE, true, time);
		if (wr->num_sge > 0 && wr->sg_list)
			queue_set_sges(queue, request, wr->sg_list, (size_t)wr->num_sge);
	}
	check_and_publish(queue, NULL);
	return before;
}

static int end_receives(struct queue *queue, const struct ibv_recv_wr *list,
			struct ibv_recv_wr **bad, uint64_t before, int error)
{
	if (unlikely(error))
		TAKE_BACK_REFUSED(queue, list, bad, before);
	else if (ration_allows(&queue->summaries, 1, NS_PER_S, queue_at(queue, before)->posted))
		trace_verbs_receives(queue);
	lock_drop(&queue->posting);
	return error;
}

int traced_post_recv(struct ibv_qp *verbs, struct ibv_recv_wr *list, struct ibv_recv_wr **bad)
{
	struct qp *qp = qp_of(verbs);

	if (unlikely(verbs->srq))
		return context_of(verbs->context)->ops.post_recv(verbs, list, bad);
	if (unlikely(!qp || !qp->receives.requests))
		return unfollowed(verbs->context, qp)->post_recv(verbs, list, bad);
	uint64_t before = begin_receives(&qp->receives, list);
	return end_receives(&qp->receives, list, bad, before,
			    load_relaxed(&qp->context)->ops.post_recv(verbs, list, bad));
}

int traced_post_srq_recv(struct ibv_srq *verbs, struct ibv_recv_wr *list, struct ibv_recv_wr **bad)
{
	struct srq *srq = srq_of(verbs);

	if (unlikely(!srq || !srq->receives.requests))
		return unfollowed(verbs->context, srq)->post_srq_recv(verbs, list, bad);
	uint64_t before = begin_receives(&srq->receives, list);
	return end_receives(&srq->receives, list, bad, before,
			    load_relaxed(&srq->context)->ops.post_srq_recv(verbs, list, bad));
}
