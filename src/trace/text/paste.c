#include "trace/text/paste.h"

#include <inttypes.h>

#include "base/scan.h"
#include "trace/text/remarks.h"
#include "trace/text/scrub.h"
#include "trace/text/unflatten.h"

/* Mail programs wrap at 60 to 132 columns, and some balance their lines a little short of that. */
enum { NARROWEST_WRAP = 40, WIDEST_WRAP = 200, WRAP_SLACK = 20, MAX_JOINED = 1 << 16 };

static void drop_front(struct buf *buf, size_t length)
{
	if (length)
		memmove(buf->data, buf->data + length, buf->length -= length);
}

static bool ends_with(const struct buf *text, char c)
{
	return text->length && text->data[text->length - 1] == c;
}

/* A line may have been wrapped straight after its timestamp, so try it with more to come. */
static bool starts_event(struct buf *text, struct columns *columns)
{
	struct column_cache none = { 0 };

	memcpy(buf_reserve(text, 2), " ?", 2);
	return text->length && *text->data != '#' &&
	       columns_parse(&none, (struct span){ text->data, text->length + 2 }, columns);
}

static bool marks_a_cut(struct span line)
{
	static const char *const cuts[] = { "...",  "[..]",  "\xe2\x80\xa6", "snip", "skip", "omit",
					    " cut", "lines", "```",	     "--",   "~~~" };

	for (size_t i = 0; i < ARRAY_SIZE(cuts); i++)
		if (memmem(line.text, line.length, cuts[i], strlen(cuts[i])))
			return true;
	return false;
}

/* What is known of the events that go on in the next line. */
struct breaks {
	size_t count;
	size_t width;	   /* that they all have, or SIZE_MAX */
	size_t payload_at; /* likewise */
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
	return breaks->width == widest && widest <= WIDEST_WRAP && breaks->one_is_in_payload &&
	       (widest == 80 || widest == 120 || widest == 132 ||
		(breaks->count > 2 && breaks->payload_at == SIZE_MAX));
}

/* Looks through what has been read ahead, to tell how the text was wrapped. */
static void survey(struct paste *paste)
{
	struct scan scan = scan_of(buf_span(&paste->lines->block));
	size_t events = 0, widest = 0, event_width = 0;
	struct columns columns = { 0 }, event_columns = { 0 };
	struct breaks breaks = { 0 };
	struct buf line = { 0 };
	bool in_payload = false;

	for (const char *start = scan.at; events < 200 && scan_past(&scan, "\n"); start = scan.at) {
		struct span raw = { start, (size_t)(scan.at - start) - 1 };

		raw.length -= raw.length && raw.text[raw.length - 1] == '\r';

		size_t quote = scrub_quote_length(raw);

		line.length = 0;
		buf_add(&line, raw.text + quote, raw.length - quote);

		bool is_event = starts_event(&line, &columns);
		bool goes_on = event_width && !is_event && !marks_a_cut(buf_span(&line)) &&
			       remark_parse(buf_span(&line)).kind == REMARK_UNKNOWN;

		if (goes_on)
			add_break(&breaks, event_width, &event_columns, in_payload);
		if (is_event || goes_on)
			widest = max_u64(widest, raw.length);
		events += is_event;
		event_width = is_event ? raw.length : 0;
		event_columns = columns;
		in_payload = !ends_with(&line, ':');
	}
	buf_free(&line);
	paste->is_surveyed = true;
	paste->is_wrapped = breaks.count > 2 && breaks.count * 4 > events;
	if (!paste->is_quoted_printable && are_folds(&breaks, widest))
		paste->fold_width = widest;
}

/* Joins soft line breaks, which may split a number, and undoes the escapes. */
static int undo_quoted_printable(struct paste *paste, struct pasted_line *line, struct error *error)
{
	enum quoted_printable look = scrub_looks_quoted_printable(buf_span(&line->text));
	size_t quote = scrub_quote_length(buf_span(&line->text));
	bool is_full = line->text.length - quote >= 70 && line->text.length - quote <= 77;
	struct span more;
	int got = 1;

	if (look == QP_NOT || !(paste->is_quoted_printable |=
				look == QP_SURELY || (is_full && ends_with(&line->text, '='))))
		return 0;
	while (ends_with(&line->text, '=') && line->text.length < LINES_MAX_LENGTH &&
	       (got = lines_next(paste->lines, &more, error)) > 0) {
		size_t repeated =
			quote && more.length >= quote && !memcmp(more.text, line->text.data, quote)
				? quote
				: 0;

		line->text.length--;
		buf_add(&line->text, more.text + repeated, more.length - repeated);
	}
	line->unterminated = paste->lines->unterminated || !got;
	scrub_quoted_printable(&line->text);
	return got < 0 ? -1 : 0;
}

