/* The RDMA core's own events: the birth and death of kernel regions, on any NIC. */
#include "drivers/driver.h"
#include "model/call/call.h"
#include "model/region/fastreg.h"
#include "model/region/keyed.h"

enum { PD_ID, MR_ID, ID, MAX_SEGMENTS, RC };

static const char *const fields[] = {
	[PD_ID] = "pd_id", [MR_ID] = "mr_id",
	[ID] = "id",	   [MAX_SEGMENTS] = "max_num_sg",
	[RC] = "rc",	   NULL,
};

static void on_alloc(const struct driver_call *call)
{
	int32_t error = record_int(&call->record, RC);

	call->origin->seen |= SEES_ALLOCATION;
	if (error < 0) {
		call_failed(call->origin, &(struct failure_fact){ .event = call->record.event,
								  .call = FAILED_ALLOCATION,
								  .error = error });
		return;
	}
	region_totals(call->origin)->pool.allocated++;
	keyed_identify(call->origin, record_u32(&call->record, MR_ID), call->record.event);
}

static void on_dereg(const struct driver_call *call)
{
	region_totals(call->origin)->pool.freed++;
	keyed_destroyed(call->origin, record_u32(&call->record, ID), call->record.event);
	fastreg_destroyed(call->origin, (struct mr_name){ MR_BY_ID, record_u32(&call->record, ID) },
			  call->record.event);
}

static const struct driver_event events[] = {
	EVENT("mr_alloc",
	      LAYOUTS("pd.id={pd_id:d} mr.id={mr_id:d} type={} max_num_sg={max_num_sg:d} "
		      "rc={rc:d}"),
	      on_alloc),
	EVENT("mr_dereg", LAYOUTS("mr.id={id:D}"), on_dereg),
	{ 0 },
};

const struct driver rdma_core_driver = {
	.family = "core",
	.title = "kernel regions on any NIC",
	.module = "ib_core",
	.system = "rdma_core",
	.fields = fields,
	.events = events,
	.trace_cmd_events = "-e mr_alloc -e mr_dereg",
};
