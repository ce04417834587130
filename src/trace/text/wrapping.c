#include "trace/text/wrapping.h"

#include "base/scan.h"
#include "trace/text/prose.h"
#include "trace/text/remarks.h"
#include "trace/text/scrub.h"

enum { LONGEST_TASK = 16 };

bool wrapping_starts_event(struct buf *line, struct columns *columns)
{
	struct column_cache none = { 0 };

	memcpy(buf_reserve(line, 2), " ?", 2);
	return line->length && *line->data != '#' &&
	       columns_parse(&none, (struct span){ line->data, line->length + 2 }, columns);
}

/* What is known of the events that go on in the next line. */
struct breaks {
	size_t count;
	size_t width;	   /* that they all have, or SIZE_MAX */
	size_t payload_at; /* likewise */
	size_t quote;	   /* that was put in front afterwards */
	bool one_is_in_payload;
};

static void add_break(struct breaks *breaks, size_t width, const struct columns *columns,
		      bool in_payload)
{
	size_t payload_at = columns->parts.payload_at;

	breaks->width = breaks->count && breaks->width != width ? SIZE_MAX : width;
	breaks->payload_at =
		breaks->count && breaks->payload_at != payload_at ? SIZE_MAX : payload_at;
	breaks->one_is_in_payload |= in_payload;
	breaks->count++;
}

/*
 * A terminal breaks every long line at one column. Mail breaks between words, and so at one column
 * only if the lines are alike.
 */
static bool are_folds(const struct breaks *breaks, size_t widest)
{
	size_t columns = widest - breaks->quote;

	return breaks->width == widest && widest <= WIDEST_WRAP && breaks->one_is_in_payload &&
	       (columns == 80 || columns == 120 || columns == 132 ||
		(breaks->count > 2 && breaks->payload_at == SIZE_MAX));
}

/* Whether the end of another event stands where the task's name should. */
static bool follows_payload(struct span line, struct columns columns)
{
	columns_task(line, &columns);
	return columns.parts.task_length > LONGEST_TASK &&
	       memchr(line.text + columns.parts.task_at, ' ', columns.parts.task_length);
}

static bool next_line(struct scan *scan, struct buf *line, size_t *width, size_t *quote)
{
	struct span raw = { scan->at, 0 };

	if (!scan_past(scan, "\n"))
		return false;
	raw.length = (size_t)(scan->at - raw.text) - 1;
	raw.length -= raw.length && raw.text[raw.length - 1] == '\r';
	*width = raw.length;
	*quote = scrub_quote_length(raw);
	raw = (struct span){ raw.text + *quote, raw.length - *quote };

	struct span time;
	size_t prefix = scrub_log_prefix_length(raw, &time);

	line->length = 0;
	buf_add(line, raw.text + prefix, raw.length - prefix);
	return true;
}

struct wrapping_style wrapping_survey(struct span ahead)
{
	struct scan scan = scan_of(ahead);
	size_t events = 0, in_mid_line = 0, spaced = 0, widest = 0, event_width = 0;
	size_t nameless = 0, width, quote;
	struct columns columns = { 0 }, event_columns = { 0 };
	struct breaks breaks = { 0 };
	struct buf line = { 0 };
	bool in_payload = false;

	while (events < 200 && next_line(&scan, &line, &width, &quote)) {
		struct span text = buf_span(&line);

		if (!text.length) {
			spaced += event_width > 0;
			continue;
		}

		bool is_event = wrapping_starts_event(&line, &columns);

		text = buf_span(&line);
		if (event_width && !is_event && !prose_marks_a_cut(text) &&
		    prose_start(text) == text.length && remark_parse(text).kind == REMARK_UNKNOWN) {
			add_break(&breaks, event_width, &event_columns, in_payload);
			breaks.quote = quote;
			widest = max_u64(widest, width);
		}
		if (is_event)
			widest = max_u64(widest, width);
		events += is_event;
		nameless += is_event && !columns.name.length;
		if (is_event || (columns_parse_front(text, &columns) && columns.cpu >= 0))
			in_mid_line += follows_payload(text, columns);
		event_width = is_event ? width : 0;
		event_columns = columns;
		in_payload = text.text[text.length - 1] != ':';
	}
	buf_free(&line);
	return (struct wrapping_style){
		.is_wrapped = breaks.count > 2 && breaks.count * 4 > events,
		.is_refilled = in_mid_line > 1 && in_mid_line * 8 > events &&
			       (breaks.count + nameless) * 4 > events && widest <= WIDEST_WRAP,
		.is_double_spaced = events > 1 && spaced * 20 >= events * 19,
		.fold_width = are_folds(&breaks, widest) ? widest : 0,
	};
}