/* Where the event's name starts in a line with no timestamp; or false, if it may be prose. */
static bool find_untimed_event(const struct paste *paste, struct span line, size_t *name_at)
{
	struct scan scan = { line.text, line.text + min_u64(line.length, 200) };
	bool follows_cpu = false;

	for (unsigned words = 0; scan_blanks(&scan), !scan_done(&scan) && words < 8; words++) {
		struct scan word = scan;
		struct span name = scan_word(&word);
		uint64_t number;

		*name_at = (size_t)(scan.at - line.text);
		if (name.length && scan_char(&word, ':') &&
		    (scan_done(&word) || is_blank(*word.at)) && !is_digit(*name.text)) {
			bool has_columns =
				follows_cpu || (words == 1 && memchr(line.text, '-', *name_at));

			if (follows_cpu ||
			    (paste->trace->is_known_event && paste->trace->is_known_event(name) &&
			     (!words || has_columns)))
				return true;
			return !words && paste->trace->is_untimed &&
			       memchr(name.text, '_', name.length);
		}
		word = scan;
		follows_cpu |= scan_char(&word, '[') && scan_decimal(&word, &number) &&
			       scan_char(&word, ']') && word.at - scan.at >= 5;
		while (!scan_done(&scan) && !is_blank(*scan.at))
			scan.at++;
	}
	return false;
}

/* The log's own time if it has one, or else a nanosecond after the event before. */
static void supply_time(struct paste *paste, struct buf *text, size_t at, const char *log_time)
{
	struct buf timed = { 0 };
	uint64_t time = paste->last_time + 1;

	buf_add(&timed, text->data, at);
	if (*log_time)
		buf_addf(&timed, "%s: ", log_time);
	else
		buf_addf(&timed, "%" PRIu64 ".%09" PRIu64 ": ", time / NS_PER_S, time % NS_PER_S);
	buf_add(&timed, text->data + at, text->length - at);
	buf_free(text);
	*text = timed;
	paste->trace->is_untimed |= !*log_time;
}

static void strip_prefixes(struct paste *paste, struct pasted_line *line)
{
	struct buf *text = &line->text;
	struct columns columns;
	char log_time[48] = "";
	struct span time;
	size_t name_at;

	drop_front(text, scrub_quote_length(buf_span(text)));

	size_t prefix = scrub_log_prefix_length(buf_span(text), &time);

	memcpy(log_time, time.text, time.length);
	drop_front(text, prefix);
	line->is_event = starts_event(text, &columns);
	line->may_be_name = paste->awaits_name;
	if (!line->is_event && !paste->awaits_name && !(text->length && *text->data == '#') &&
	    find_untimed_event(paste, buf_span(text), &name_at)) {
		supply_time(paste, text, name_at, log_time);
		line->is_event = starts_event(text, &columns);
	}
	paste->awaits_name = line->is_event && !columns.name.length && ends_with(text, ':');
	if (line->is_event) {
		paste->last_time = columns.time;
		paste->widest = max_u64(paste->widest, line->width);
	}
}

static int read_line(struct paste *paste, struct pasted_line *line, struct error *error)
{
	struct span raw;
	int got = lines_next(paste->lines, &raw, error);

	if (got <= 0)
		return got;
	line->text.length = 0;
	buf_add(&line->text, raw.text, raw.length);
	line->number = paste->lines->number;
	line->unterminated = paste->lines->unterminated;

	size_t raw_length = raw.length;

	if (!paste->fold_width && undo_quoted_printable(paste, line, error))
		return -1;
	scrub_characters(&line->text);
	line->unterminated &= !ends_with(&line->text, ' ');
	line->width = line->text.length;
	strip_prefixes(paste, line);
	if (line->is_event && !paste->is_surveyed)
		survey(paste);
	paste->is_mended |= line->text.length != raw_length || line->number != paste->lines->number;
	return 1;
}

/*
 * Prose is mostly plain words, and a payload has digits or signs in most. Joining prose to an event
 * would hide a gap, so a doubtful line is prose unless others were wrapped before it.
 */
