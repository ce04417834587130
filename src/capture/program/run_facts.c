#include "capture/program/run_facts.h"

#include <rdmatrace/detail/abi.h>
#include <unistd.h>

#include "capture/own/facts.h"
#include "capture/own/user_format.h"
#include "tracepoint/shared.h"

enum { EXIT_ID = FIRST_EVENT_ID - 3, FRAME_ID, OVERFLOW_ID, MAX_TEXT = 1024 };

struct exit_record {
	struct rdmatrace_common common;
	int32_t proc, how;
};

struct frame_record {
	struct rdmatrace_common common;
	uint64_t stack, offset;
	int32_t depth, line;
	uint32_t function, module, file, unused;
};

struct overflow_record {
	struct rdmatrace_common common;
	uint64_t lost;
};

#define FIELD(kind, type, name, is_signed)                                      \
	{                                                                       \
		type, #name, offsetof(struct kind##_record, name),              \
			sizeof(((struct kind##_record *)0)->name), 0, is_signed \
	}
#define INT(kind, name) FIELD(kind, "int", name, 1)
#define U64(kind, name) FIELD(kind, "u64", name, 0)
#define TEXT(kind, name) FIELD(kind, "__data_loc char[]", name, 0)

static const struct {
	unsigned id;
	const char *name, *print;
	struct rdmatrace_field fields[8];
} types[] = {
	{ EXIT_ID,
	  "rdmatrace_exit",
	  "\"proc=%d how=%d\", REC->proc, REC->how",
	  { INT(exit, proc), INT(exit, how) } },
	{ FRAME_ID,
	  "rdmatrace_frame",
	  "\"stack=0x%llx depth=%d line=%d offset=0x%llx function=%s module=%s file=%s\", "
	  "REC->stack, REC->depth, REC->line, REC->offset, __get_str(function), "
	  "__get_str(module), __get_str(file)",
	  { U64(frame, stack), U64(frame, offset), INT(frame, depth), INT(frame, line),
	    TEXT(frame, function), TEXT(frame, module), TEXT(frame, file) } },
	{ OVERFLOW_ID, "rdmatrace_overflow", "\"lost=%llu\", REC->lost", { U64(overflow, lost) } },
};

void run_facts_add_formats(struct dat_writer *writer)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		struct buf text = { 0 };

		user_format_head(types[i].name, types[i].id, &text);
		for (const struct rdmatrace_field *field = types[i].fields; field->name; field++)
			buf_addf(&text, "\tfield:%s %s;\toffset:%u;\tsize:%u;\tsigned:%u;\n",
				 field->type, field->name, field->offset, field->size,
				 field->is_signed);
		buf_addf(&text, "\nprint fmt: %s\n", types[i].print);
		dat_writer_add_format(writer, FACT_SYSTEM, buf_string(&text));
		buf_free(&text);
	}
}

static struct rdmatrace_common common(uint16_t id)
{
	return (struct rdmatrace_common){ .type = id, .pid = getpid() };
}

void pack_exit(struct buf *record, int32_t pid, enum exit_kind how)
{
	struct exit_record fields = { { .type = EXIT_ID, .pid = pid }, pid, (int32_t)how };

	buf_add(record, &fields, sizeof(fields));
}

static uint32_t add_text(struct buf *record, const char *text)
{
	size_t offset = record->length, length = strnlen(text, MAX_TEXT);

	buf_add(record, text, length);
	buf_addc(record, '\0');
	return (uint32_t)((length + 1) << 16 | offset);
}

void pack_frame(struct buf *record, uint64_t stack, int32_t depth, const struct named_frame *frame)
{
	struct frame_record fields = { .common = common(FRAME_ID),
				       .stack = stack,
				       .offset = frame->offset,
				       .depth = depth,
				       .line = frame->line };

	buf_fill(record, '\0', sizeof(fields));
	fields.function = add_text(record, frame->function);
	fields.module = add_text(record, frame->module);
	fields.file = add_text(record, frame->file);
	memcpy(record->data, &fields, sizeof(fields));
}

void pack_overflow(struct buf *record, uint64_t lost_so_far)
{
	struct overflow_record fields = { common(OVERFLOW_ID), lost_so_far };

	buf_add(record, &fields, sizeof(fields));
}
