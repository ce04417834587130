/* A print format, compiled: runs of fixed text, each followed by one conversion. */
#pragma once

#include "trace/render/parse.h"
#include "trace/render/printf.h"
#include "trace/render/render.h"

enum action {
	/* The common cases, with no padding but zeros. */
	PUT_UNSIGNED,
	PUT_SIGNED,
	PUT_HEX,

	PUT_NOTHING,
	PUT_STRING,
	PUT_CONVERSION,
	PUT_FIELD, /* `field`, in the form that suits its type */
};

/* Fixed text is copied in blocks of this size, so that much may be read past its end. */
enum { TEXT_BLOCK = 16 };

struct step {
	uint32_t text_at, text_length;
	enum action action;
	uint8_t least_digits;
	/* A field that can be read as the top of the 8 bytes that end at `direct_end`, if not 0. */
	uint32_t direct_end;
	uint8_t direct_shift;
	const struct expr *value;
	struct conversion conversion;
	const struct expr *width, *precision;
	const struct field *field;
};

/* What the format does with a field. */
enum { USE_SHOWN = 1, USE_HEX = 2, USE_LOST = 4 };

struct print_program {
	struct buf text;
	VECTOR(struct step) steps;
	struct expr_pool pool;
	uint8_t *uses; /* for each field */

	struct buf heading; /* ": name: " */
	bool counts_ticks;
	bool text_is_plain, only_numbers; /* what need not be checked for control characters */
	bool has_lines;			  /* the payload is meant to have several */
	const struct field *flags, *preempt_count;

	/* Runs after the steps, for what no format can say. */
	void (*finish)(struct buf *out, const struct event *event);
	const struct field *operands[3]; /* what it reads */
};

struct print_program *program_compile(const struct event_type *type);

static inline const struct print_program *program_of(struct event_type *type)
{
	if (unlikely(!type->program)) {
		type->program = program_compile(type);
		type->free_program = print_program_free;
	}
	return type->program;
}

void program_run(struct buf *out, const struct print_program *program, const struct event *event);

/*
 * The kernel prints some events by code, and their formats only come close. For these, writes a
 * format that is exact and may set `finish`. Returns whether the kernel prints the event's name.
 */
bool builtin_adapt(struct print_program *program, const struct event_type *type,
		   struct buf *format);

void nvme_adapt(struct print_program *program, const struct event_type *type, struct buf *format);

void add_field_value(struct buf *out, const struct field *field, const struct event *event);

/* Whether the trace's clock counts something other than nanoseconds. */
bool clock_counts_ticks(const struct trace *trace);

/* Faster than memcpy() for a few bytes. Both sides need TEXT_BLOCK bytes to spare. */
static inline char *put_blocks(char *to, const char *from, size_t length)
{
	memcpy(to, from, TEXT_BLOCK);
	for (size_t at = TEXT_BLOCK; at < length; at += TEXT_BLOCK)
		memcpy(to + at, from + at, TEXT_BLOCK);
	return to + length;
}
