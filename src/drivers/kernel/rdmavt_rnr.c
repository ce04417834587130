/* RNR waits in rdmavt, the timers that end them, and the completions that tell their outcome. */
#include "drivers/driver.h"
#include "model/completion/completion.h"
#include "model/rnr/rnr.h"

enum { DEV, QPN, HRTIMER, TO, FUNCTION, EXPIRES, NOW, STATUS, OPCODE };

static const char *const fields[] = {
	[DEV] = "dev", [QPN] = "qpn",		[HRTIMER] = "hrtimer",
	[TO] = "to",   [FUNCTION] = "function", [EXPIRES] = "expires",
	[NOW] = "now", [STATUS] = "status",	[OPCODE] = "opcode",
	NULL,
};

#define RNR_CALLBACK "rvt_rc_rnr_retry"

enum { OPCODE_IS_RECEIVE = 1 << 7 };

struct driver_state {
	bool sees_entries; /* then each poll repeats one */
};

static struct rnr_fact fact_of(const struct driver_call *call)
{
	const struct record *record = &call->record;

	return (struct rnr_fact){
		.qp = { record->event, "rdmavt", driver_intern(call, DEV), record_u32(record, QPN),
			0 },
		.timer = record_number(record, HRTIMER),
		.delay = record_u32(record, TO) * NS_PER_US,
	};
}

static void on_wait(const struct driver_call *call)
{
	struct rnr_fact fact = fact_of(call);

	rnr_step(call->origin, (enum rnr_step)call->variant, &fact);
}

/* rdmavt lists a QP from when it leaves the reset state until it is back there, or gone. */
static void on_insert(const struct driver_call *call)
{
	struct qp_sighting qp = fact_of(call).qp;

	qp_seen(call->origin, &qp, QP_LEAVES_RESET);
}

static void on_remove(const struct driver_call *call)
{
	struct qp_sighting qp = fact_of(call).qp;

	qp_ended(call->origin, qp.event, qp.device, qp.qpn, QP_REMOVED);
}

static void on_timer(const struct driver_call *call)
{
	const struct record *record = &call->record;
	struct scan function = scan_of(record_text(record, FUNCTION));

	rnr_timer_step(call->origin, (enum timer_step)call->variant,
		       &(struct timer_fact){
			       .event = record->event,
			       .timer = record_number(record, HRTIMER),
			       .is_rnr_timer = scan_text(&function, RNR_CALLBACK),
			       .clock = record_number(record,
						      call->variant == TIMER_START ? EXPIRES : NOW),
		       });
}

enum { ENTERED, POLLED };

static void on_completion(const struct driver_call *call)
{
	struct driver_state *state = call->state;
	uint32_t status = record_u32(&call->record, STATUS);
	bool says_nothing = record_u32(&call->record, OPCODE) & OPCODE_IS_RECEIVE &&
			    (status == WC_SUCCESS || status == WC_FLUSH);

	state->sees_entries |= call->variant == ENTERED;
	if (says_nothing || (call->variant == POLLED && state->sees_entries))
		return;

	struct rnr_fact fact = fact_of(call);

	rnr_completion(call->origin, &fact, status);
}

static const char *const wait_layouts[] = {
	"[{dev:s}] qpn {qpn:x} hrtimer {hrtimer:p} s_flags {} timeout {to:d} us", NULL
};
static const char *const table_layouts[] = { "[{dev:s}] qpn {qpn:X}", NULL };
static const char *const completion_layouts[] = {
	"[{dev:s}] idx {} status {status:d} opcode {opcode:d},{} qpn {qpn:X}", NULL
};
/* The function's name is only needed, and only there, in text. */
static const char *const start_layouts[] = {
	"hrtimer={hrtimer:p} function={function:s} expires={expires:D}",
	"hrtimer={hrtimer:p} expires={expires:D}",
	NULL,
};
static const char *const expiry_layouts[] = { "hrtimer={hrtimer:p} {}now={now:D}", NULL };

