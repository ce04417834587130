#include "trace/text/scrub.h"

#include "base/scan.h"

static bool scan_colour(struct scan *scan)
{
	struct scan next = *scan;

	if (!scan_text(&next, "\033["))
		return false;
	while (!scan_done(&next) && (is_digit(*next.at) || *next.at == ';'))
		next.at++;
	if (!scan_char(&next, 'm') && !scan_char(&next, 'K'))
		return false;
	*scan = next;
	return true;
}

void scrub_characters(struct buf *line)
{
	struct scan scan = scan_of(buf_span(line));
	size_t kept = 0;

	while (!scan_done(&scan)) {
		bool is_plain = *scan.at >= ' ' && *scan.at <= '~';
		/* On its own, 0xa0 is the non-breaking space of Windows-1252. */
		bool after_ascii = !kept || (uint8_t)line->data[kept - 1] < 0x80;

		if (!is_plain && (scan_colour(&scan) || scan_text(&scan, "\xef\xbb\xbf") ||
				  scan_text(&scan, "\xe2\x80\x8b")))
			continue;
		if (!is_plain &&
		    (scan_text(&scan, "\xc2\xa0") || scan_text(&scan, "\xe2\x80\xaf") ||
		     scan_text(&scan, "\xe2\x80\x87") || (after_ascii && scan_char(&scan, '\xa0'))))
			line->data[kept++] = ' ';
		else
			line->data[kept++] = *scan.at++;
	}
	line->length = kept;
}

size_t scrub_quote_length(struct span line)
{
	struct scan scan = scan_of(line);
	const char *end = line.text;

	for (scan_blanks(&scan); scan_char(&scan, '>'); scan_blanks(&scan))
		end = scan.at + (!scan_done(&scan) && *scan.at == ' ');
	return (size_t)(end - line.text);
}

/* "[  123.456789]", or a date in brackets. A CPU column has neither a point nor a colon. */
static bool scan_bracketed_time(struct scan *scan, struct span *time)
{
	struct scan next = *scan;
	uint64_t number;

	if (!scan_char(&next, '['))
		return false;
	scan_blanks(&next);

	struct scan seconds = next;
	struct span inside = { next.at, 0 };

	if (!scan_past(&next, "]") || (inside.length = (size_t)(next.at - inside.text) - 1) > 40)
		return false;
	if (scan_decimal(&seconds, &number) && scan_char(&seconds, '.') &&
	    scan_decimal(&seconds, &number) && seconds.at + 1 == next.at)
		*time = inside;
	else if (!memchr(inside.text, ':', inside.length) ||
		 !is_digit(inside.text[inside.length - 1]))
		return false;
	*scan = next;
	return true;
}

/* "[ T1234]" or "[    C3]", from CONFIG_PRINTK_CALLER. */
static void scan_caller(struct scan *scan)
{
	struct scan next = *scan;
	uint64_t number;

	if (!scan_char(&next, '['))
		return;
	scan_blanks(&next);
	if ((scan_char(&next, 'T') || scan_char(&next, 'C')) && scan_decimal(&next, &number) &&
	    scan_char(&next, ']'))
		*scan = next;
}

size_t scrub_log_prefix_length(struct span line, struct span *time)
{
	enum { LONGEST_JOURNAL_PREFIX = 110 };
	struct scan scan = scan_of(line), next = scan;
	struct scan journal = { line.text,
				line.text + min_u64(line.length, LONGEST_JOURNAL_PREFIX) };
	uint64_t level;

	*time = (struct span){ "", 0 };
	if (scan_char(&next, '<') && scan_decimal(&next, &level) && scan_char(&next, '>'))
		scan = next;
	if (scan_bracketed_time(&scan, time))
		scan_caller(&scan);
	journal.at = scan.at;
	if (scan_past(&journal, " kernel: ") &&
	    !memchr(scan.at, '[', (size_t)(journal.at - scan.at))) {
		scan.at = journal.at;
		scan_bracketed_time(&scan, time);
	}
	if (scan.at > line.text)
		scan_char(&scan, ' ');
	return (size_t)(scan.at - line.text);
}

static int escaped_byte(const char *at, const char *end)
{
	if (end - at < 3 || at[1] >= 'a' || at[2] >= 'a' || hex_digit(at[1]) < 0 ||
	    hex_digit(at[2]) < 0)
		return -1;
	return hex_digit(at[1]) << 4 | hex_digit(at[2]);
}

enum quoted_printable scrub_looks_quoted_printable(struct span line)
{
	enum quoted_printable verdict = QP_NOT;
	const char *end = line.text + line.length;

	for (const char *at = line.text; (at = memchr(at, '=', (size_t)(end - at))); at++) {
		int byte = escaped_byte(at, end);

		if (byte < 0 && at + 1 != end)
			return QP_NOT;
		/* "=20" may be a field's value, but not at the start of a word. */
		if (byte == '=' || byte == 0xc2 ||
		    (byte >= 0 && (at == line.text || is_blank(at[-1]))))
			verdict = QP_SURELY;
		else if (verdict == QP_NOT)
			verdict = QP_PERHAPS;
	}
	return verdict;
}

void scrub_quoted_printable(struct buf *line)
{
	size_t kept = 0;

	for (size_t at = 0; at < line->length; at++) {
		int byte = line->data[at] == '='
				   ? escaped_byte(line->data + at, line->data + line->length)
				   : -1;

		line->data[kept++] = (char)(byte < 0 ? line->data[at] : byte);
		at += byte < 0 ? 0 : 2;
	}
	line->length = kept;
}
