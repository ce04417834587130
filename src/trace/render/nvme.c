/* NVMe's events, whose formats call functions of the kernel. */
#include <inttypes.h>

#include "trace/render/program.h"

static void finish_nvme_command(struct buf *out, const struct event *event)
{
	enum { WRITE = 1, READ = 2, LEAST_SIZE = 20 };
	const struct field *const *operands = event->type->program->operands;
	const bool is_big = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__; /* the words never are */
	struct span words = field_bytes(operands[0], event);
	uint64_t opcode = field_number(operands[1], event);

	if (words.length >= LEAST_SIZE && field_number(operands[2], event) &&
	    (opcode == READ || opcode == WRITE)) {
		buf_addf(out, "slba=%" PRIu64 ", len=%u, ctrl=0x%x, dsmgmt=%u, reftag=%u)",
			 load_number(words.text, 8, is_big),
			 (unsigned)load_number(words.text + 8, 2, is_big),
			 (unsigned)load_number(words.text + 10, 2, is_big),
			 (unsigned)load_number(words.text + 12, 4, is_big),
			 (unsigned)load_number(words.text + 16, 4, is_big));
		return;
	}
	buf_adds(out, "cdw10=");
	for (size_t i = 0; i < min_u64(words.length, 24); i++)
		buf_addf(out, "%s%02x", i ? " " : "", (uint8_t)words.text[i]);
	buf_addc(out, ')');
}

static bool replace_text(struct buf *format, const char *old, const char *new)
{
	char *text = xstrdup(buf_string(format)), *found = strstr(text, old);

	if (found) {
		format->length = (size_t)(found - text);
		buf_addf(format, "%s%s", new, found + strlen(old));
	}
	free(text);
	return found;
}

/* Functions print the disk's name, and take a command's words apart. Here only I/O's are. */
void nvme_adapt(struct print_program *program, const struct event_type *type, struct buf *format)
{
	static const char *const operands[] = { "cdw10", "opcode", "qid" };
	static const char parsing[] =
		", ((REC->opcode) == nvme_fabrics_command ? nvme_trace_parse_";

	if (strstr(buf_string(format), "nvme%d: %sqid=") &&
	    replace_text(
		    format, "nvme_trace_disk_name(p, REC->disk)",
		    "REC->disk[0] ? \"disk=\" : \"\", REC->disk, REC->disk[0] ? \", \" : \"\""))
		replace_text(format, "%sqid=", "%s%s%sqid=");
	for (size_t i = 0; i < ARRAY_SIZE(operands); i++)
		if (!(program->operands[i] = event_type_field(type, operands[i])))
			return;
	if (!strstr(buf_string(format), parsing) || !replace_text(format, "%s %s)\"", "%s \""))
		return;

	const char *last = strstr(buf_string(format), parsing);

	format->length = last ? (size_t)(last - format->data) : format->length;
	program->finish = finish_nvme_command;
}
