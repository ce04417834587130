#include "verbs/events.h"

#define CREATE_TRACE_POINTS
#include "verbs/trace.h"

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
