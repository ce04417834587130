/* The columns of a line: task, CPU, flags, time, name and payload. */
#include "base/escape.h"
#include "trace/names.h"
#include "trace/render/program.h"
#include "trace/render/render.h"
#include "trace/task_column.h"

/* The bits of common_flags. */
enum {
	IRQS_OFF = 0x01,
	RESCHED_LAZY = 0x02,
	RESCHED = 0x04,
	IN_HARDIRQ = 0x08,
	IN_SOFTIRQ = 0x10,
	RESCHED_PREEMPT = 0x20,
	IN_NMI = 0x40,
	BH_OFF = 0x80,
};

enum { COLUMNS_ROOM = 160 };

bool clock_counts_ticks(const struct trace *trace)
{
	static const char *const clocks[] = { "counter", "uptime", "x86-tsc", "ppc-tb" };

	for (size_t i = 0; trace->clock[0] && i < ARRAY_SIZE(clocks); i++) {
		if (!strcmp(trace->clock, clocks[i]))
			return true;
	}
	return false;
}

static inline char *put_cpu(char *to, int32_t cpu)
{
	*to++ = '[';
	to = likely(cpu < 1000) ? put_digits(to, (uint32_t)cpu, 3) : put_decimal(to, (uint32_t)cpu);
	*to++ = ']';
	*to++ = ' ';
	return to;
}

static inline char *put_flags(char *to, uint64_t flags, uint64_t preempt_count)
{
	static const char depths[] = ".123456789abcdef";

	to[0] = ".dbD"[!!(flags & IRQS_OFF) + 2 * !!(flags & BH_OFF)];
	to[1] = ".lnbpLNB"[!!(flags & RESCHED_LAZY) + 2 * !!(flags & RESCHED) +
			   4 * !!(flags & RESCHED_PREEMPT)];
	to[2] = ".hsHzZzZ"[!!(flags & IN_HARDIRQ) + 2 * !!(flags & IN_SOFTIRQ) +
			   4 * !!(flags & IN_NMI)];
	to[3] = depths[preempt_count & 15];
	to[4] = depths[preempt_count >> 4 & 15];
	return to + 5;
}

/* A space, then the number on the right of at most 15 columns. */
static inline char *put_column(char *to, uint64_t value, unsigned width)
{
	unsigned padding = width;

	for (uint64_t bound = 10; --padding && value >= bound;)
		bound *= 10;
	memset(to, ' ', 16);
	return put_decimal(to + 1 + padding, value);
}

static inline char *put_time(char *to, uint64_t time, bool counts_ticks)
{
	if (unlikely(counts_ticks))
		return put_column(to, time, 12);

	uint64_t microseconds = (time + NS_PER_US / 2) / NS_PER_US;

	to = put_column(to, microseconds / 1000000, 5);
	*to++ = '.';
	return put_digits(to, (uint32_t)(microseconds % 1000000), 6);
}

static struct span line_part(const struct event *event, size_t at, size_t length)
{
	at = min_u64(at, event->size);
	return (struct span){ (const char *)event->data + at, min_u64(length, event->size - at) };
}

struct span event_task_name(const struct event *event)
{
	if (!event->type->is_text)
		return trace_task_name(event->type->trace, event->pid);
	if (!event->parts.task_length)
		return span_of("<...>");
	return line_part(event, event->parts.task_at, event->parts.task_length);
}

void render_payload(struct buf *out, const struct event *event)
{
	if (event->type->is_text) {
		struct span payload = line_part(event, event->parts.payload_at, event->size);

		buf_add(out, payload.text, payload.length);
	} else {
		program_run(out, program_of(event->type), event);
	}
}

static void add_text_task(struct buf *out, const struct event *event)
{
	struct span name = event_task_name(event);

	buf_fill(out, ' ', TASK_NAME_WIDTH - min_u64(name.length, TASK_NAME_WIDTH));
	buf_add(out, name.text, name.length);

	size_t end = out->length + 1 + TASK_PID_WIDTH;

	if (event->pid >= 0) {
		buf_addc(out, '-');
		buf_add_decimal(out, (uint32_t)event->pid);
	}
	buf_fill(out, ' ', end - min_u64(out->length, end) + 1);
}

static void add_text_line(struct buf *out, const struct event *event)
{
	struct span flags = line_part(event, event->parts.flags_at, event->parts.flags_length);
	size_t start = out->length;

	if (event->parts.task_length || event->pid >= 0)
		add_text_task(out, event);
	if (event->cpu >= 0) {
		char *end = put_cpu(buf_reserve(out, COLUMNS_ROOM), event->cpu);

		out->length = (size_t)(end - out->data);
	}
	buf_add(out, flags.text, flags.length);
	/* An event without a time has 0. */
	if (event->time || out->length > start) {
		char *end = put_time(buf_reserve(out, COLUMNS_ROOM), event->time,
				     clock_counts_ticks(event->type->trace));

		out->length = (size_t)(end - out->data);
		buf_adds(out, ": ");
	}
	buf_adds(out, event->type->name);
	buf_adds(out, ": ");
	render_payload(out, event);
}

static void add_log_line(struct buf *out, const struct event *event)
{
	const struct trace *trace = event->type->trace;

	if (trace->is_one_of_several)
		buf_addf(out, "%s, ", trace->name);
	buf_addf(out, "line %u: ", event->line);
	buf_add(out, event->data, event->size);
}

/* Escapes all but the newlines that follow `keep_from`. */
static void escape_lines(struct buf *out, size_t start, size_t keep_from)
{
	struct buf raw = { 0 };

	buf_add(&raw, out->data + start, out->length - start);
	out->length = start;
	for (size_t at = 0, i = keep_from - start; i <= raw.length; i++) {
		if (i < raw.length && raw.data[i] != '\n')
			continue;
		if (at)
			buf_addc(out, '\n');
		escape_terminal(out, (struct span){ raw.data + at, i - at });
		at = i + 1;
	}
	buf_free(&raw);
}

void render_line(struct buf *out, const struct event *event)
{
	size_t start = out->length;

	if (event->type->is_text) {
		(event->type->trace->is_log ? add_log_line : add_text_line)(out, event);
		escape_terminal_tail(out, start);
		return;
	}

	const struct print_program *program = program_of(event->type);
	const struct task_column *task = trace_task_column(event->type->trace, event->pid);
	char *to = buf_reserve(out, COLUMNS_ROOM + program->heading.length);

	memcpy(to, task->text, sizeof(task->text));
	to += task->length;
	if (likely(event->cpu >= 0))
		to = put_cpu(to, event->cpu);
	to = put_flags(to, program->flags ? field_number(program->flags, event) : 0,
		       program->preempt_count ? field_number(program->preempt_count, event) : 0);
	to = put_time(to, event->time, program->counts_ticks);
	to = put_blocks(to, program->heading.data, program->heading.length);

	size_t payload_at = out->length = (size_t)(to - out->data);

	program_run(out, program, event);
	if (unlikely(program->has_lines))
		escape_lines(out, start, payload_at);
	else if (unlikely(!task->is_plain || !program->text_is_plain))
		escape_terminal_tail(out, start);
	else if (!program->only_numbers)
		escape_terminal_tail(out, payload_at);
}
