#include "verbs/events.h"

#define CREATE_TRACE_POINTS
#include "verbs/trace.h"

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
