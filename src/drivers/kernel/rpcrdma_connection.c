/* The NFS/RDMA client's connections, and the RPC layer's reason for closing each. */
#include <stdio.h>

#include "drivers/driver.h"
#include "drivers/kernel/rpc.h"
#include "model/connection/transport.h"

enum { ADDRESS, PORT, RC, STATUS, CONNECT_STATUS, STATE, STATE_NAMES };

static const char *const fields[] = {
	[ADDRESS] = "addr",
	[PORT] = "port",
	[RC] = "rc",
	[STATUS] = "status",
	[CONNECT_STATUS] = "connect_status",
	[STATE] = "state",
	[STATE_NAMES] = "state_names",
	NULL,
};

enum { STATE_CLOSE_WAIT = 1 << 3, STATE_BOUND = 1 << 4 };

/* A cache: a close whose entry was pushed out only has no known reason. */
enum { CLOSING_TASKS = 256 };

struct peer {
	char text[96];
};

/* The task that closes a transport, TCP's included, says why just before it disconnects. */
struct closing {
	int32_t task;
	uint64_t time;
	struct peer peer;
	enum close_reason reason;
};

struct driver_state {
	struct closing closing[CLOSING_TASKS];
};

static struct peer peer_of(const struct record *record)
{
	struct span address = record_text(record, ADDRESS), port = record_text(record, PORT);
	struct peer peer;

	snprintf(peer.text, sizeof(peer.text), "[%.*s]:%.*s", (int)min_u64(address.length, 64),
		 address.text, (int)min_u64(port.length, 16), port.text);
	return peer;
}

static struct closing *closing_of(const struct driver_call *call)
{
	return &((struct driver_state *)call->state)
			->closing[(uint32_t)call->record.event->pid % CLOSING_TASKS];
}

static void begin_closing(const struct driver_call *call, enum close_reason reason)
{
	*closing_of(call) = (struct closing){ call->record.event->pid, call->origin->now,
					      peer_of(&call->record), reason };
}

static bool has_state(const struct record *record, uint64_t bit, const char *name)
{
	return record_number(record, STATE) & bit ||
	       span_has(record_text(record, STATE_NAMES), name);
}

static void on_destroy(const struct driver_call *call)
{
	begin_closing(call, CLOSE_ORDERLY);
}

/* Only the idle timer leaves CLOSE_WAIT unset. BOUND prints after it, so the line is not cut. */
static void on_autoclose(const struct driver_call *call)
{
	if (has_state(&call->record, STATE_CLOSE_WAIT, "CLOSE_WAIT"))
		begin_closing(call, CLOSE_FORCED);
	else if (has_state(&call->record, STATE_BOUND, "BOUND"))
		begin_closing(call, CLOSE_ORDERLY);
	else
		begin_closing(call, CLOSE_UNEXPLAINED);
}

static struct transport_fact connection_of(const struct driver_call *call, int error_field)
{
	struct peer peer = peer_of(&call->record);

	return (struct transport_fact){
		.event = call->record.event,
		.peer = analysis_intern(call->origin->analysis, span_of(peer.text)),
		.error = record_int(&call->record, error_field),
	};
}

static void on_connect(const struct driver_call *call)
{
	struct transport_fact fact = connection_of(call, RC);

	transport_attempted(call->origin, &fact);
}

static void on_disconnect(const struct driver_call *call)
{
	struct transport_fact fact = connection_of(call, CONNECT_STATUS);
	struct closing *closing = closing_of(call);

	if (closing->task == fact.event->pid && !strcmp(closing->peer.text, fact.peer)) {
		if (loss_none_since(&call->origin->loss, closing->time))
			fact.reason = closing->reason;
		*closing = (struct closing){ 0 };
	}
	transport_closed(call->origin, &fact);
}

static const char *const connection_layouts[] = {
	RPC_PEER "{}rc={rc:d} connection status={connect_status:d}",
	RPC_PEER "{}status={status:d}",
	NULL,
};
/* The state is a number in binary records, and names in text. */
static const char *const transport_layouts[] = {
	RPC_PEER "state={state:d}",
	RPC_PEER "state={state_names:s}",
	RPC_PEER,
	NULL,
};

/* clang-format off */
static const struct driver_event events[] = {
	EVENT("xprtrdma_connect",     connection_layouts, on_connect),
	EVENT("xprtrdma_disconnect",  connection_layouts, on_disconnect, .sight = SEES_DISCONNECT),
	EVENT("xprt_destroy",         transport_layouts, on_destroy, 0, EVENT_NOT_RDMA, "sunrpc"),
	EVENT("xprt_disconnect_auto", transport_layouts, on_autoclose, 0, EVENT_NOT_RDMA, "sunrpc"),
	{ 0 },
};
/* clang-format on */

const struct driver rpcrdma_connection_driver = {
	.family = "nfs",
	.system = "rpcrdma",
	.fields = fields,
	.events = events,
	.trace_cmd_events = "-e 'xprtrdma_*connect' -e xprt_destroy -e xprt_disconnect_auto",
	.state_size = sizeof(struct driver_state),
};