/* clang-format off */
static const struct driver_event events[] = {
	EVENT("rvt_rnrnak_add",       wait_layouts, on_wait, RNR_NAK),
	EVENT("rvt_rnrnak_stop",      wait_layouts, on_wait, RNR_RESUME, .sight = SEES_RNR_RESUME),
	EVENT("rvt_rnrnak_timeout",   wait_layouts, on_wait, RNR_TIMEOUT, .sight = SEES_RNR_TIMEOUT),
	EVENT("rvt_qpinsert",         table_layouts, on_insert),
	EVENT("rvt_qpremove",         table_layouts, on_remove),
	EVENT("rvt_cq_enter",         completion_layouts, on_completion, ENTERED, .system = "rvt_cq",
	      .flags = EVENT_PER_IO_WITH_STATUS, .sight = SEES_QP_COMPLETION),
	EVENT("rvt_cq_poll",          completion_layouts, on_completion, POLLED, .system = "rvt_cq",
	      .flags = EVENT_PER_IO),
	EVENT("hrtimer_start",        start_layouts, on_timer, TIMER_START, EVENT_NOT_RDMA, "timer",
	      .only_function = RNR_CALLBACK),
	EVENT("hrtimer_expire_entry", expiry_layouts, on_timer, TIMER_EXPIRE, EVENT_NOT_RDMA, "timer",
	      .only_function = RNR_CALLBACK),
	EVENT("hrtimer_cancel",       LAYOUTS("hrtimer={hrtimer:p}"), on_timer, TIMER_CANCEL, EVENT_NOT_RDMA, "timer",
	      .sight = SEES_TIMER_CANCEL),
	{ 0 },
};

/* As Linux 6.1 and 6.12 number them. The rest differ between those, and print as numbers. */
static const struct enum_value opcodes[] = {
	{ "IB_WC_SEND", 0 }, { "IB_WC_RDMA_WRITE", 1 }, { "IB_WC_RDMA_READ", 2 },
	{ "IB_WC_COMP_SWAP", 3 }, { "IB_WC_FETCH_ADD", 4 }, { "IB_WC_RECV", 128 },
	{ "IB_WC_RECV_RDMA_WITH_IMM", 129 }, { "IB_WC_LOCAL_INV", 6 }, { "IB_WC_LSO", 7 },
	{ "IB_WR_LOCAL_INV", 7 }, { "IB_WR_SEND_WITH_INV", 9 }, { "IB_WR_LSO", 10 },
	{ "IB_WR_RDMA_READ_WITH_INV", 11 }, { "IB_WR_MASKED_ATOMIC_CMP_AND_SWP", 12 },
	{ "IB_WR_MASKED_ATOMIC_FETCH_AND_ADD", 13 }, { "IB_WR_REG_MR", 0x20 },
	{ "IB_WR_RDMA_WRITE", 0 }, { "IB_WR_RDMA_WRITE_WITH_IMM", 1 }, { "IB_WR_SEND", 2 },
	{ "IB_WR_SEND_WITH_IMM", 3 }, { "IB_WR_RDMA_READ", 4 }, { "IB_WR_ATOMIC_CMP_AND_SWP", 5 },
	{ "IB_WR_ATOMIC_FETCH_AND_ADD", 6 }, { "IB_WR_RESERVED1", 0xf0 },
	{ "IB_WR_RESERVED2", 0xf1 }, { "IB_WR_RESERVED3", 0xf2 }, { "IB_WR_RESERVED4", 0xf3 },
	{ "IB_WR_RESERVED5", 0xf4 }, { "IB_WR_RESERVED6", 0xf5 }, { "IB_WR_RESERVED7", 0xf6 },
	{ "IB_WR_RESERVED8", 0xf7 }, { "IB_WR_RESERVED9", 0xf8 }, { "IB_WR_RESERVED10", 0xf9 },
	{ 0 },
};
/* clang-format on */

const struct driver rdmavt_rnr_driver = {
	.family = "rnr",
	.title = "rdmavt RNR timers",
	.module = "rdmavt",
	.system = "rvt_qp",
	.fields = fields,
	.events = events,
	.trace_cmd_events = "-e rvt_qp -e rvt_cq_enter -e hrtimer_start -e hrtimer_expire_entry -e "
			    "hrtimer_cancel",
	.state_size = sizeof(struct driver_state),
	.enums = opcodes,
};
