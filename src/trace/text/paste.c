#include "trace/text/paste.h"

#include "base/scan.h"
#include "trace/text/prose.h"
#include "trace/text/remarks.h"
#include "trace/text/scrub.h"
#include "trace/text/unflatten.h"

/* Mail programs wrap at 60 to 132 columns, and some balance their lines a little short of that. */
enum { NARROWEST_WRAP = 32, WRAP_SLACK = 20, MAX_JOINED = 1 << 16 };

static void drop_front(struct buf *buf, size_t length)
{
	if (length)
		memmove(buf->data, buf->data + length, buf->length -= length);
}

static bool ends_with(const struct buf *text, char c)
{
	return text->length && text->data[text->length - 1] == c;
}

/* format=flowed leaves a blank where it wraps. */
static char last_sign(const struct buf *text)
{
	size_t end = skip_blanks_back(text->data, text->length);

	return end ? text->data[end - 1] : ' ';
}

/* The end of the word that starts at `at` or after it. */
static size_t word_end(struct span line, size_t at)
{
	struct scan scan = { line.text + at, line.text + line.length };

	scan_blanks(&scan);
	scan_to_blank(&scan);
	return (size_t)(scan.at - line.text);
}

static void note_event(struct paste *paste, struct pasted_line *line)
{
	struct columns columns;

	line->is_event = wrapping_starts_event(&line->text, &columns);
	paste->awaits_name =
		line->is_event && !columns.name.length && last_sign(&line->text) == ':';
	if (!line->is_event)
		return;
	line->has_cpu = columns.cpu >= 0;
	line->payload_at = min_u64(columns.parts.payload_at, line->text.length);
	paste->untimed.last_time = columns.time;
	paste->widest = max_u64(paste->widest, line->width);
}

static void strip_prefixes(struct paste *paste, struct pasted_line *line)
{
	struct buf *text = &line->text;
	size_t quote = scrub_quote_length(buf_span(text)), name_at;
	struct columns columns;
	char log_time[48] = "";
	struct span time;

	line->depth = 0;
	for (size_t i = 0; i < quote; i++)
		line->depth += text->data[i] == '>';
	drop_front(text, quote);

	size_t prefix = scrub_log_prefix_length(buf_span(text), &time);

	memcpy(log_time, time.text, time.length);
	drop_front(text, prefix);
	line->may_be_name = paste->awaits_name;
	line->is_untimed = line->is_front = false;
	note_event(paste, line);
	if (line->is_event || (text->length && *text->data == '#'))
		return;
	if (!line->may_be_name && untimed_find(&paste->untimed, buf_span(text), &name_at)) {
		untimed_supply(&paste->untimed, text, name_at, log_time);
		note_event(paste, line);
		line->is_untimed = line->is_event;
	} else {
		line->is_front = columns_parse_front(buf_span(text), &columns) && columns.cpu >= 0;
	}
}

static void survey(struct paste *paste)
{
	bool was_wrapped = paste->style.is_wrapped;

	paste->style = wrapping_survey(buf_span(&paste->mail.lines->block));
	paste->style.is_wrapped |= was_wrapped;
	if (paste->mail.is_quoted_printable[0])
		paste->style.fold_width = 0;
	paste->mail.keeps_escapes = paste->style.fold_width;
	paste->is_surveyed = true;
}

static int read_line(struct paste *paste, struct pasted_line *line, struct error *error)
{
	struct span raw;
	int got = mail_next(&paste->mail, &raw, error);

	if (got > 0 && paste->style.is_double_spaced && raw.length == scrub_quote_length(raw))
		got = mail_next(&paste->mail, &raw, error);
	if (got <= 0)
		return got;
	line->text.length = 0;
	buf_add(&line->text, raw.text, raw.length);
	line->number = paste->mail.lines->number;
	scrub_characters(&line->text);
	line->unterminated = paste->mail.unterminated && !ends_with(&line->text, ' ');
	line->width = line->text.length;
	strip_prefixes(paste, line);
	if ((line->is_event || line->is_front) && !paste->is_surveyed)
		survey(paste);
	paste->is_mended |= line->text.length != raw.length || paste->mail.is_mended;
	return 1;
}

/* Had the next word fitted, nobody would have wrapped there. */
static bool was_full(const struct paste *paste, size_t width)
{
	size_t wanted = width + 1 + word_end(buf_span(&paste->ahead.text), 0);

	return width <= WIDEST_WRAP && wanted >= NARROWEST_WRAP &&
	       wanted + WRAP_SLACK > paste->widest;
}

/* Joining prose to an event would hide a gap, so a doubtful line needs a reason to be joined. */
static bool continues_payload(const struct paste *paste, size_t width_before)
{
	char last = last_sign(&paste->current.text);
	enum likeness next = prose_likeness(buf_span(&paste->ahead.text));

	if (next == LIKE_PROSE || remark_parse(buf_span(&paste->ahead.text)).kind != REMARK_UNKNOWN)
		return false;
	if (last == ':' || last == ',' || last == '\\')
		return true;
	return was_full(paste, width_before) && (next == LIKE_PAYLOAD || paste->style.is_wrapped);
}

static bool ends_with_field_name(const struct buf *text)
{
	size_t end = skip_blanks_back(text->data, text->length);

	return end >= 2 && text->data[end - 1] == '=' && is_word(text->data[end - 2]);
}

