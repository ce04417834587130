#include "trace/text/untimed.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/scan.h"
#include "trace/text/columns.h"
#include "trace/text/prose.h"

enum { LATEST_NAME = 200 };

/* The next "some_name:" that stands as a word. Tracepoints are named so, and little prose is. */
static bool next_name(struct scan *scan, struct span *name)
{
	for (scan_blanks(scan); !scan_done(scan); scan_blanks(scan)) {
		*name = scan_word(scan);
		if (name->length && *name->text >= 'a' && memchr(name->text, '_', name->length) &&
		    scan_char(scan, ':') && (scan_done(scan) || is_blank(*scan->at)))
			return true;
		scan_to_blank(scan);
	}
	return false;
}

static bool is_known(const struct untimed *untimed, struct span name)
{
	return untimed->trace->is_known_event && untimed->trace->is_known_event(name);
}

/* With no columns, "rdma_rxe: loaded" in a log has the shape of an event too. */
static bool is_bare_event(const struct untimed *untimed, struct span name, struct span payload)
{
	if (prose_start(payload) < payload.length && !memchr(payload.text, '=', payload.length))
		return false;
	if (is_known(untimed, name))
		return true;
	return *untimed->family && (memchr(payload.text, '=', payload.length) ||
				    memmem(payload.text, min_u64(payload.length, 2), " [", 2) ||
				    !strncmp(name.text, untimed->family, strlen(untimed->family)));
}

static void note_family(struct untimed *untimed, struct span name)
{
	const char *end = memchr(name.text, '_', name.length);

	snprintf(untimed->family, sizeof(untimed->family), "%.*s", (int)(end - name.text) + 1,
		 name.text);
}

bool untimed_find(struct untimed *untimed, struct span line, size_t *name_at)
{
	struct scan scan = { line.text, line.text + min_u64(line.length, LATEST_NAME) };
	struct columns columns;
	struct span name;

	if (!next_name(&scan, &name))
		return false;
	*name_at = (size_t)(name.text - line.text);

	struct scan front = { line.text, name.text };

	scan_blanks(&front);
	if (!scan_done(&front))
		return columns_parse_front(scan_rest(&front), &columns) &&
		       (columns.cpu >= 0 ||
			prose_start(scan_rest(&scan)) == scan_rest(&scan).length);
	if (!is_bare_event(untimed, name, scan_rest(&scan)))
		return false;
	note_family(untimed, name);
	return true;
}

void untimed_supply(struct untimed *untimed, struct buf *line, size_t name_at, const char *log_time)
{
	struct buf timed = { 0 };
	uint64_t time = ++untimed->last_time;

	buf_add(&timed, line->data, name_at);
	if (*log_time)
		buf_addf(&timed, "%s: ", log_time);
	else
		buf_addf(&timed, "%" PRIu64 ".%09" PRIu64 ": ", time / NS_PER_S, time % NS_PER_S);
	buf_add(&timed, line->data + name_at, line->length - name_at);
	buf_free(line);
	*line = timed;
	untimed->trace->is_untimed |= !*log_time;
}

size_t untimed_second(const struct untimed *untimed, struct span line, size_t payload_at)
{
	struct scan scan = { line.text + payload_at, line.text + line.length };
	struct span name;

	while (next_name(&scan, &name)) {
		size_t name_at = (size_t)(name.text - line.text);
		size_t from = max_u64(payload_at, elapsed(LATEST_NAME / 2, name_at));
		struct columns columns;

		if (columns_parse_front((struct span){ line.text + from, name_at - from },
					&columns)) {
			size_t task_end = from + columns.parts.task_at + columns.parts.task_length;

			return word_start(line.text, from, task_end);
		}
		if (*untimed->family &&
		    (is_known(untimed, name) ||
		     !strncmp(name.text, untimed->family, strlen(untimed->family))))
			return name_at;
	}
	return line.length;
}
