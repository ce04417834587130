/* A program's output or dmesg: each line that the grammar knows is an event. */
#include "base/map.h"
#include "base/scan.h"
#include "trace/format.h"
#include "trace/log/piece.h"
#include "trace/log/prefix.h"
#include "trace/log/survey.h"
#include "trace/source.h"

struct log_type {
	struct event_type *type;
	bool selected;
};

struct log_source {
	struct source source;
	struct selector selector;
	const struct log_grammar *grammar;
	struct lines lines;
	struct buf scratch;
	struct piece piece; /* what is left of it */
	uint64_t line;
	struct map types;     /* by the address of their name */
	bool has_no_newlines; /* so its lines are counted by their carriage returns */
	bool is_inside_line, ended;
};

static const struct log_type *find_type(struct log_source *log, const char *name)
{
	struct log_type *entry = map_get(&log->types, (uintptr_t)name, 0);

	if (entry)
		return entry;
	entry = xmalloc(sizeof(*entry));
	entry->type = xmalloc(sizeof(*entry->type));
	*entry->type = (struct event_type){ .trace = &log->source.trace,
					    .system = xstrdup(LOG_SYSTEM),
					    .name = xstrdup(name),
					    .is_text = true };
	entry->selected = log->selector.select(log->selector.context, entry->type);
	map_put(&log->types, (uintptr_t)name, 0, entry);
	return entry;
}

static void free_type(void *entry)
{
	event_type_free(((struct log_type *)entry)->type);
	free(entry);
}

/* Whether it gave an event that is wanted. */
static bool take_event(struct log_source *log)
{
	struct trace *trace = &log->source.trace;
	struct piece *piece = &log->piece;
	struct log_match match;

	if (!log->grammar->find(piece->text, piece->unterminated, &match)) {
		piece->text.length = 0;
		return false;
	}

	const struct log_type *entry = find_type(log, match.name);
	struct span front = { piece->text.text, min_u64(match.at, LOG_LONGEST_PART) };
	size_t rest = min_u64(match.end - match.at, LOG_LONGEST_PART);

	front.text += match.at - front.length;

	uint64_t time = log_prefix_parse(front).time;

	trace->events++;
	if (time && (!trace->first_time || time < trace->first_time))
		trace->first_time = time;
	trace->last_time = max_u64(trace->last_time, time);
	log->source.event = (struct event){
		.time = time,
		.type = entry->type,
		.data = (const uint8_t *)front.text,
		.size = (uint32_t)(front.length + rest),
		.pid = -1,
		.line = (uint32_t)min_u64(log->line, UINT32_MAX),
		.parts = { .payload_at = (uint16_t)front.length,
			   .unterminated = piece->unterminated },
	};
	piece->text.text += match.end;
	piece->text.length -= match.end;
	return entry->selected;
}

static void take_end(struct log_source *log)
{
	struct trace *trace = &log->source.trace;

	log->ended = true;
	trace->skipped_lines = elapsed(trace->events, log->lines.number + log->is_inside_line);
	if (*log->lines.input.damage)
		trace_damaged(trace, "%s", log->lines.input.damage);
}

static int take_piece(struct log_source *log, struct error *error)
{
	size_t length = 0;
	int got = piece_read(&log->lines, &length, &log->scratch, &log->piece, error);

	if (!got)
		take_end(log);
	if (got <= 0)
		return got;

	bool ends_line = log->piece.ends_line || (log->has_no_newlines && !log->piece.unterminated);

	log->line = log->lines.number + 1;
	log->is_inside_line = !ends_line;
	lines_pass_over(&log->lines, length, ends_line);
	source_has_read(&log->source, log->lines.bytes_read);
	return 0;
}

static enum source_status log_next(struct source *source, struct error *error)
{
	struct log_source *log = container_of(source, struct log_source, source);

	while (!log->ended) {
		if (log->piece.text.length && take_event(log))
			return SOURCE_EVENT;
		if (!log->piece.text.length && take_piece(log, error))
			return SOURCE_FAILED;
	}
	return SOURCE_END;
}

static void log_rest(struct source *source)
{
	struct log_source *log = container_of(source, struct log_source, source);

	lines_close(&log->lines);
	buf_free(&log->scratch);
}

static void log_close(struct source *source)
{
	struct log_source *log = container_of(source, struct log_source, source);

	if (!source->reopener.open)
		log_rest(source);
	map_free(&log->types, free_type);
	trace_release(&source->trace);
	free(log);
}

struct source *log_or_text_open(struct input *input, struct selector selector,
				const struct log_grammar *grammar, struct error *error)
{
	struct lines lines = { .input = *input };
	enum survey_result result = survey_text(&lines, grammar, error);

	if (result == SURVEY_NO_LOG)
		return text_open_lines(&lines, selector, error);
	if (result == SURVEY_FAILED) {
		lines_close(&lines);
		return NULL;
	}

	struct log_source *log = xcalloc(1, sizeof(*log));

	log->source.next = log_next;
	log->source.rest = log_rest;
	log->source.close = log_close;
	log->source.trace = (struct trace){ .name = input->name, .format = "log", .is_log = true };
	log->source.bytes_total = input->size;
	log->selector = selector;
	log->grammar = grammar;
	log->lines = lines;
	log->has_no_newlines = !lines.number &&
			       !memchr(lines_ahead(&lines).text, '\n', lines_ahead(&lines).length);
	return &log->source;
}
