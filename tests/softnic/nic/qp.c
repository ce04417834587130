#include "qp.h"

#include "dma.h"
#include "event.h"
#include "layout.h"
#include "system.h"

/*
 * UCX leaves its old count in the doorbell record of a QP that it resets. Hardware waits for the
 * UAR, which we cannot watch, so we put this in the half of the record that is not the count.
 */
enum { STALE_MARK = 0x5a5a, COUNT_BITS = 16 };

static uint64_t receive_bytes(const struct qp *qp)
{
	return howmany((uint64_t)qp->rq.entries * qp->rq.stride, MLX5_SEND_WQE_BB) *
	       MLX5_SEND_WQE_BB;
}

uint64_t qp_buffer_size(const struct qp *qp)
{
	return receive_bytes(qp) + (uint64_t)qp->sq.blocks * MLX5_SEND_WQE_BB;
}

void qp_place(struct qp *qp, uint64_t buffer, uint64_t doorbell)
{
	qp->rq.ring = buffer;
	qp->sq.ring = buffer + receive_bytes(qp);
	qp->rq.doorbell = doorbell + MLX5_RCV_DBR * sizeof(uint32_t);
	qp->sq.doorbell = doorbell + MLX5_SND_DBR * sizeof(uint32_t);
}

bool qp_has_send(struct qp *qp)
{
	struct send_queue *sq = &qp->sq;
	uint32_t record;

	if (sq->blocks && sq->next == sq->posted && dma_read_record(sq->doorbell, &record) &&
	    record >> COUNT_BITS != STALE_MARK)
		sq->posted = (uint16_t)record;
	return sq->next != sq->posted;
}

uint64_t qp_send_block(const struct qp *qp, unsigned index)
{
	return qp->sq.ring + (uint64_t)(index % qp->sq.blocks) * MLX5_SEND_WQE_BB;
}

struct mlx5_wqe_ctrl_seg qp_control(const struct qp *qp)
{
	struct mlx5_wqe_ctrl_seg control;

	dma_read(&control, qp_send_block(qp, qp->sq.next), sizeof(control));
	return control;
}

/* Steps past the oldest send WQE, and returns its CQE. */
static struct mlx5_cqe64 retire_send(struct qp *qp, const struct mlx5_wqe_ctrl_seg *control)
{
	unsigned blocks = MAX(howmany(control_size(control), MLX5_SEND_WQE_BB), 1);
	unsigned outstanding = (uint16_t)(qp->sq.posted - qp->sq.next);
	struct mlx5_cqe64 cqe = {
		.srqn_uidx = htobe32(qp->user_index),
		.sop_drop_qpn = htobe32((uint32_t)control_opcode(control) << CQE_OPCODE_SHIFT |
					qp->object.number),
		.wqe_counter = htobe16(qp->sq.next),
		.op_own = MLX5_CQE_REQ << CQE_TYPE_SHIFT,
	};

	qp->sq.next = (uint16_t)(qp->sq.next + MIN(blocks, outstanding));
	if (qp->sq.next < be16toh(cqe.wqe_counter))
		trace("QP %#x wraps its counter", qp->object.number);
	qp->progress = (struct progress){ 0 };
	return cqe;
}

void qp_complete_send(struct qp *qp, uint32_t fetched, const void *answer)
{
	struct mlx5_wqe_ctrl_seg control = qp_control(qp);
	struct mlx5_cqe64 cqe = retire_send(qp, &control);

	cqe.byte_cnt = htobe32(fetched);
	if (control.fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE)
		cq_push(qp->send_cq, cqe, answer, fetched);
}

static void push_error(struct cq *cq, struct mlx5_cqe64 cqe, uint8_t type, enum failure failure)
{
	uint8_t *bytes = (uint8_t *)&cqe;

	bytes[offsetof(struct mlx5_err_cqe, syndrome)] = syndrome_of(failure).standard;
	bytes[offsetof(struct mlx5_err_cqe, vendor_err_synd)] = syndrome_of(failure).vendor;
	cqe.op_own = (uint8_t)(type << CQE_TYPE_SHIFT);
	cq_push(cq, cqe, NULL, 0);
}