static bool is_prose(const struct paste *paste, struct span line)
{
	struct scan scan = scan_of(line);
	unsigned plain = 0, technical = 0;

	scan_blanks(&scan);

	bool is_capitalised = scan_rest(&scan).length > 1 && scan.at[0] >= 'A' &&
			      scan.at[0] <= 'Z' && (scan.at[1] >= 'a' || scan.at[1] == ' ');

	for (; !scan_done(&scan); scan_blanks(&scan)) {
		bool has_sign = false;

		for (; !scan_done(&scan) && !is_blank(*scan.at); scan.at++)
			has_sign |= is_digit(*scan.at) || (*scan.at && strchr("=_/|", *scan.at));
		plain += !has_sign;
		technical += has_sign;
	}
	if (!paste->is_wrapped)
		return plain > technical || !technical;
	if (technical)
		return plain > 3 + 2 * technical || (is_capitalised && plain > technical);
	return !plain || plain > 2 || is_capitalised || strchr(".:!?", line.text[line.length - 1]);
}

static bool continues(const struct paste *paste, size_t width_before)
{
	struct span next = buf_span(&paste->ahead.text);
	struct scan first_word = scan_of(next);

	if (paste->ahead.is_event || paste->current.text.length > MAX_JOINED)
		return false;
	if (paste->ahead.may_be_name && !paste->fold_width)
		return memchr(next.text, ':', next.length) && !marks_a_cut(next);
	if (paste->fold_width)
		return width_before == paste->fold_width && paste->ahead.width &&
		       remark_parse(next).kind <= REMARK_FILLER &&
		       !(next.length > 2 && !memcmp(next.text, "...", 3));
	scan_blanks(&first_word);
	while (!scan_done(&first_word) && !is_blank(*first_word.at))
		first_word.at++;

	/* Had the word fitted, nobody would have wrapped there. */
	size_t wanted = width_before + 1 + (size_t)(first_word.at - next.text);

	return width_before <= WIDEST_WRAP && wanted >= NARROWEST_WRAP &&
	       wanted + WRAP_SLACK > paste->widest && remark_parse(next).kind == REMARK_UNKNOWN &&
	       !marks_a_cut(next) && !is_prose(paste, next);
}

/* A look that leaves the line unread, so that clean text can go back to the fast path. */
static bool next_is_event(const struct paste *paste)
{
	struct span ahead = lines_ahead(paste->lines);
	const char *end = memchr(ahead.text, '\n', ahead.length);
	struct columns columns;

	return end &&
	       columns_parse(&(struct column_cache){ 0 },
			     (struct span){ ahead.text, (size_t)(end - ahead.text) }, &columns);
}

static int take_paragraph(struct paste *paste, struct error *error)
{
	struct pasted_line *line = &paste->current, spare = *line;
	int got = paste->has_ahead ? 1 : read_line(paste, &paste->ahead, error);

	if (got <= 0)
		return got;
	*line = paste->ahead;
	paste->ahead = spare;
	paste->has_ahead = false;
	paste->given = 0;
	for (size_t width = line->width;
	     line->is_event && (paste->is_mended || !next_is_event(paste));
	     width = paste->ahead.width) {
		got = read_line(paste, &paste->ahead, error);
		paste->has_ahead = got > 0 && !continues(paste, width);
		if (got <= 0 || paste->has_ahead)
			break;
		if (!paste->fold_width && !ends_with(&line->text, ' '))
			buf_addc(&line->text, ' ');
		buf_add(&line->text, paste->ahead.text.data, paste->ahead.text.length);
		line->unterminated = paste->ahead.unterminated;
		paste->is_mended = paste->is_wrapped = true;
	}
	return got < 0 ? -1 : 1;
}

int paste_next(struct paste *paste, struct span *line, struct error *error)
{
	if (paste->given == paste->current.text.length) {
		int got = take_paragraph(paste, error);

		if (got <= 0)
			return got;
	}

	struct span all = buf_span(&paste->current.text);

	*line = (struct span){ all.text + paste->given, all.length - paste->given };
	line->length = unflatten_first(*line);
	paste->given += line->length;
	paste->is_mended |= paste->given < all.length;
	while (paste->is_mended && line->length && is_blank(line->text[line->length - 1]))
		line->length--;
	return 1;
}

void paste_free(struct paste *paste)
{
	buf_free(&paste->current.text);
	buf_free(&paste->ahead.text);
}
