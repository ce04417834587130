/* The commands of NVMe controllers. The events are the same for every transport. */
#include "base/units.h"
#include "drivers/driver.h"
#include "model/io/io.h"

enum { CONTROLLER, QUEUE, COMMAND_ID, OPCODE, FABRICS_TYPE, NAME, RESULT, STATUS };

static const char *const fields[] = {
	[CONTROLLER] = "ctrl_id", [QUEUE] = "qid",	     [COMMAND_ID] = "cid",
	[OPCODE] = "opcode",	  [FABRICS_TYPE] = "fctype", [NAME] = "name",
	[RESULT] = "result",	  [STATUS] = "status",	     NULL,
};

enum { OPCODE_FABRICS = 0x7f, OPCODES = 256, TAG_BITS = 12 };
enum command_set { SET_IO, SET_ADMIN, SET_FABRICS, SET_COUNT };

/* As the kernel prints them, without the prefix of their set. */
static const char *const names[SET_COUNT][OPCODES] = {
	[SET_IO] = { [0x00] = "flush",
		     [0x01] = "write",
		     [0x02] = "read",
		     [0x04] = "write_uncor",
		     [0x05] = "compare",
		     [0x08] = "write_zeroes",
		     [0x09] = "dsm",
		     [0x0c] = "verify",
		     [0x0d] = "resv_register",
		     [0x0e] = "resv_report",
		     [0x11] = "resv_acquire",
		     [0x15] = "resv_release",
		     [0x79] = "zone_mgmt_send",
		     [0x7a] = "zone_mgmt_recv",
		     [0x7d] = "zone_append" },
	[SET_ADMIN] = { [0x02] = "get_log_page",
			[0x06] = "identify",
			[0x08] = "abort_cmd",
			[0x09] = "set_features",
			[0x0a] = "get_features",
			[0x18] = "keep_alive",
			[0x80] = "format_nvm" },
	[SET_FABRICS] = { [0x00] = "property_set",
			  [0x01] = "connect",
			  [0x04] = "property_get",
			  [0x05] = "auth_send",
			  [0x06] = "auth_receive" },
};

struct driver_state {
	const char *interned[SET_COUNT][OPCODES];
};

static const char *operation_in_text(const struct driver_call *call)
{
	struct scan name = scan_of(record_text(&call->record, NAME));

	if (!scan_text(&name, "nvme_cmd_") && !scan_text(&name, "nvme_admin_"))
		scan_text(&name, "nvme_fabrics_type_");
	return analysis_intern(call->origin->analysis, scan_word(&name));
}

static const char *operation_of(const struct driver_call *call)
{
	const struct record *record = &call->record;
	uint8_t opcode = (uint8_t)record_u32(record, OPCODE);
	enum command_set set = opcode == OPCODE_FABRICS	   ? SET_FABRICS
			       : record_u32(record, QUEUE) ? SET_IO
							   : SET_ADMIN;

	if (!record_has(record, OPCODE))
		return operation_in_text(call);
	if (set == SET_FABRICS)
		opcode = (uint8_t)record_u32(record, FABRICS_TYPE);

	const char **name = &((struct driver_state *)call->state)->interned[set][opcode];

	if (unlikely(!*name))
		*name = analysis_intern(call->origin->analysis,
					span_of(names[set][opcode] ? names[set][opcode]
								   : show_as("0x%x", opcode).text));
	return *name;
}

/* Above its tag, a command's id counts the uses of that tag. */
static struct io_fact fact_of(const struct record *record)
{
	uint32_t id = record_u32(record, COMMAND_ID) & UINT16_MAX,
		 queue = record_u32(record, QUEUE);

	return (struct io_fact){ .event = record->event,
				 .kind = CLIENT_NVME,
				 .source = record_u32(record, CONTROLLER),
				 .tag = queue << TAG_BITS | (id & ((1U << TAG_BITS) - 1)),
				 .id = id,
				 .is_admin = !queue };
}

static void on_setup(const struct driver_call *call)
{
	struct io_fact fact = fact_of(&call->record);

	fact.operation = operation_of(call);
	if (unlikely(fact.is_admin) && !strcmp(fact.operation, "connect"))
		io_source_connects(call->origin,
				   io_source_of(call->origin, CLIENT_NVME, fact.source));
	io_begun(call->origin, &fact);
}

static void on_completion(const struct driver_call *call)
{
	const struct io_fact fact = fact_of(&call->record);

	io_completed(call->origin, &fact, record_u32(&call->record, STATUS),
		     record_u32(&call->record, RESULT));
}

/* A disk's name comes between, if the command has one. */
#define COMMAND "nvme{ctrl_id:d}: {}qid={qid:d}, cmdid={cid:d}, "

/* Binary records have the numbers, and text has the name. */
static const char *const setup_layouts[] = {
	COMMAND "{}opcode={opcode:d} fctype={fctype:d}",
	COMMAND "{}cmd=({name:s}",
	NULL,
};

/* clang-format off */
static const struct driver_event events[] = {
	EVENT("nvme_setup_cmd", setup_layouts, on_setup, 0, EVENT_PER_IO),
	EVENT("nvme_complete_rq", LAYOUTS(COMMAND "res={result:x}, {}status={status:X}"),
	      on_completion, 0, EVENT_PER_IO_WITH_STATUS, .sight = SEES_NVME_END),
	{ 0 },
};
/* clang-format on */

const struct driver nvme_driver = {
	.family = "nvme",
	.title = "NVMe-oF commands",
	.module = "nvme_rdma",
	.awaits_module = true,
	.system = "nvme",
	.fields = fields,
	.events = events,
	.trace_cmd_events = "-e nvme_setup_cmd -e nvme_complete_rq",
	.state_size = sizeof(struct driver_state),
};
