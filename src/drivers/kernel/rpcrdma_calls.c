/* The start, the sending and the end of each RPC. rpcrdma.c has its reply. */
#include "drivers/driver.h"
#include "drivers/kernel/rpc.h"

enum { TASK, CLIENT, XID, PROCEDURE, BACKLOG, RTT, EXECUTE, CQ_ID, COMPLETION_ID };

static const char *const fields[] = {
	[TASK] = "task_id",
	[CLIENT] = "client_id",
	[XID] = "xid",
	[PROCEDURE] = "procname",
	[BACKLOG] = "backlog",
	[RTT] = "rtt",
	[EXECUTE] = "execute",
	[CQ_ID] = "cq_id",
	[COMPLETION_ID] = "completion_id",
	NULL,
};

static struct io_fact fact_of(const struct driver_call *call)
{
	const struct record *record = &call->record;
	struct io_fact fact =
		rpc_fact(record->event, record_u32(record, CLIENT), record_u32(record, TASK));

	fact.operation = record_has(record, PROCEDURE) ? driver_intern(call, PROCEDURE) : NULL;
	fact.xid = record_u32(record, XID);
	return fact;
}

static void on_request(const struct driver_call *call)
{
	const struct io_fact fact = fact_of(call);

	io_begun(call->origin, &fact);
}

static void on_send(const struct driver_call *call)
{
	const struct record *record = &call->record;
	const struct io_fact fact = fact_of(call);

	if (!record_has(record, TASK) || fact.source == RPC_NO_CLIENT)
		return;
	call->origin->seen |= SEES_RPC_SEND;
	io_sent(call->origin, &fact,
		record_has(record, CQ_ID) ? rpc_send_name(record_u32(record, CQ_ID),
							  record_u32(record, COMPLETION_ID))
					  : 0);
}

static uint64_t microseconds(const struct driver_call *call, int field)
{
	return min_u64(record_number(&call->record, field), UINT32_MAX * UINT64_C(1000)) *
	       NS_PER_US;
}

static void on_end(const struct driver_call *call)
{
	const struct io_fact fact = fact_of(call);

	io_accounted(call->origin, &fact, microseconds(call, BACKLOG), microseconds(call, RTT),
		     microseconds(call, EXECUTE));
}

static const char *const send_layouts[] = {
	RPC_CALL " cq.id={cq_id:d} cid={completion_id:d}",
	RPC_CALL,
	"",
	NULL,
};

/* clang-format off */
static const struct driver_event events[] = {
	EVENT("rpc_request", LAYOUTS(RPC_CALL " {} {procname:s} ("), on_request, 0,
	      EVENT_NOT_RDMA | EVENT_PER_IO, "sunrpc"),
	EVENT("xprtrdma_post_send", send_layouts, on_send, 0, EVENT_PER_IO, .sight = SEES_RPC_SEND),
	EVENT("rpc_stats_latency",
	      LAYOUTS(RPC_CALL " xid={xid:x} {} {procname:s} backlog={backlog:d} rtt={rtt:d} execute={execute:D}"),
	      on_end, 0, EVENT_NOT_RDMA | EVENT_PER_IO, "sunrpc", SEES_RPC_END),
	{ 0 },
};
/* clang-format on */

const struct driver rpcrdma_calls_driver = {
	.family = "nfs",
	.system = "rpcrdma",
	.fields = fields,
	.events = events,
	.trace_cmd_events = "-e rpc_request -e xprtrdma_post_send -e rpc_stats_latency",
};