/* However short the line, since a page breaks after "=" wherever its markup did. */
static bool continues_field(const struct paste *paste)
{
	struct span next = buf_span(&paste->ahead.text);
	enum likeness likeness = prose_likeness(next);

	if (!ends_with_field_name(&paste->current.text) ||
	    remark_parse(next).kind != REMARK_UNKNOWN)
		return false;
	/* After one such break, only a sentence or a mark of a cut is no value. */
	if (paste->is_broken_at_fields)
		return next.length && !prose_marks_a_cut(next) && prose_start(next) == next.length;
	return likeness == LIKE_PAYLOAD || (likeness == LIKE_EITHER && !prose_is_capitalised(next));
}

static bool continues(const struct paste *paste, size_t width_before)
{
	const struct pasted_line *line = &paste->current, *ahead = &paste->ahead;
	struct span next = buf_span(&ahead->text);
	struct scan start = scan_of(next);

	scan_blanks(&start);
	if (paste->style.is_refilled)
		return !scan_done(&start) && line->text.length < LINES_MAX_LENGTH;
	if (line->is_front)
		return !scan_done(&start) && !ahead->is_front &&
		       (ahead->is_event ? !ahead->has_cpu : is_digit(*start.at));
	if (ahead->is_event || ahead->is_front || line->text.length > MAX_JOINED)
		return false;
	if (continues_field(paste))
		return true;
	if (paste->style.fold_width)
		return width_before == paste->style.fold_width && ahead->width &&
		       remark_parse(next).kind <= REMARK_FILLER && !scan_text(&start, "...");
	if (ahead->may_be_name)
		return memchr(next.text, ':', next.length) && !prose_marks_a_cut(next);
	return continues_payload(paste, width_before);
}

static void join(struct paste *paste)
{
	struct pasted_line *line = &paste->current;
	struct scan rest = scan_of(buf_span(&paste->ahead.text));
	/* If the next word is a field, this one's value was empty. */
	bool is_value = ends_with_field_name(&line->text) &&
			!memchr(rest.at, '=', word_end(scan_rest(&rest), 0));

	if (!paste->style.fold_width && is_value) {
		paste->is_broken_at_fields = true;
		line->text.length = skip_blanks_back(line->text.data, line->text.length);
		scan_blanks(&rest);
	} else if (!paste->style.fold_width) {
		line->text.length -= ends_with(&line->text, '\\');
		if (!ends_with(&line->text, ' '))
			buf_addc(&line->text, ' ');
	}
	buf_add(&line->text, rest.at, scan_rest(&rest).length);
	line->unterminated = paste->ahead.unterminated;
	if (line->is_front) {
		line->is_front = false;
		note_event(paste, line);
	}
	paste->is_mended = paste->style.is_wrapped = true;
}

/* A look that leaves the line unread, so that clean text can go back to the fast path. */
static bool next_is_event(const struct paste *paste)
{
	struct span ahead = lines_ahead(paste->mail.lines);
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
	paste->is_broken_at_fields = false;
	/* With no times, only the quoting shows where one excerpt ends and the next begins. */
	paste->breaks_off = line->is_untimed && spare.is_untimed && line->depth != spare.depth;
	for (size_t width = line->width;
	     line->is_front || (line->is_event && (paste->is_mended || paste->style.is_refilled ||
						   !next_is_event(paste)));) {
		got = read_line(paste, &paste->ahead, error);
		/* Each piece may be a paragraph of its own. */
		if (got > 0 && !paste->ahead.text.length && ends_with_field_name(&line->text) &&
		    !next_is_event(paste))
			got = read_line(paste, &paste->ahead, error);
		paste->has_ahead = got > 0 && !continues(paste, width);
		if (got <= 0 || paste->has_ahead)
			break;
		join(paste);
		/* A quotation that is wrapped again has short, unquoted lines between its own. */
		width = max_u64(paste->ahead.width, paste->ahead.depth < line->depth ? width : 0);
	}
	return got < 0 ? -1 : 1;
}

/* As unflatten_first(), with no times. The first piece was given one when it was read. */
static size_t take_untimed(struct paste *paste, struct span *line)
{
	size_t name_at = 0;
	bool is_first = !paste->given;
	bool needs_time = !is_first && untimed_find(&paste->untimed, *line, &name_at);
	size_t payload_at = is_first ? min_u64(paste->current.payload_at, line->length)
				     : word_end(*line, needs_time ? name_at : 0);
	size_t length = untimed_second(&paste->untimed, *line, payload_at);

	if (needs_time || (is_first && length < line->length))
		length = payload_at +
			 prose_start((struct span){ line->text + payload_at, length - payload_at });
	line->length = length;
	if (needs_time) {
		paste->timed.length = 0;
		buf_add(&paste->timed, line->text, length);
		untimed_supply(&paste->untimed, &paste->timed, name_at, "");
		*line = buf_span(&paste->timed);
	}
	return length;
}

int paste_next(struct paste *paste, struct span *line, struct error *error)
{
	if (paste->given == paste->current.text.length) {
		int got = take_paragraph(paste, error);

		if (got <= 0)
			return got;
	}
	if (paste->breaks_off) {
		paste->breaks_off = false;
		*line = span_of("#");
		return 1;
	}

	struct span all = buf_span(&paste->current.text);

	*line = (struct span){ all.text + paste->given, all.length - paste->given };
	if (paste->current.is_untimed)
		paste->given += take_untimed(paste, line);
	else
		paste->given += line->length = unflatten_first(*line, paste->given > 0);
	paste->is_mended |= paste->given < all.length;
	if (paste->is_mended)
		line->length = skip_blanks_back(line->text, line->length);
	return 1;
}

void paste_free(struct paste *paste)
{
	mail_free(&paste->mail);
	buf_free(&paste->current.text);
	buf_free(&paste->ahead.text);
	buf_free(&paste->timed);
}
