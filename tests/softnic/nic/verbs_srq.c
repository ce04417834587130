/* Shared receive queues. */
#include "qp.h"
#include "verbs.h"

static int create_srq(struct command *command, uint64_t user_handle, uint32_t pd, uint32_t max_wr,
		      uint32_t max_sge)
{
	const struct mlx5_ib_create_srq *driver = command->driver_in;
	struct ib_uverbs_create_srq_resp *out = command->out;
	struct srq *srq = object_new(SRQ, sizeof(*srq), command->context);

	if (!srq)
		return ENOMEM;
	if (!object_hold(&srq->object, PD, pd))
		return object_abandon(&srq->object);
	srq->object.user_handle = user_handle;
	srq->queue = (struct receive_queue){
		.ring = driver->buf_addr,
		.doorbell = driver->db_addr,
		.entries = power_of_two(max_wr + 1),
		.stride = power_of_two(MAX(max_sge + 1, 2) * sizeof(struct mlx5_wqe_data_seg)),
		.pd = pd,
		.linked = true,
	};
	out->srq_handle = out->srqn = srq->object.number;
	out->max_wr = srq->queue.entries - 1;
	out->max_sge = max_sge;
	((struct mlx5_ib_create_srq_resp *)command->driver_out)->srqn = srq->object.number;
	return 0;
}

int verbs_create_srq(struct command *command)
{
	const struct ib_uverbs_create_srq *in = command->in;

	return create_srq(command, in->user_handle, in->pd_handle, in->max_wr, in->max_sge);
}

int verbs_create_typed_srq(struct command *command)
{
	const struct ib_uverbs_create_xsrq *in = command->in;

	if (in->srq_type != IBV_SRQT_BASIC)
		return EOPNOTSUPP;
	return create_srq(command, in->user_handle, in->pd_handle, in->max_wr, in->max_sge);
}

int verbs_modify_srq(struct command *command)
{
	const struct ib_uverbs_modify_srq *in = command->in;
	struct srq *srq = object_of(command->context, SRQ, in->srq_handle);

	if (!srq || in->attr_mask != IBV_SRQ_LIMIT || in->srq_limit >= srq->queue.entries)
		return EINVAL;
	srq->limit = in->srq_limit;
	return 0;
}

int verbs_query_srq(struct command *command)
{
	const struct ib_uverbs_query_srq *in = command->in;
	struct srq *srq = object_of(command->context, SRQ, in->srq_handle);

	if (!srq)
		return EINVAL;
	*(struct ib_uverbs_query_srq_resp *)command->out = (struct ib_uverbs_query_srq_resp){
		srq->queue.entries - 1,
		srq->queue.stride / (uint32_t)sizeof(struct mlx5_wqe_data_seg) - 1, srq->limit, 0
	};
	return 0;
}
