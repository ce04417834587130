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

/* It has a port after it, or a run of zeros left out. */
static bool is_ipv6_address(struct span inside, struct scan after)
{
	return scan_char(&after, ':') || span_has(inside, "::");
}

/*
 * "[  123.456789]", also with a delta or as one, or a date in brackets. A CPU column has neither a
 * point nor a colon.
 */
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

	bool is_delta = scan_char(&seconds, '+');

	if (scan_decimal(&seconds, &number) && scan_char(&seconds, '.') &&
	    scan_decimal(&seconds, &number) && (*seconds.at == ']' || *seconds.at == ' ')) {
		if (!is_delta)
			*time = (struct span){ inside.text, (size_t)(seconds.at - inside.text) };
	} else if (!memchr(inside.text, ':', inside.length) ||
		   !is_digit(inside.text[inside.length - 1]) || is_ipv6_address(inside, next)) {
		return false;
	}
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

/* "<4>" from `dmesg -r`, "kern  :warn  : " from `dmesg -x`, or "4,812,5123456,-;" from kmsg. */
static void scan_level(struct scan *scan)
{
	struct scan raw = *scan, named = *scan, kmsg = *scan;
	uint64_t number;
	unsigned numbers = 0;

	while (scan_decimal(&kmsg, &number) && scan_char(&kmsg, ','))
		numbers++;
	if (scan_char(&raw, '<') && scan_decimal(&raw, &number) && scan_char(&raw, '>'))
		*scan = raw;
	else if (scan_text(&named, "kern  :") && scan_past(&named, ": "))
		*scan = named;
	else if (numbers == 3 && scan_past(&kmsg, ";"))
		*scan = kmsg;
}

/* "2026-12-24T06:00:01,123456+00:00 ". */
static void scan_iso_date(struct scan *scan)
{
	struct scan next = *scan;
	uint64_t number;

	if (scan_decimal(&next, &number) && scan_char(&next, '-') && scan_decimal(&next, &number) &&
	    scan_char(&next, '-') && scan_decimal(&next, &number) && scan_char(&next, 'T') &&
	    scan_past(&next, " "))
		scan->at = next.at - 1;
}

/* Up to " kernel: ", or to the "cat[812]: " of a service that copies trace_pipe. */
static bool scan_journal_source(struct scan *scan)
{
	enum { LONGEST = 110 };
	struct scan kernel = { scan->at, scan->at + min_u64(scan_rest(scan).length, LONGEST) };
	struct scan service = kernel;
	uint64_t pid;

	if (scan_past(&kernel, " kernel: ") &&
	    !memchr(scan->at, '[', (size_t)(kernel.at - scan->at)))
		scan->at = kernel.at;
	else if (scan_past(&service, "[") && service.at - scan->at > 1 && is_word(service.at[-2]) &&
		 scan_decimal(&service, &pid) && scan_text(&service, "]: ") &&
		 !memmem(scan->at, (size_t)(service.at - scan->at) - 2, ": ", 2))
		scan->at = service.at;
	else
		return false;
	return true;
}

size_t scrub_log_prefix_length(struct span line, struct span *time)
{
	struct scan scan = scan_of(line);

	*time = (struct span){ "", 0 };
	scan_level(&scan);
	scan_iso_date(&scan);
	if (scan_bracketed_time(&scan, time))
		scan_caller(&scan);
	if (scan_journal_source(&scan) && scan_bracketed_time(&scan, time))
		scan_caller(&scan);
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
		/* "=20" may be a field's value, but not where no name comes before it. */
		if (byte == '=' || byte == 0xc2 ||
		    (byte >= 0 &&
		     (at == line.text || is_blank(at[-1]) || at[-1] == ':' || at[-1] == ',')))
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