/* It gets a CQE whether it asked for one or not. */
void qp_fail_send(struct qp *qp, enum failure failure)
{
	struct mlx5_wqe_ctrl_seg control = qp_control(qp);

	trace("QP %#x WQE %u opcode %#x fails with syndrome %#x", qp->object.number, qp->sq.next,
	      control_opcode(&control), syndrome_of(failure).standard);
	push_error(qp->send_cq, retire_send(qp, &control), MLX5_CQE_REQ_ERR, failure);
}

bool qp_take_receive(struct qp *qp, uint16_t *index)
{
	struct receive_queue *queue = qp->srq ? &qp->srq->queue : &qp->rq;
	uint32_t record, waiting;

	if (!queue->entries || !dma_read_record(queue->doorbell, &record) ||
	    !(waiting = (uint16_t)(record - queue->taken)))
		return false;
	*index = queue->taken++;
	if (queue->linked) {
		struct mlx5_wqe_srq_next_seg link;

		dma_read(&link, queue->ring + (uint64_t)queue->head * queue->stride, sizeof(link));
		*index = queue->head;
		queue->head = (uint16_t)(be16toh(link.next_wqe_index) % queue->entries);
	}
	if (qp->srq && waiting <= qp->srq->limit) {
		qp->srq->limit = 0;
		event_raise(&qp->srq->object, EVENT_SRQ_LIMIT);
	}
	return true;
}

void qp_fail_receive(struct qp *qp, uint16_t index, enum failure failure)
{
	struct mlx5_cqe64 cqe = {
		.srqn_uidx = htobe32(qp->user_index),
		.sop_drop_qpn = htobe32(qp->object.number),
		.wqe_counter = htobe16(index),
	};

	qp->receiving = false;
	push_error(qp->recv_cq, cqe, MLX5_CQE_RESP_ERR, failure);
}

void qp_flush(struct qp *qp)
{
	uint16_t index;

	while (qp_has_send(qp))
		qp_fail_send(qp, qp->flush_cause);
	if (qp->receiving)
		qp_fail_receive(qp, qp->open_receive, qp->flush_cause);
	while (!qp->srq && qp_take_receive(qp, &index))
		qp_fail_receive(qp, index, qp->flush_cause);
}

static void enter_error(struct qp *qp, enum failure flush_cause)
{
	if (qp->state == IBV_QPS_ERR)
		return;
	qp->state = IBV_QPS_ERR;
	qp->flush_cause = flush_cause;
	qp_flush(qp);
	if (qp->srq && qp->service != DCI)
		event_raise(&qp->object, EVENT_LAST_WQE);
}

void qp_break(struct qp *qp)
{
	enter_error(qp, FLUSH_AFTER_ERROR);
}

/* What was outstanding is dropped with no CQE, and the rings stay as they are. */
static void reset(struct qp *qp)
{
	uint32_t record;

	qp->sq.next = qp->sq.posted = qp->rq.taken = 0;
	qp->receiving = false;
	qp->progress = (struct progress){ 0 };
	if (qp->sq.blocks && dma_read_record(qp->sq.doorbell, &record) && record)
		dma_write_record(qp->sq.doorbell, STALE_MARK << COUNT_BITS | (uint16_t)record);
}

static bool may_move(enum ibv_qp_state from, enum ibv_qp_state to)
{
	switch (to) {
	case IBV_QPS_RESET:
	case IBV_QPS_ERR:
		return true;
	case IBV_QPS_INIT:
		return from == IBV_QPS_RESET || from == IBV_QPS_INIT;
	case IBV_QPS_RTR:
		return from == IBV_QPS_INIT;
	case IBV_QPS_RTS:
		return from == IBV_QPS_RTR || from == IBV_QPS_RTS;
	default:
		return false;
	}
}

bool qp_move(struct qp *qp, enum ibv_qp_state state)
{
	if (!may_move(qp->state, state))
		return false;
	trace("QP %#x goes from state %d to %d", qp->object.number, qp->state, state);
	if (state == IBV_QPS_ERR)
		enter_error(qp, FLUSH_ON_REQUEST);
	else if (state == IBV_QPS_RESET)
		reset(qp);
	qp->state = state;
	return true;
}
