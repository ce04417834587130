/* Completion queues and their channels. */
#include "cq.h"
#include "device.h"
#include "event.h"
#include "verbs.h"

int verbs_create_comp_channel(struct command *command)
{
	struct channel *channel = channel_new(command->context);

	if (!channel)
		return EMFILE;
	((struct ib_uverbs_create_comp_channel_resp *)command->out)->fd =
		(uint32_t)channel->user_fd;
	return 0;
}

int verbs_create_cq(struct command *command, const struct ib_uverbs_ex_create_cq *in)
{
	const struct mlx5_ib_create_cq *driver = command->driver_in;
	struct ib_uverbs_ex_create_cq_resp *out = command->out;
	struct channel *channel = channel_at(in->comp_channel);
	struct cq *cq;

	if (in->cqe > MAX_CQE || in->comp_vector)
		return EINVAL;
	cq = object_new(CQ, sizeof(*cq), command->context);
	if (!cq)
		return ENOMEM;
	cq->object.user_handle = in->user_handle;
	cq->ring = driver->buf_addr;
	cq->doorbell = driver->db_addr;
	cq->entries = power_of_two(in->cqe + 1);
	cq->entry_size = driver->cqe_size;
	cq->channel = channel ? channel->object.number : 0;
	cq->ignore_overrun = in->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;
	cq_start(cq);
	out->base.cq_handle = cq->object.number;
	out->base.cqe = cq->entries - 1;
	out->response_length = sizeof(*out);
	((struct mlx5_ib_create_cq_resp *)command->driver_out)->cqn = cq->object.number;
	return 0;
}

int verbs_destroy_cq(struct command *command)
{
	const struct ib_uverbs_destroy_cq *in = command->in;
	struct ib_uverbs_destroy_cq_resp *out = command->out;
	struct cq *cq = object_of(command->context, CQ, in->cq_handle);

	if (cq && !cq->object.users) {
		out->async_events_reported = event_retire(&cq->object);
		out->comp_events_reported =
			cq->notifications -
			channel_withdraw(object_find(CHANNEL, cq->channel), cq->object.user_handle);
	}
	return object_destroy((struct object *)cq);
}
