#include "trace/text/mail.h"

#include "base/scan.h"
#include "trace/joined.h"
#include "trace/text/scrub.h"

enum { LINES_LOOKED_AT = 32 };

static bool has_soft_break(struct span line)
{
	return line.length && line.text[line.length - 1] == '=';
}

/* Whether an encoder would have broken the line here, before it was quoted or after. */
static bool is_full(struct span line)
{
	return line.length >= 70 && line.length - scrub_quote_length(line) <= 77;
}

/* An encoder escapes "=", blanks, controls and what is not ASCII. "len=16" is none of those. */
static bool has_bare_equals(struct span line, enum quoted_printable look)
{
	struct scan scan = scan_of(line);

	while (look != QP_SURELY && scan_past(&scan, "=") && !scan_done(&scan))
		if (look == QP_NOT ||
		    (*scan.at > '0' && *scan.at <= '9' && !scan_text(&scan, "20")))
			return true;
	return false;
}

/* A web page may break a line after "=" too. The nearest line that tells them apart decides. */
static bool seems_unencoded(const struct mail *mail)
{
	struct scan scan = scan_of(lines_ahead(mail->lines));

	for (unsigned count = 0; count < LINES_LOOKED_AT && !scan_done(&scan); count++) {
		struct span line = scan_rest(&scan);

		if (scan_past(&scan, "\n"))
			line.length = (size_t)(scan.at - line.text) - 1;
		else
			scan.at = scan.end;
		line.length -= line.length && line.text[line.length - 1] == '\r';

		enum quoted_printable look = scrub_looks_quoted_printable(line);

		if (look == QP_SURELY)
			return false;
		if (has_bare_equals(line, look) || (has_soft_break(line) && !is_full(line)))
			return true;
	}
	return mail->has_seen_bare_equals;
}

static bool is_encoded(struct mail *mail, unsigned layer, struct span line)
{
	enum quoted_printable look = scrub_looks_quoted_printable(line);

	if (!layer && span_is(line, "Content-Transfer-Encoding: quoted-printable"))
		mail->is_quoted_printable[layer] = true;
	if (!layer && !mail->has_seen_bare_equals)
		mail->has_seen_bare_equals = has_bare_equals(line, look);
	if (look == QP_NOT || mail->keeps_escapes || (layer && !mail->is_quoted_printable[0]))
		return false;
	if (!mail->is_quoted_printable[layer])
		mail->is_quoted_printable[layer] =
			look == QP_SURELY || (has_soft_break(line) && is_full(line) &&
					      (layer || !seems_unencoded(mail)));
	return mail->is_quoted_printable[layer];
}

/* The quoting in front of a line's later part. A lone ">" there may be the end of "<idle>". */
static size_t later_quote_length(struct span start, struct span more)
{
	size_t first = scrub_quote_length(start), quote = first ? scrub_quote_length(more) : 0;

	if (quote >= first && !memcmp(more.text, start.text, first) && more.text[0] == '>')
		return quote;
	return quote && more.text[quote - 1] == ' ' ? quote : 0;
}

/* The line with that many layers undone. A soft line break may split a number or an escape. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAIL_LAYERS */
static int decode(struct mail *mail, unsigned layers, struct span *line, struct error *error)
{
	int got = layers ? decode(mail, layers - 1, line, error)
			 : lines_next(mail->lines, line, error);

	if (!layers)
		mail->unterminated = !got || mail->lines->unterminated;
	if (got > 0 && !layers &&
	    joined_check_line(*line, mail->lines->input.name, mail->lines->number, error))
		return -1;
	if (got <= 0 || !layers || !is_encoded(mail, layers - 1, *line))
		return got;

	struct buf *text = &mail->decoded[layers - 1];

	text->length = 0;
	buf_add(text, line->text, line->length);
	while (has_soft_break(buf_span(text)) && text->length < LINES_MAX_LENGTH &&
	       (got = decode(mail, layers - 1, line, error)) > 0) {
		size_t quote = later_quote_length(buf_span(text), *line);

		text->length--;
		buf_add(text, line->text + quote, line->length - quote);
	}
	scrub_quoted_printable(text);
	*line = buf_span(text);
	mail->is_mended = true;
	return got < 0 ? -1 : 1;
}

int mail_next(struct mail *mail, struct span *line, struct error *error)
{
	if (!mail->rest.length) {
		int got = decode(mail, MAIL_LAYERS, line, error);

		if (got <= 0)
			return got;
		mail->rest = *line;
		mail->rest_unterminated = mail->unterminated;
	}

	struct scan scan = scan_of(mail->rest);

	while (!scan_done(&scan) && *scan.at != '\r' && *scan.at != '\n')
		scan.at++;
	*line = (struct span){ mail->rest.text, (size_t)(scan.at - mail->rest.text) };
	mail->is_mended |= !scan_done(&scan);
	mail->unterminated = mail->rest_unterminated && scan_done(&scan);
	scan_char(&scan, '\r');
	scan_char(&scan, '\n');
	mail->rest = scan_rest(&scan);
	return 1;
}

void mail_free(struct mail *mail)
{
	for (unsigned layer = 0; layer < MAIL_LAYERS; layer++)
		buf_free(&mail->decoded[layer]);
}
