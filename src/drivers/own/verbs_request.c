/* The work requests that our own libibverbs tracer, in src/verbs, finds worth writing. */
#include "drivers/driver.h"
#include "model/qp/request.h"

enum {
	PROC,
	DEV,
	QPN,
	REASON,
	WR_ID,
	OPCODE,
	STATUS,
	VENDOR,
	POSTED,
	PENDING_UNTIL,
	LKEY,
	ADDR,
	LENGTH,
	TOTAL,
	SGES,
	RKEY,
	REMOTE_ADDR,
	RNR_NAKS,
	SIGNALLED
};

static const char *const fields[] = {
	"proc",	      "dev",	"qpn",		 "reason",   "wr_id",	  "opcode", "status",
	"vendor_err", "posted", "pending_until", "lkey",     "addr",	  "length", "total",
	"sges",	      "rkey",	"remote_addr",	 "rnr_naks", "signalled", NULL,
};

enum { OPCODE_RECEIVE = 128 };

static const struct operation *operation_of(uint32_t opcode)
{
	/* By enum ibv_wr_opcode. */
	static const struct operation operations[] = {
		{ "An RDMA Write", .remote_access = ACCESS_REMOTE_WRITE },
		{ "An RDMA Write with immediate", .remote_access = ACCESS_REMOTE_WRITE,
		  .takes_receive = true },
		{ "A send", .takes_receive = true },
		{ "A send with immediate", .takes_receive = true },
		{ "An RDMA Read", .local_access = ACCESS_LOCAL_WRITE,
		  .remote_access = ACCESS_REMOTE_READ },
		{ "A compare-and-swap", .local_access = ACCESS_LOCAL_WRITE,
		  .remote_access = ACCESS_REMOTE_ATOMIC },
		{ "A fetch-and-add", .local_access = ACCESS_LOCAL_WRITE,
		  .remote_access = ACCESS_REMOTE_ATOMIC },
		{ .name = "A local invalidation" },
		{ .name = "The binding of a memory window" },
		{ "A send with invalidate", .takes_receive = true },
	};
	static const struct operation receive = { "A receive", .local_access = ACCESS_LOCAL_WRITE,
						  .is_receive = true };
	static const struct operation other = { .name = "A work request" };

	if (opcode < ARRAY_SIZE(operations))
		return &operations[opcode];
	return opcode == OPCODE_RECEIVE ? &receive : &other;
}

static void on_request(const struct driver_call *call)
{
	const struct record *record = &call->record;

	if (record_u32(record, REASON) > REQUEST_ABANDONED)
		return;
	request_seen(
		call->origin, record->event,
		&(struct request_fact){
			.family = "verbs",
			.device = driver_intern(call, DEV),
			.process = record_int(record, PROC),
			.qpn = record_u32(record, QPN),
			.reason = (enum request_reason)record_u32(record, REASON),
			.operation = operation_of(record_number(record, POSTED)
							  ? record_u32(record, OPCODE)
							  : UINT32_MAX),
			.status = record_u32(record, STATUS),
			.vendor_code = record_u32(record, VENDOR),
			.posted = record_number(record, POSTED),
			.pending_until = record_number(record, PENDING_UNTIL),
			.is_quiet = record_has(record, SIGNALLED) && !record_u32(record, SIGNALLED),
			.has_buffer = record_u32(record, SGES),
			.lkey = record_u32(record, LKEY),
			.address = record_number(record, ADDR),
			.length = record_number(record, LENGTH),
			.rkey = record_u32(record, RKEY),
			.remote_address = record_number(record, REMOTE_ADDR),
			.total_length = record_number(record, TOTAL),
			.rnr_naks = record_int(record, RNR_NAKS),
		});
}

#define REQUEST                                                                        \
	"proc={proc:d} dev={dev:s} qpn={qpn:x} reason={reason:d} wr_id={wr_id:x} "     \
	"opcode={opcode:d} status={status:d} vendor_err={vendor_err:x} "               \
	"posted={posted:d} pending_until={pending_until:d} lkey={lkey:x} "             \
	"addr={addr:x} length={length:d} total={total:d} sges={sges:d} rkey={rkey:x} " \
	"remote_addr={remote_addr:x} rnr_naks={rnr_naks:d}"

static const struct driver_event events[] = {
	EVENT("verbs_request", LAYOUTS(REQUEST " signalled={signalled:d}", REQUEST), on_request),
	{ 0 },
};

const struct driver verbs_request_driver = {
	.system = "verbs",
	.fields = fields,
	.events = events,
};
