/* The commands that move a QP from state to state, and that query it. */
#include "device.h"
#include "devx.h"
#include "qp.h"

static void set_access(struct qp *qp, const uint8_t *qpc, unsigned options)
{
	unsigned chosen = remote_access(options & OPTION_READ, options & OPTION_WRITE,
					options & OPTION_ATOMIC);
	unsigned wanted = remote_access(prm_get(qpc, QPC_READ), prm_get(qpc, QPC_WRITE),
					prm_get(qpc, QPC_ATOMIC));

	qp->attr.qp_access_flags = (qp->attr.qp_access_flags & ~chosen) | (wanted & chosen);
}

static void take_attributes(struct qp *qp, enum opcode opcode, const uint8_t *in)
{
	const uint8_t *qpc = in + QPC_PART;

	set_access(qp, qpc, opcode == RST2INIT_QP ? ~0u : prm_get(in, QP_OPTIONS));
	if (opcode == RST2INIT_QP) {
		qp->attr.qkey = prm_get(qpc, QPC_QKEY);
	} else if (opcode == INIT2RTR_QP) {
		qp->attr.path_mtu = (uint8_t)prm_get(qpc, QPC_MTU);
		qp->attr.dest_qp_num = prm_get(qpc, QPC_REMOTE_QPN);
		qp->attr.dest.dlid = (uint16_t)prm_get(qpc, QPC_REMOTE_LID);
		qp->attr.dest.is_global = (uint8_t)prm_get(qpc, QPC_GLOBAL);
		qp->attr.dest.sgid_index = (uint8_t)prm_get(qpc, QPC_GID_INDEX);
		memcpy(qp->attr.dest.dgid, qpc + QPC_REMOTE_GID_PART, sizeof(qp->attr.dest.dgid));
		qp->attr.min_rnr_timer = (uint8_t)prm_get(qpc, QPC_MIN_RNR_NAK);
		qp->attr.rq_psn = prm_get(qpc, QPC_RECEIVE_PSN);
	} else if (opcode == RTR2RTS_QP) {
		qp->attr.timeout = (uint8_t)prm_get(qpc, QPC_ACK_TIMEOUT);
		qp->attr.retry_cnt = (uint8_t)prm_get(qpc, QPC_RETRY_COUNT);
		qp->attr.rnr_retry = (uint8_t)prm_get(qpc, QPC_RNR_RETRY);
		qp->attr.sq_psn = prm_get(qpc, QPC_SEND_PSN);
	}
}

/* The firmware numbers the states that we have as libibverbs does. */
static void describe_qp(const struct qp *qp, uint8_t *qpc)
{
	prm_set(qpc, QPC_STATE, qp->state);
	prm_set(qpc, QPC_PD, qp->pd);
	prm_set(qpc, QPC_MTU, qp->attr.path_mtu);
	prm_set(qpc, QPC_REMOTE_QPN, qp->attr.dest_qp_num);
	prm_set(qpc, QPC_REMOTE_LID, qp->attr.dest.dlid);
	prm_set(qpc, QPC_GLOBAL, qp->attr.dest.is_global);
	prm_set(qpc, QPC_GID_INDEX, qp->attr.dest.sgid_index);
	memcpy(qpc + QPC_REMOTE_GID_PART, qp->attr.dest.dgid, sizeof(qp->attr.dest.dgid));
	prm_set(qpc, QPC_PORT, ONLY_PORT);
	prm_set(qpc, QPC_ACK_TIMEOUT, qp->attr.timeout);
	prm_set(qpc, QPC_RETRY_COUNT, qp->attr.retry_cnt);
	prm_set(qpc, QPC_RNR_RETRY, qp->attr.rnr_retry);
	prm_set(qpc, QPC_SEND_PSN, qp->attr.sq_psn);
	prm_set(qpc, QPC_RECEIVE_PSN, qp->attr.rq_psn);
	prm_set(qpc, QPC_SQ_COUNTER, qp->sq.next);
}

/* A step up names the state that it starts from. The other two moves start from any. */
static const struct move {
	enum opcode opcode;
	enum ibv_qp_state from, to;
} moves[] = {
	{ RST2INIT_QP, IBV_QPS_RESET, IBV_QPS_INIT },  { INIT2INIT_QP, IBV_QPS_INIT, IBV_QPS_INIT },
	{ INIT2RTR_QP, IBV_QPS_INIT, IBV_QPS_RTR },    { RTR2RTS_QP, IBV_QPS_RTR, IBV_QPS_RTS },
	{ RTS2RTS_QP, IBV_QPS_RTS, IBV_QPS_RTS },      { TO_ERR_QP, IBV_QPS_UNKNOWN, IBV_QPS_ERR },
	{ TO_RST_QP, IBV_QPS_UNKNOWN, IBV_QPS_RESET },
};

static int make_move(struct command *command, struct qp *qp, const struct move *move)
{
	if (move->from != IBV_QPS_UNKNOWN) {
		if (qp->state != move->from)
			return devx_refuse(command, STATUS_BAD_QP_STATE);
		take_attributes(qp, move->opcode, command->in);
	}
	qp_move(qp, move->to);
	return 0;
}

int devx_modify(struct command *command, struct object *object)
{
	enum opcode opcode = prm_get(command->in, IN_OPCODE);
	struct qp *qp = (struct qp *)object;

	/* The kernel checks that the command names the object that it is sent to. */
	if (!object || prm_get(command->in, IN_NUMBER) != object->number)
		return EINVAL;
	if (object->kind == QP && opcode == QUERY_QP) {
		describe_qp(qp, (uint8_t *)command->out + QPC_PART);
		return 0;
	}
	for (size_t i = 0; object->kind == QP && i < COUNT(moves); i++)
		if (moves[i].opcode == opcode)
			return make_move(command, qp, &moves[i]);
	return devx_refuse(command, STATUS_BAD_OPCODE);
}
