/* Queue pairs, DC initiators and DC targets. */
#include "device.h"
#include "qp.h"
#include "verbs.h"

static enum service service_of(uint8_t type, uint32_t flags)
{
	switch (type) {
	case IBV_QPT_RC:
		return RC;
	case IBV_QPT_UC:
		return UC;
	case IBV_QPT_UD:
		return UD;
	case IBV_QPT_DRIVER:
		return flags & MLX5_QP_FLAG_TYPE_DCT ? DCT : DCI;
	default:
		return NO_SERVICE;
	}
}

static void place_queues(struct qp *qp, const struct mlx5_ib_create_qp *driver)
{
	qp->rq.entries = driver->rq_wqe_count;
	qp->rq.stride = 1u << driver->rq_wqe_shift;
	qp->sq.blocks = driver->sq_wqe_count;
	qp_place(qp, driver->buf_addr, driver->db_addr);
	if (qp->service != RC || !(driver->flags & MLX5_QP_FLAG_SCATTER_CQE))
		return;
	qp->message_in_cqe = cq_inline_room(qp->recv_cq);
	if (qp->signal_all || (driver->flags & MLX5_QP_FLAG_ALLOW_SCATTER_CQE))
		qp->answer_in_cqe = cq_inline_room(qp->send_cq);
}

int verbs_create_qp(struct command *command, const struct ib_uverbs_ex_create_qp *in)
{
	const struct mlx5_ib_create_qp *driver = command->driver_in;
	struct ib_uverbs_ex_create_qp_resp *out = command->out;
	enum service service = service_of(in->qp_type, driver->flags);
	struct qp *qp;

	if (service == NO_SERVICE)
		return EOPNOTSUPP;
	qp = object_new(QP, sizeof(*qp), command->context);
	if (!qp)
		return ENOMEM;
	qp->service = service;
	qp->send_cq = object_hold(&qp->object, CQ, in->send_cq_handle);
	qp->recv_cq = object_hold(&qp->object, CQ, in->recv_cq_handle);
	qp->srq = in->is_srq ? object_hold(&qp->object, SRQ, in->srq_handle) : NULL;
	if (!object_hold(&qp->object, PD, in->pd_handle) || !qp->send_cq || !qp->recv_cq ||
	    (!qp->srq && (in->is_srq || service == DCT)))
		return object_abandon(&qp->object);
	qp->object.user_handle = in->user_handle;
	qp->pd = in->pd_handle;
	qp->user_index = driver->uidx;
	qp->signal_all = in->sq_sig_all;
	qp->cap = (struct ibv_qp_cap){ in->max_send_wr, in->max_recv_wr, in->max_send_sge,
				       in->max_recv_sge, in->max_inline_data };
	if (service == DCT)
		qp->dc_key = driver->access_key;
	else
		place_queues(qp, driver);
	out->base.qp_handle = qp->object.number;
	/* A DCT gets its number at the move to RTR. */
	out->base.qpn = service == DCT ? 0 : qp->object.number;
	memcpy(&out->base.max_send_wr, &qp->cap, sizeof(qp->cap));
	out->response_length = sizeof(*out);
	return 0;
}

/* The attributes without which the kernel refuses a step up. */
static uint32_t required(const struct qp *qp, enum ibv_qp_state to)
{
	bool datagram = qp->service == UD, reliable = qp->service == RC;

	if (qp->service == DCI || qp->service == DCT || to == qp->state)
		return 0;
	if (to == IBV_QPS_INIT)
		return IBV_QP_PKEY_INDEX | IBV_QP_PORT |
		       (datagram ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	if (to == IBV_QPS_RTR && !datagram)
		return IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
		       (reliable ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0);
	if (to == IBV_QPS_RTS)
		return IBV_QP_SQ_PSN |
		       (reliable ? IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
					   IBV_QP_MAX_QP_RD_ATOMIC
				 : 0);
	return 0;
}

/* What can be set and read back, by its bit in the mask. */
#define EACH_ATTRIBUTE(DO)                                \
	DO(IBV_QP_ACCESS_FLAGS, qp_access_flags)          \
	DO(IBV_QP_PKEY_INDEX, pkey_index)                 \
	DO(IBV_QP_PORT, port_num)                         \
	DO(IBV_QP_QKEY, qkey)                             \
	DO(IBV_QP_AV, dest)                               \
	DO(IBV_QP_PATH_MTU, path_mtu)                     \
	DO(IBV_QP_TIMEOUT, timeout)                       \
	DO(IBV_QP_RETRY_CNT, retry_cnt)                   \
	DO(IBV_QP_RNR_RETRY, rnr_retry)                   \
	DO(IBV_QP_RQ_PSN, rq_psn)                         \
	DO(IBV_QP_SQ_PSN, sq_psn)                         \
	DO(IBV_QP_MAX_QP_RD_ATOMIC, max_rd_atomic)        \
	DO(IBV_QP_MAX_DEST_RD_ATOMIC, max_dest_rd_atomic) \
	DO(IBV_QP_MIN_RNR_TIMER, min_rnr_timer)           \
	DO(IBV_QP_DEST_QPN, dest_qp_num)

static bool is_within_limits(const struct ib_uverbs_modify_qp *attr, uint32_t mask)
{
	return !attr->pkey_index && attr->dest.sgid_index < device_gid_count() &&
	       (!(mask & IBV_QP_PORT) || attr->port_num == ONLY_PORT) &&
	       (!(mask & IBV_QP_AV) || attr->dest.is_global || !device_is_roce()) &&
	       attr->path_mtu <= IBV_MTU_4096 && attr->max_rd_atomic <= MAX_READS &&
	       attr->max_dest_rd_atomic <= MAX_READS;
}

int verbs_modify_qp(struct command *command)
{
	const struct ib_uverbs_modify_qp *in = command->in;
	struct mlx5_ib_modify_qp_resp *driver = command->driver_out;
	struct qp *qp = object_of(command->context, QP, in->qp_handle);
	struct ib_uverbs_modify_qp attr;
	enum ibv_qp_state to;

	if (!qp)
		return EINVAL;
	attr = qp->attr;
#define SET(bit, field)            \
	if (in->attr_mask & (bit)) \
		attr.field = in->field;
	EACH_ATTRIBUTE(SET)
	attr.rq_psn &= MASK24;
	attr.sq_psn &= MASK24;
	attr.dest_qp_num &= MASK24;
	to = in->attr_mask & IBV_QP_STATE ? in->qp_state : qp->state;
	if ((required(qp, to) & ~in->attr_mask) || !is_within_limits(&attr, in->attr_mask) ||
	    (qp->state == IBV_QPS_RESET && to == IBV_QPS_ERR) || !qp_move(qp, to))
		return EINVAL;
	qp->attr = attr;
	driver->response_length = sizeof(*driver);
	driver->dctn = qp->object.number;
	return 0;
}

int verbs_query_qp(struct command *command)
{
	const struct ib_uverbs_query_qp *in = command->in;
	struct ib_uverbs_query_qp_resp *out = command->out;
	struct qp *qp = object_of(command->context, QP, in->qp_handle);

	if (!qp)
		return EINVAL;
#define GET(bit, field) out->field = qp->attr.field;
	EACH_ATTRIBUTE(GET)
	memcpy(&out->max_send_wr, &qp->cap, sizeof(qp->cap));
	out->qp_state = out->cur_qp_state = (uint8_t)qp->state;
	out->sq_sig_all = qp->signal_all;
	return 0;
}
