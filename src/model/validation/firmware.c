/* DEVX: commands that the firmware refused, and memory that could not be pinned for it. */
#include "schema/firmware.h"

#include <errno.h>
#include <inttypes.h>

#include "base/units.h"
#include "model/validation/checks.h"

static const struct {
	uint8_t status;
	const char *meaning;
} statuses[] = {
	{ 0x01, "an internal error" },
	{ 0x02, "the command is not supported" },
	{ 0x03, "a bad parameter" },
	{ 0x04, "the device is in the wrong state" },
	{ 0x05, "it names an object that does not exist" },
	{ 0x06, "the object is in use" },
	{ 0x08, "a limit of the device is exceeded" },
	{ 0x09, "the object is in the wrong state" },
	{ 0x0a, "an index is out of range" },
	{ 0x0f, "the device has run out of resources" },
	{ 0x10, "the QP is in the wrong state" },
	{ 0x50, "the command has the wrong length" },
	{ 0x51, "the room for its answer has the wrong length" },
};

enum { STATUS_NOT_SUPPORTED = 0x02 };

#define NAME_COMMAND(value, enumerator, name) \
	case value:                           \
		return show_as(#name);

static struct shown name_command(uint32_t command)
{
	switch (command) {
		FIRMWARE_COMMANDS(NAME_COMMAND)
	default:
		return show_as("command 0x%x", command);
	}
}

static void describe_answer(struct buf *out, const struct inquiry *inquiry)
{
	uint64_t status = argument(inquiry, "status");

	buf_addf(out, "status 0x%" PRIx64, status);
	for (size_t i = 0; i < ARRAY_SIZE(statuses); i++)
		if (statuses[i].status == status)
			buf_addf(out, " (%s)", statuses[i].meaning);
	buf_addf(out, " and syndrome 0x%" PRIx64, argument(inquiry, "syndrome"));
}

static bool check_order(const struct inquiry *inquiry, uint32_t command)
{
	uint32_t from = firmware_move_of(command).from;
	struct span state = argument_text(inquiry, "state");

	return from != QPS_UNKNOWN && state.length && !span_is(state, qp_state_name(from)) &&
	       because(inquiry, CAUSE_STATE,
		       "Send RST2INIT_QP, INIT2RTR_QP and RTR2RTS_QP in that order, and check the "
		       "result of each.",
		       "%s is for a QP in %s, and this one is in %.*s", name_command(command).text,
		       qp_state_name(from), (int)state.length, state.text);
}

bool check_command(const struct inquiry *inquiry)
{
	uint32_t command = (uint32_t)argument(inquiry, "command");
	struct refused *refused = inquiry->refused;
	bool has_answer = has_argument(inquiry, "status");

	if (check_order(inquiry, command)) {
		if (has_answer) {
			buf_adds(&refused->more, " The firmware answered with ");
			describe_answer(&refused->more, inquiry);
			buf_addc(&refused->more, '.');
		}
		return true;
	}
	if (!has_answer)
		return false;
	refused->is_question |= argument(inquiry, "status") == STATUS_NOT_SUPPORTED;
	because(inquiry, refused->is_question ? CAUSE_UNSUPPORTED : "firmware",
		"The syndrome names the firmware's own check, and the NIC's vendor can look it up. "
		"Compare the command's fields with the device's capabilities.",
		"the firmware refused %s with ", name_command(command).text);
	describe_answer(&refused->reason, inquiry);
	return true;
}

bool check_umem(const struct inquiry *inquiry)
{
	int64_t limit = (int64_t)argument(inquiry, "memlock");
	uint64_t size = argument(inquiry, "size"), pinned = argument(inquiry, "pinned");

	return inquiry->error == ENOMEM && has_argument(inquiry, "memlock") && limit >= 0 &&
	       pinned + size > (uint64_t)limit &&
	       because(inquiry, "memlock",
		       "Raise the limit on locked memory (`ulimit -l`), also where the launcher "
		       "starts the ranks.",
		       "it needs %s more of locked memory, the process has %s, and its limit is %s",
		       show_bytes(size).text, show_bytes(pinned).text,
		       show_bytes((uint64_t)limit).text);
}
