/* A QP's states, the counters of its queues, and its send and error completions. */
#pragma once

#include <rdma/ib_user_verbs.h>

#include "cq.h"
#include "syndrome.h"

struct receive_queue {
	uint64_t ring, doorbell;
	uint32_t entries, stride, pd;
	uint16_t taken, head;
	bool linked;
};

struct srq {
	struct object object;
	struct receive_queue queue;
	uint32_t limit;
};

struct send_queue {
	uint64_t ring, doorbell;
	uint32_t blocks;
	uint16_t next, posted;
};

/* How far the oldest send WQE has come. */
struct progress {
	uint32_t offset, awaited, slot;
	uint16_t receive;
	unsigned timeouts, rnr_naks;
	uint64_t sent_at, resume_at;
};

enum service { RC, UC, UD, DCI, DCT, NO_SERVICE };

struct qp {
	struct object object;
	enum service service;
	enum ibv_qp_state state;
	struct ib_uverbs_modify_qp attr;
	struct ibv_qp_cap cap;
	uint32_t pd, user_index;
	uint64_t dc_key;
	bool signal_all;
	struct cq *send_cq, *recv_cq;
	enum failure flush_cause;

	struct srq *srq;
	struct receive_queue rq;
	bool receiving; /* A send has begun to fill the WQE `open_receive`. */
	uint16_t open_receive;
	/* Messages, and the answers to Reads and atomics, of up to this size arrive in their CQE.
	 */
	uint32_t message_in_cqe, answer_in_cqe;

	struct send_queue sq;
	struct progress progress;
};

/* One buffer has the receive queue and then the send queue, whose sizes must have been set. */
void qp_place(struct qp *qp, uint64_t buffer, uint64_t doorbell);
uint64_t qp_buffer_size(const struct qp *qp);
/* The program's own move. It is false if the state cannot be reached from the present one. */
bool qp_move(struct qp *qp, enum ibv_qp_state state);
/* The NIC's move to the error state. */
void qp_break(struct qp *qp);
void qp_flush(struct qp *qp);

bool qp_has_send(struct qp *qp);
struct mlx5_wqe_ctrl_seg qp_control(const struct qp *qp);
uint64_t qp_send_block(const struct qp *qp, unsigned index);
/* Both end the oldest send WQE. `answer` is NULL, or the fetched bytes that go into the CQE. */
void qp_complete_send(struct qp *qp, uint32_t fetched, const void *answer);
void qp_fail_send(struct qp *qp, enum failure failure);

/* Gives the next receive WQE, as the number that its CQE will bear. */
bool qp_take_receive(struct qp *qp, uint16_t *index);
void qp_fail_receive(struct qp *qp, uint16_t index, enum failure failure);
