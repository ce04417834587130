#include "trace/recognise.h"

#include <sys/stat.h>

#include "base/scan.h"

enum { OUTPUT_START_SIZE = 512 };

static bool is_any_name(struct span name)
{
	return name.length;
}

void advise_any_name(struct trace *trace)
{
	trace->is_known_event = is_any_name;
}

static bool select_all(void *context, struct event_type *type)
{
	(void)context;
	(void)type;
	return true;
}

/* Takes the input over. */
static bool holds_events(struct input *input, trace_adviser *advise, bool at_start)
{
	struct error error;

	if (dat_recognises(input) || perf_recognises(input)) {
		input_close(input);
		return true;
	}

	struct source *text = text_open(input, (struct selector){ select_all, NULL }, &error);

	if (!text)
		return false;
	if (advise)
		advise(&text->trace);
	while (text->next(text, &error) == SOURCE_GAP)
		;

	bool has_events = text->trace.events && !(at_start && text->trace.first_skipped_line == 1);

	text->close(text);
	return has_events;
}

/* What we wrote may quote events, and would pass for a paste. */
static bool is_our_output(struct input *input)
{
	static const struct {
		const char *start, *mark;
	} outputs[] = {
		{ "<!DOCTYPE html>\n", "<title>rdmatrace report</title>" },
		{ "{\"displayTimeUnit\":", "\"traceEvents\":[" },
		{ "{\n  \"schema\": ", "\"input\": {" },
		{ "# HELP rdmatrace_", "# TYPE rdmatrace_" },
	};
	char bytes[OUTPUT_START_SIZE];
	struct error error;
	size_t length = 0;
	ssize_t got;

	while (length < sizeof(bytes) &&
	       (got = input_read(input, bytes + length, sizeof(bytes) - length, &error)) > 0)
		length += (size_t)got;
	for (size_t i = 0; i < ARRAY_SIZE(outputs); i++) {
		struct scan scan = scan_of((struct span){ bytes, length });

		if (scan_text(&scan, outputs[i].start) && scan_past(&scan, outputs[i].mark))
			return true;
	}
	return false;
}

/* 0 if it is open, 1 if it is our own output, or -1. */
static int open_unless_ours(struct input *input, const char *path, struct error *error)
{
	if (input_open(input, path, error))
		return -1;

	bool is_ours = is_our_output(input);

	input_close(input);
	return is_ours ? 1 : input_open(input, path, error);
}

enum holding recognise_file(const char *path, trace_adviser *advise, struct error *error)
{
	struct input input;
	struct stat status;

	/* The files of tracefs look regular, have size 0, and may block. */
	if (stat(path, &status) || !S_ISREG(status.st_mode) || !status.st_size)
		return HOLDS_OTHER;

	int opened = open_unless_ours(&input, path, error);

	if (opened < 0)
		return HOLDS_UNKNOWN;
	return !opened && holds_events(&input, advise, false) ? HOLDS_RECORDING : HOLDS_OTHER;
}

bool recognise_start(const char *path)
{
	struct input input;
	struct error error;

	return !input_open(&input, path, &error) && holds_events(&input, NULL, true);
}

bool recognise_log(const char *path, const struct log_grammar *grammar)
{
	struct input input;
	struct error error;

	if (open_unless_ours(&input, path, &error))
		return false;

	struct source *source = source_from_input(&input, selector_of_none, grammar, &error);
	bool is_log = source && source->trace.is_log;

	if (source)
		source->close(source);
	return is_log;
}

bool recognise_part(int fd, uint64_t offset, trace_adviser *advise)
{
	struct input input;
	struct error error;

	return !input_open_part(&input, fd, offset, &error) && holds_events(&input, advise, false);
}
