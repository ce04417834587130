#include "trace/log/survey.h"

#include "base/scan.h"
#include "trace/log/piece.h"
#include "trace/text/columns.h"
#include "trace/text/remarks.h"
#include "trace/text/scrub.h"
#include "trace/text/untimed.h"

/* A mail may quote dmesg above its events, so a log's line settles nothing until this far on. */
enum { LOOK_AHEAD = 1 << 20 };

struct survey {
	const struct log_grammar *grammar;
	struct untimed untimed;
	struct buf scratch;
	size_t seen;	   /* bytes of what lies ahead */
	uint64_t newlines; /* among them */
	uint64_t overlong_line;
	size_t decide_at;
	bool has_log_line;
};

/* Stricter than the trace reader, to which "epoch 3 [5] 100: loss: 2" is an event too. */
static bool has_event_columns(const struct log_grammar *grammar, struct span line)
{
	struct columns columns;

	if (!columns_parse(&(struct column_cache){ 0 }, line, &columns))
		return false;
	if (columns.name.length && grammar->is_trace_event(columns.name))
		return true;

	struct scan cpu = { line.text + columns.task_end, line.text + line.length };
	bool has_cpu = columns.cpu >= 0 && (columns.parts.flags_length ||
					    (scan_char(&cpu, '[') && scan_word(&cpu).length >= 3));

	/* Unlike the "INFO:root:" of Python's logging. */
	bool has_system = columns.system.length && *columns.system.text >= 'a';

	return (has_cpu || has_system) && columns_task(line, &columns) >= 0;
}

static bool is_of_trace(struct survey *survey, struct span line)
{
	struct scan scan = scan_of(line);
	struct span time;
	size_t name_at;

	if (!memchr(line.text, ':', line.length))
		return false;
	scan.at += scrub_quote_length(line);
	scan.at += scrub_log_prefix_length(scan_rest(&scan), &time);
	line = scan_rest(&scan);
	if (scan_char(&scan, '#'))
		return scan_text(&scan, " tracer: ") ||
		       remark_parse(line).kind == REMARK_ENTRY_COUNT;
	if (has_event_columns(survey->grammar, line))
		return true;
	if (!untimed_find(&survey->untimed, line, &name_at))
		return false;
	scan.at = line.text + name_at;
	return survey->grammar->is_trace_event(scan_word(&scan));
}

static void look_at(struct survey *survey, const struct lines *lines, const struct piece *piece)
{
	struct log_match match;

	if (piece->is_too_long && !survey->overlong_line)
		survey->overlong_line = lines->number + survey->newlines + 1;
	survey->newlines += piece->ends_line;
	if (survey->has_log_line ||
	    !survey->grammar->find(piece->text, piece->unterminated, &match) || !match.is_telling)
		return;
	survey->has_log_line = true;
	survey->decide_at = survey->seen + LOOK_AHEAD;
}

static enum survey_result walk(struct survey *survey, struct lines *lines, struct error *error)
{
	struct piece piece;
	int got;

	while ((got = piece_read(lines, &survey->seen, &survey->scratch, &piece, error)) > 0) {
		if (is_of_trace(survey, piece.text))
			return SURVEY_NO_LOG;
		look_at(survey, lines, &piece);
		if (survey->seen < survey->decide_at)
			continue;
		if (survey->has_log_line || input_looks_binary(&lines->input))
			break;
		lines_pass_over(lines, survey->seen, survey->newlines);
		survey->seen = survey->newlines = 0;
	}
	return got < 0 ? SURVEY_FAILED : survey->has_log_line ? SURVEY_LOG : SURVEY_NO_LOG;
}

enum survey_result survey_text(struct lines *lines, const struct log_grammar *grammar,
			       struct error *error)
{
	struct trace trace = { .is_known_event = grammar->is_trace_event };
	struct survey survey = { .grammar = grammar,
				 .untimed.trace = &trace,
				 .decide_at = LOOK_AHEAD };

	/* A program holds the very words that it would print. */
	if (!memcmp(lines->input.head, "\177ELF", 4))
		return SURVEY_NO_LOG;

	enum survey_result result = walk(&survey, lines, error);

	buf_free(&survey.scratch);
	if (result != SURVEY_NO_LOG || !survey.overlong_line || input_looks_binary(&lines->input))
		return result;
	lines_refuse_long(lines, survey.overlong_line, error);
	return SURVEY_FAILED;
}
