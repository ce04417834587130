#include "trace/text/unflatten.h"

#include "base/scan.h"
#include "trace/text/columns.h"
#include "trace/text/prose.h"

enum { COLUMNS_WIDTH = 72, TASK_WIDTH = 16, LONGEST_TASK_COLUMN = 48 };

struct event_start {
	size_t task_at, payload_at;
};

/* The last word, and any that belong with it: a name may hold a space, so its padding must tell. */
static size_t start_of_task(const char *text, size_t from, size_t end)
{
	size_t at = word_start(text, from, end);

	for (size_t back = at; back > from + 1 && end - back <= TASK_WIDTH &&
			       (is_word(text[back - 1]) || text[back - 1] == ' ');
	     back--)
		if (text[back - 1] == ' ' && text[back - 2] == ' ')
			return back;
	return at;
}

/* The next "18.158395: name:" from `from` on, with the columns before it. */
static bool find_event(struct span line, size_t from, struct event_start *found)
{
	for (size_t colon = from + 8; colon + 2 < line.length; colon++) {
		if (line.text[colon] != ':' || line.text[colon + 1] != ' ' ||
		    !(is_digit(line.text[colon - 1]) || line.text[colon - 2] == 's'))
			continue;

		size_t start = max_u64(from, elapsed(COLUMNS_WIDTH, colon));
		struct span window = { line.text + start, line.length - start };
		struct columns columns;

		if (!columns_parse_at(window, colon - start, &columns) || !columns.name.length)
			continue;
		if (columns.cpu < 0 && !memchr(columns.name.text, '_', columns.name.length))
			continue;

		bool has_task =
			columns_task(window, &columns) >= 0 &&
			(columns.cpu >= 0 ||
			 window.text[columns.parts.task_at + columns.parts.task_length] == '-');
		size_t task_end = start + columns.parts.task_at + columns.parts.task_length;

		found->task_at = has_task ? start_of_task(line.text, from, task_end)
					  : start + columns.task_end;
		found->payload_at = start + columns.parts.payload_at;
		return true;
	}
	return false;
}

/* Where the first sign of a gap starts in that stretch, or its end. */
static size_t find_marker(struct span line, size_t from, size_t to)
{
	static const char *const markers[] = { " CPU:", " ##### CPU " };

	for (size_t i = 0; i < ARRAY_SIZE(markers); i++) {
		const char *found =
			memmem(line.text + from, to - from, markers[i], strlen(markers[i]));

		if (found && (i || memmem(found, (size_t)(line.text + to - found), "EVENTS", 6)))
			to = (size_t)(found - line.text);
	}
	return to;
}

static size_t find_prose(struct span line, size_t from, size_t to)
{
	return from + prose_start((struct span){ line.text + from, elapsed(from, to) });
}

/* A whole line may hold any words, but an ellipsis at its end stands for something left out. */
static size_t find_last_ellipsis(struct span line, size_t from)
{
	size_t at = word_start(line.text, from, line.length);

	return prose_marks_a_cut((struct span){ line.text + at, line.length - at })
		       ? find_prose(line, at, line.length)
		       : line.length;
}

size_t unflatten_first(struct span line, bool follows_a_piece)
{
	struct event_start first, second;
	struct scan lead = scan_of(line);

	if (!find_event(line, 0, &first))
		return line.length;
	scan_blanks(&lead);

	/* A header, prose or a marker stands before the first event. */
	size_t lead_length = elapsed((size_t)(lead.at - line.text), first.task_at);

	if (lead_length > LONGEST_TASK_COLUMN ||
	    (lead_length &&
	     (*lead.at == '#' || scan_text(&lead, "CPU:") || scan_text(&lead, "...") ||
	      scan_text(&lead, "cpus=") || find_prose(line, 0, first.task_at) < first.task_at)))
		return find_marker(line, first.task_at - lead_length + 1, first.task_at);
	if (!find_event(line, first.payload_at, &second)) {
		if (!follows_a_piece)
			return find_last_ellipsis(line, first.payload_at);
		second.task_at = line.length;
	}
	return find_marker(line, first.payload_at - 1,
			   find_prose(line, first.payload_at, second.task_at));
}
