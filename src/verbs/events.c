#include "verbs/events.h"

#include "verbs/unwinding.h"

#define CREATE_TRACE_POINTS
#include "verbs/trace.h"

bool rdmatrace_stamps_by_clock = true;

void record_refill(const struct queue *queue, uint64_t empty_since)
{
	EMIT(verbs_refill, .dev = queue->device->name, .qpn = queue->qpn, .srq = queue->srq,
	     .empty_since = empty_since);
}

void record_receives(const struct queue *queue)
{
	EMIT(verbs_receives, .dev = queue->device->name, .qpn = queue->qpn, .srq = queue->srq,
	     .posted = queue->tail, .completed = queue->completed);
}

void record_room(struct queue *queue, uint64_t room)
{
	enum { MOST_GROWTHS = 16 };

	/* So that a program whose receives keep growing writes no more, they may then be any. */
	if (!ration_allows(&queue->growths, MOST_GROWTHS, UINT64_MAX, 0))
		room = UINT64_MAX - 1;
	queue->past_room = room + 1;
	EMIT(verbs_room, .dev = queue->device->name, .qpn = queue->qpn, .srq = queue->srq,
	     .room = room, .stack = stack_in_any_context());
}

void record_drought(struct queue *queue, uint32_t qpn, uint64_t time)
{
	enum { BURST = 16 };

	if (ration_allows(&queue->droughts, BURST, NS_PER_S, time))
		EMIT(verbs_srq_dry, .dev = queue->device->name, .srq = queue->srq, .qpn = qpn,
		     .posted = load_relaxed(&queue->tail));
}

void describe_outcome(request_record *record, const struct device *device,
		      const struct outcome *outcome)
{
	record->proc = rdmatrace_pid();
	memcpy(record->dev, device->name, sizeof(record->dev));
	record->qpn = outcome->qpn;
	record->reason = outcome->reason;
	record->status = outcome->status;
	record->vendor_err = outcome->vendor_err;
	record->pending_until = outcome->pending_until;
	record->rnr_naks = outcome->rnr_naks;
}

#define COPY_MEMBER(field, member) record->field = shown.member;

void describe_request(request_record *record, const struct request *request,
		      const struct ibv_sge *sge)
{
	struct request shown = *request;

	shown.sge = *sge;
	REQUEST_FIELDS(COPY_MEMBER)
}
