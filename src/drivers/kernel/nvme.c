/* The commands of NVMe controllers. The events are the same for every transport. */
#include "model/io/nvme.h"
#include "base/units.h"
#include "drivers/driver.h"

enum { CONTROLLER, QUEUE, COMMAND_ID, OPCODE, FABRICS_TYPE, NAME, RESULT, STATUS };

static const char *const fields[] = {
	[CONTROLLER] = "ctrl_id", [QUEUE] = "qid",	     [COMMAND_ID] = "cid",
	[OPCODE] = "opcode",	  [FABRICS_TYPE] = "fctype", [NAME] = "name",
	[RESULT] = "result",	  [STATUS] = "status",	     NULL,
};

enum { OPCODE_FABRICS = 0x7f, OPCODES = 256, TAG_BITS = 12 };
enum command_set { SET_IO, SET_ADMIN, SET_FABRICS, SET_COUNT };

static const char *const prefixes[SET_COUNT] = { "nvme_cmd_", "nvme_admin_", "nvme_fabrics_type_" };

/* clang-format off */
#define IO(name, opcode) { "nvme_cmd_" #name, opcode }
#define ADMIN(name, opcode) { "nvme_admin_" #name, opcode }
#define FABRICS(name, type) { "nvme_fabrics_type_" #name, type }

static const struct enum_value commands[] = {
	IO(flush, 0x00), IO(write, 0x01), IO(read, 0x02), IO(write_uncor, 0x04),
	IO(compare, 0x05), IO(write_zeroes, 0x08), IO(dsm, 0x09), IO(verify, 0x0c),
	IO(resv_register, 0x0d), IO(resv_report, 0x0e), IO(resv_acquire, 0x11),
	IO(resv_release, 0x15), IO(zone_mgmt_send, 0x79), IO(zone_mgmt_recv, 0x7a),
	IO(zone_append, 0x7d),
	ADMIN(delete_sq, 0x00), ADMIN(create_sq, 0x01), ADMIN(get_log_page, 0x02),
	ADMIN(delete_cq, 0x04), ADMIN(create_cq, 0x05), ADMIN(identify, 0x06),
	ADMIN(abort_cmd, 0x08), ADMIN(set_features, 0x09), ADMIN(get_features, 0x0a),
	ADMIN(async_event, 0x0c), ADMIN(ns_mgmt, 0x0d), ADMIN(activate_fw, 0x10),
	ADMIN(download_fw, 0x11), ADMIN(dev_self_test, 0x14), ADMIN(ns_attach, 0x15),
	ADMIN(keep_alive, 0x18), ADMIN(directive_send, 0x19), ADMIN(directive_recv, 0x1a),
	ADMIN(virtual_mgmt, 0x1c), ADMIN(nvme_mi_send, 0x1d), ADMIN(nvme_mi_recv, 0x1e),
	ADMIN(dbbuf, 0x7c), ADMIN(format_nvm, 0x80), ADMIN(security_send, 0x81),
	ADMIN(security_recv, 0x82), ADMIN(sanitize_nvm, 0x84), ADMIN(get_lba_status, 0x86),
	FABRICS(property_set, 0x00), FABRICS(connect, 0x01), FABRICS(property_get, 0x04),
	FABRICS(auth_send, 0x05), FABRICS(auth_receive, 0x06),
	{ "nvme_fabrics_command", OPCODE_FABRICS },
	{ 0 },
};
/* clang-format on */

/* Without the prefix of its set, or as a number. */
static struct shown name_of(enum command_set set, uint8_t opcode)
{
	size_t length = strlen(prefixes[set]);

	for (const struct enum_value *known = commands; known->name; known++)
		if (known->value == opcode && !strncmp(known->name, prefixes[set], length))
			return show_as("%s", known->name + length);
	return show_as("0x%x", opcode);
}

struct driver_state {
	const char *interned[SET_COUNT][OPCODES];
};

static const char *operation_in_text(const struct driver_call *call)
{
	struct scan name = scan_of(record_text(&call->record, NAME));

	for (size_t set = 0; set < SET_COUNT; set++)
		scan_text(&name, prefixes[set]);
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
		*name = analysis_intern(call->origin->analysis, span_of(name_of(set, opcode).text));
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
	EVENT("nvme_setup_cmd", setup_layouts, on_setup, 0, EVENT_PER_IO | EVENT_OF_LOCAL_DISKS_TOO),
	EVENT("nvme_complete_rq", LAYOUTS(COMMAND "res={result:x}, {}status={status:X}"),
	      on_completion, 0, EVENT_PER_IO_WITH_STATUS | EVENT_OF_LOCAL_DISKS_TOO, .sight = SEES_NVME_END),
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
	.enums = commands,
	.state_size = sizeof(struct driver_state),
};
