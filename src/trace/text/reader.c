/* Text traces: the kernel's trace and trace_pipe, trace-cmd report, perf script. */
#include <inttypes.h>

#include "base/map.h"
#include "base/scan.h"
#include "trace/format.h"
#include "trace/joined.h"
#include "trace/source.h"
#include "trace/text/columns.h"
#include "trace/text/gaps.h"
#include "trace/text/known.h"
#include "trace/text/paste.h"
#include "trace/text/repeats.h"

enum { MAX_TYPES = 1 << 16 };

struct text_type {
	struct event_type *type;
	bool selected;
};

struct text_source {
	struct source source;
	struct trace *tally; /* see source.h */
	struct selector selector;
	struct lines lines;
	struct paste paste;
	struct column_cache column_cache;
	struct text_gaps gaps;
	struct repeats repeats;
	struct map types; /* by the hashes of name and system */
	struct known *known;
	const struct text_type *last_entry; /* NULL after a remark */
	unsigned last_depth;
	bool has_adjacent_events;
	bool has_header;
	bool events_have_header;
	uint64_t later_header_line; /* of one that follows another's events, until the next event */
	bool event_waits;	    /* behind gaps that come before it */
	bool ended;
};

static struct text_type *add_type(struct text_source *text, const struct columns *columns)
{
	struct text_type *entry = xmalloc(sizeof(*entry));
	struct event_type *type = xcalloc(1, sizeof(*type));

	type->trace = &text->source.trace;
	type->is_text = true;
	type->name = xstrndup(columns->name.text, columns->name.length);
	if (columns->system.length)
		type->system = xstrndup(columns->system.text, columns->system.length);
	*entry = (struct text_type){ type, text->selector.select(text->selector.context, type) };
	return entry;
}

static void free_type(void *entry)
{
	event_type_free(((struct text_type *)entry)->type);
	free(entry);
}

static struct text_type *find_type(struct text_source *text, const struct columns *columns)
{
	uint64_t name = hash_bytes(columns->name.text, columns->name.length);
	uint64_t system = columns->system.length
				  ? hash_bytes(columns->system.text, columns->system.length)
				  : 0;
	struct text_type *entry = map_get(&text->types, name, system);

	if (unlikely(!entry) && text->types.count < MAX_TYPES) {
		entry = add_type(text, columns);
		map_put(&text->types, name, system, entry);
	}
	return entry;
}

static void skip_line(struct trace *trace, uint64_t number)
{
	if (!trace->skipped_lines++)
		trace->first_skipped_line = number;
}

/* People leave a blank line where they cut an excerpt. Some events print their own. */
static bool blank_is_a_cut(const struct text_source *text)
{
	const struct trace *trace = text->tally;

	return trace->events < REPEATS_MAX_EVENTS && trace->unaccounted &&
	       (trace->skipped_lines || !text->has_header) && text->has_adjacent_events &&
	       text->last_entry &&
	       !(trace->prints_blank_after && trace->prints_blank_after(text->last_entry->type));
}

static void take_header(struct text_source *text)
{
	if (text->events_have_header && !text->later_header_line)
		text->later_header_line = text->paste.current.number;
	text->has_header = true;
}

static void take_remark(struct text_source *text, struct remark *remark, bool is_blank_line)
{
	if (remark->kind == REMARK_UNKNOWN)
		skip_line(text->tally, text->paste.current.number);
	if (is_blank_line && blank_is_a_cut(text))
		remark->kind = REMARK_COMMENT;
	text->last_entry = NULL;
	if (remark->kind == REMARK_HEADER || remark->kind == REMARK_ENTRY_COUNT)
		take_header(text);
	text_gaps_remark(&text->gaps, remark);
}

/* Only the start of a text is looked at so closely: a paste is short. */
static OUT_OF_LINE bool take_early_event(struct text_source *text, struct span payload,
					 uint64_t time, const struct text_type *entry)
{
	const struct pasted_line *pasted = &text->paste.current;
	bool after_break = text->gaps.interrupted || time < text->gaps.previous_time ||
			   pasted->depth != text->last_depth;

	text->has_adjacent_events |= text->last_entry != NULL;
	text->last_entry = entry;
	text->last_depth = pasted->depth;
	if (!repeats_has_seen(&text->repeats, text->tally->is_untimed ? 0 : time, entry, payload,
			      after_break))
		return true;
	skip_line(text->tally, text->paste.is_mended ? pasted->number : text->lines.number);
	text_gaps_repeat(&text->gaps);
	return false;
}

