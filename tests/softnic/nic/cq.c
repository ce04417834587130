#include "cq.h"

#include <rdma/ib_user_verbs.h>

#include "dma.h"
#include "event.h"
#include "system.h"

enum { CONSUMER_RECORD = 0, ARM_RECORD = 4 };

/*
 * Hardware learns of arming from the UAR, which we cannot watch. We see the arm record change, as
 * its sequence number makes it do. The first arming may write 0, so the record starts as this.
 */
#define NEVER_ARMED UINT32_MAX

void cq_start(struct cq *cq)
{
	dma_write_record(cq->doorbell + ARM_RECORD, cq->arm_record = NEVER_ARMED);
}

uint32_t cq_inline_room(const struct cq *cq)
{
	return cq->entry_size / 2;
}

static void notify(struct cq *cq)
{
	struct channel *channel = object_find(CHANNEL, cq->channel);
	struct ib_uverbs_comp_event_desc event = { cq->object.user_handle };

	cq->armed = false;
	event_notify(&cq->object, EVENT_COMPLETION);
	if (channel) {
		outbox_send(&channel->out, &event, sizeof(event));
		cq->notifications++;
	}
}

/* An armed queue fires as soon as it has an entry beyond the index that it was armed at. */
void cq_watch(struct cq *cq)
{
	uint32_t record, ahead;

	if ((!cq->channel && !cq->object.subscriptions[0].channel) ||
	    !dma_read_record(cq->doorbell + ARM_RECORD, &record))
		return;
	cq->armed |= record != cq->arm_record;
	cq->arm_record = record;
	ahead = ((record & MLX5_CQ_DB_REQ_NOT_SOL ? cq->solicited_until : cq->produced) - record) &
		MASK24;
	if (cq->armed && ahead && ahead <= MASK24 / 2)
		notify(cq);
}

static bool overruns(struct cq *cq)
{
	uint32_t consumed;

	if (!cq->overrun && !cq->ignore_overrun &&
	    dma_read_record(cq->doorbell + CONSUMER_RECORD, &consumed) &&
	    ((cq->produced - consumed) & MASK24) >= cq->entries) {
		trace("CQ %#x overran", cq->object.number);
		cq->overrun = true;
		event_raise(&cq->object, EVENT_CQ_ERROR);
	}
	return cq->overrun;
}

void cq_push(struct cq *cq, struct mlx5_cqe64 cqe, const void *data, size_t size)
{
	uint64_t end = cq->ring + (uint64_t)(cq->produced % cq->entries + 1) * cq->entry_size;
	uint8_t type = mlx5dv_get_cqe_opcode(&cqe);
	bool failed = type == MLX5_CQE_REQ_ERR || type == MLX5_CQE_RESP_ERR;

	if (overruns(cq))
		return;
	/* An error has its syndromes in the place of the time. */
	if (!failed)
		cqe.timestamp = htobe64(now_ns());
	if (data && size <= offsetof(struct mlx5_cqe64, srqn_uidx)) {
		memcpy(&cqe, data, size);
		cqe.op_own |= MLX5_INLINE_SCATTER_32;
	} else if (data) {
		dma_write(end - cq->entry_size, data, size);
		cqe.op_own |= MLX5_INLINE_SCATTER_64;
	}
	mlx5dv_set_cqe_owner(&cqe, !!(cq->produced & cq->entries));
	dma_write(end - sizeof(cqe), &cqe, sizeof(cqe));
	if (++cq->produced == cq->entries)
		trace("CQ %#x wraps after %u entries", cq->object.number, cq->entries);
	if (failed || (cqe.op_own & CQE_SOLICITED))
		cq->solicited_until = cq->produced;
	cq_watch(cq);
}
