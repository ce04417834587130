/* Posting, through a context's functions and through those of an extended QP. */
#pragma once

#include "verbs/qp.h"

#define NOTABLY_EMPTY (5 * NS_PER_MS)
#define SUMMARY_INTERVAL NS_PER_S

/* For the holder of a receive queue's `posting`, before it writes. */
static inline bool is_notably_empty(const struct queue *queue, uint64_t time)
{
	return load_acquire(&queue->completed) + load_relaxed(&queue->discarded) ==
		       queue->written &&
	       elapsed(load_relaxed(&queue->last_completion), time) >= NOTABLY_EMPTY;
}

int post_any_sends(struct ibv_qp *verbs, struct ibv_send_wr *list, struct ibv_send_wr **bad);
int post_any_receives(struct ibv_qp *verbs, struct ibv_recv_wr *list, struct ibv_recv_wr **bad);
int post_any_shared_receives(struct ibv_srq *verbs, struct ibv_recv_wr *list,
			     struct ibv_recv_wr **bad);
/* Ends the post of one request, and drops `posting`. `qp` is NULL for a receive. */
int post_end_single(struct queue *queue, struct qp *qp, const struct ibv_qp *verbs, const void *wr,
		    int error, const void *bad);

int traced_post_send(struct ibv_qp *verbs, struct ibv_send_wr *wr, struct ibv_send_wr **bad);
int traced_post_recv(struct ibv_qp *verbs, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad);
int traced_post_srq_recv(struct ibv_srq *verbs, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad);

int traced_bind_mw(struct ibv_qp *verbs, struct ibv_mw *window, struct ibv_mw_bind *order);

/* What is left to do after a post, for the holder of `posting`. `qp` is NULL for receives. */
void post_attend(struct queue *queue, struct qp *qp, bool was_taken);

/* May be repeated: mlx5 puts some of its own functions back when a QP changes state. */
void patch_builders(struct qp *qp, struct ibv_qp_ex *verbs);
/* Forgets a batch that was started and not completed, if there is one. */
void abandon_batch(struct qp *qp);