static ALWAYS_INLINE void take_event(struct text_source *text, struct span line, bool has_slack,
				     const struct columns *columns, const struct text_type *entry)
{
	const struct line_parts *parts = &columns->parts;
	struct span payload = { line.text + parts->payload_at, line.length - parts->payload_at };

	if (unlikely(text->tally->events < REPEATS_MAX_EVENTS) &&
	    !take_early_event(text, payload, columns->time, entry))
		return;
	text_gaps_event(&text->gaps, columns->time, columns->cpu);
	if (!entry->selected)
		return;

	struct span front = { line.text, columns->task_end };
	struct task_place task =
		has_slack ? known_task(text->known, front) : columns_find_task(front);

	*text->source.next_event = (struct event){
		.time = columns->time,
		.type = entry->type,
		.data = (const uint8_t *)line.text,
		.size = (uint32_t)line.length,
		.pid = task.pid,
		.cpu = columns->cpu,
		.parts = { task.at, task.length, parts->flags_at, parts->flags_length,
			   parts->payload_at, parts->unterminated },
	};
	text->event_waits = true;
}

/* A clock that starts again under a new header is another recording's. A quotation is not. */
static int take_pasted_event(struct text_source *text, struct span line, struct columns *columns,
			     const struct text_type *entry, struct error *error)
{
	const struct trace *trace = text->tally;
	uint64_t events = trace->events, latest = trace->last_time;

	take_event(text, line, false, columns, entry);
	if (trace->events == events)
		return 0;
	if (text->later_header_line && columns->time < latest && !trace->is_untimed)
		return joined_at_line(trace->name, text->later_header_line,
				      "a new header, and the clock goes back", error);
	text->later_header_line = 0;
	text->events_have_header = text->has_header;
	return 0;
}

static OUT_OF_LINE int take_end(struct text_source *text, struct error *error)
{
	const struct trace *trace = text->tally;

	text->ended = true;
	if (*text->lines.input.damage && !trace->events)
		return error_set(error, "%s: %s", trace->name, text->lines.input.damage);
	if (*text->lines.input.damage)
		trace_damaged(text->tally, "%s", text->lines.input.damage);
	if (!trace->events && !text->has_header)
		return error_set(
			error,
			"%s: no trace events in it: it is not a trace.dat or perf.data, "
			"nor the text of ftrace, trace-cmd report or perf script; nor is it a log "
			"with an RDMA line of NCCL, UCX, libmlx5, perftest or dmesg",
			trace->name);
	text_gaps_end(&text->gaps);
	return 0;
}

static OUT_OF_LINE int take_pasted(struct text_source *text, struct error *error)
{
	struct columns columns;
	struct span line;
	int got = paste_next(&text->paste, &line, error);

	if (got <= 0)
		return got ? -1 : take_end(text, error);

	bool has_columns = line.length && line.text[0] != '#' &&
			   columns_parse(&text->column_cache, line, &columns);

	if (!has_columns || !columns.name.length) {
		struct remark remark = remark_parse(line);

		if (!has_columns || remark.kind == REMARK_LOST) {
			take_remark(text, &remark, !line.length);
			return 0;
		}
	}

	const struct text_type *entry = find_type(text, &columns);

	if (!entry)
		return error_set(error,
				 "%s: line %" PRIu64 ": more than the limit of %d event names",
				 text->tally->name, text->lines.number, MAX_TYPES);
	if (columns.time_is_count)
		memcpy(text->tally->clock, "counter", sizeof("counter"));
	columns.parts.unterminated = paste_is_unterminated(&text->paste);
	return take_pasted_event(text, line, &columns, entry, error);
}

/* What follows a timestamp. It is no event's if `entry` is NULL. */
struct naming {
	const struct text_type *entry;
	size_t payload_at;
};

static OUT_OF_LINE struct naming learn_type(struct text_source *text, struct span line,
					    struct span heading)
{
	struct columns columns;

	if (!columns_read_name(line, text->column_cache.colon_at, &columns))
		return (struct naming){ 0 };

	const struct text_type *entry = find_type(text, &columns);

	if (entry && known_can_hold(heading) &&
	    heading.text + heading.length == columns.name.text + columns.name.length + 1)
		known_add(text->known->headings, heading)->entry = entry;
	return (struct naming){ entry, columns.parts.payload_at };
}

