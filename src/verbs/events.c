#include "verbs/events.h"

#define CREATE_TRACE_POINTS
#include "verbs/trace.h"

void describe_outcome(request_record *record, const struct queue *queue,
		      const struct outcome *outcome)
{
	record->proc = rdmatrace_pid();
	memcpy(record->dev, queue->device->name, sizeof(record->dev));
	record->qpn = outcome->qpn;
	record->reason = outcome->reason;
	record->status = outcome->status;
	record->vendor_err = outcome->vendor_err;
	record->pending_until = outcome->pending_until;
	record->rnr_naks = outcome->rnr_naks;
}

/* These run no destructor, and the process would seem to have been killed. */
void hook__exit(int status)
{
	rdmatrace_exiting();
	REAL(_exit)(status);
}

void hook__Exit(int status)
{
	hook__exit(status);
}