/* The same as reading the name and finding its type, but a heading is only read the first time. */
static inline struct naming recall_type(struct text_source *text, struct span line)
{
	struct scan scan = { line.text + text->column_cache.colon_at + 1, line.text + line.length };

	scan_char(&scan, ' ');
	if (unlikely(is_blank(*scan.at)))
		scan_blanks(&scan);

	uint64_t spaces = bytes_matching(scan.at, ' ') | bytes_matching(scan.at + 16, ' ') << 16;

	if (unlikely(!spaces))
		spaces = (uint64_t)bytes_matching(scan.at + 32, ' ') << 32 | UINT64_C(1) << 62;

	struct span heading = { scan.at, (size_t)__builtin_ctzll(spaces) };

	if (unlikely(heading.length >= scan_rest(&scan).length))
		return learn_type(text, line, span_of(""));

	const struct known_text *known = known_find(text->known->headings, heading);

	if (unlikely(!known))
		return learn_type(text, line, heading);
	scan.at += min_u64(heading.length + (size_t)__builtin_ctzll(~(spaces >> heading.length)),
			   scan_rest(&scan).length);
	scan_blanks(&scan);

	size_t payload_at = (size_t)(scan.at - line.text);

	return (struct naming){ payload_at <= UINT16_MAX ? known->entry : NULL, payload_at };
}

/* Then this line was not wrapped: the next has its columns in the same place. */
static inline bool next_is_alike(const struct text_source *text)
{
	struct span ahead = lines_ahead(&text->lines);
	const struct column_cache *cache = &text->column_cache;

	return ahead.length > cache->colon_at && ahead.text[cache->cpu_at] == '[' &&
	       ahead.text[cache->colon_at] == ':';
}

/* Text as a tool wrote it is taken where it lies. Any other goes through paste.c. */
static inline int take_line(struct text_source *text, struct error *error)
{
	struct columns columns;
	struct naming naming;
	struct span line;

	if (unlikely(text->paste.is_mended || !text->column_cache.cpu_at ||
		     paste_is_busy(&text->paste) || text->later_header_line))
		return take_pasted(text, error);

	int got = lines_next(&text->lines, &line, error);

	if (unlikely(got <= 0))
		return got ? -1 : take_end(text, error);
	if (likely(next_is_alike(text) &&
		   columns_parse_as_before(&text->column_cache, line, &columns) &&
		   line.text[line.length - 1] != '.' && /* it may end with "..." */
		   (naming = recall_type(text, line)).entry)) {
		columns.parts.payload_at = (uint16_t)naming.payload_at;
		take_event(text, line, true, &columns, naming.entry);
		return 0;
	}
	lines_put_back(&text->lines, line);
	return take_pasted(text, error);
}

static enum source_status text_next(struct source *source, struct error *error)
{
	struct text_source *text = container_of(source, struct text_source, source);

	for (;;) {
		if (unlikely(text_gaps_pending(&text->gaps))) {
			source->gap = text_gaps_take(&text->gaps);
			return SOURCE_GAP;
		}
		if (text->event_waits) {
			text->event_waits = false;
			return SOURCE_EVENT;
		}
		if (text->ended)
			return SOURCE_END;
		source_has_read(source, text->lines.bytes_read);
		if (take_line(text, error))
			return SOURCE_FAILED;
	}
}

static void text_tally_in(struct source *source, struct trace *tally)
{
	struct text_source *text = container_of(source, struct text_source, source);

	text->tally = text->paste.untimed.trace = text->gaps.trace = tally;
}

static void text_rest(struct source *source)
{
	struct text_source *text = container_of(source, struct text_source, source);

	lines_close(&text->lines);
	repeats_free(&text->repeats);
	paste_free(&text->paste);
	text_gaps_free(&text->gaps);
	free(text->known);
}

static void text_close(struct source *source)
{
	struct text_source *text = container_of(source, struct text_source, source);

	if (!source->reopener.open)
		text_rest(source);
	map_free(&text->types, free_type);
	trace_release(&source->trace);
	free(text);
}

struct source *text_open_lines(struct lines *lines, struct selector selector, struct error *error)
{
	const struct input *input = &lines->input;

	if (input_looks_binary(input)) {
		error_set(error, "%s: not a trace: it is binary, but no trace.dat or perf.data",
			  input->name);
		lines_close(lines);
		return NULL;
	}

	struct text_source *text = xcalloc(1, sizeof(*text));

	text->source.next = text_next;
	text->source.rest = text_rest;
	text->source.close = text_close;
	text->source.tally_in = input->is_file ? text_tally_in : NULL;
	text->source.next_event = &text->source.event;
	text->source.gives_text = true;
	text->source.trace =
		(struct trace){ .name = input->name, .format = "text", .unaccounted = true };
	text->source.bytes_total = input->size;
	text->selector = selector;
	text->lines = *lines;
	text->source.trace.skipped_lines = lines->number;
	text->source.trace.first_skipped_line = lines->number > 0;
	text->paste.mail.lines = &text->lines;
	text->known = xcalloc(1, sizeof(*text->known));
	text_tally_in(&text->source, &text->source.trace);
	return &text->source;
}

struct source *text_open(struct input *input, struct selector selector, struct error *error)
{
	return text_open_lines(&(struct lines){ .input = *input }, selector, error);
}
