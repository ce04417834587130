/* Reads text by a compiled layout. */
#include "trace/layout.h"

static inline bool scan_signed(struct scan *scan, uint64_t *value)
{
	bool negative = scan_char(scan, '-');

	if (!scan_decimal(scan, value))
		return false;
	if (negative)
		*value = -*value;
	return true;
}

static bool scan_pointer(struct scan *scan, uint64_t *value)
{
	struct scan next = *scan;

	if (scan_hex(scan, value))
		return true;
	scan_text(&next, "0x");
	scan_blanks(&next);
	if (!scan_char(&next, '(') || !scan_word(&next).length || !scan_char(&next, ')'))
		return false;
	*scan = next;
	*value = 0;
	return true;
}

bool layout_scan_number(struct scan *scan, char conversion, uint64_t *value)
{
	struct scan ahead = *scan;

	switch (conversion) {
	case 'x':
	case 'X':
	case 'K':
		return scan_hex(scan, value);
	case 'p':
		return scan_pointer(scan, value);
	case 'y':
		*value = scan_text(scan, "yes");
		return *value || scan_text(scan, "no") || scan_signed(scan, value);
	case 'w':
		return scan_hex(scan, value) && scan->at - ahead.at == 8;
	case 't':
		if (!scan_hex(&ahead, value) || ahead.at - scan->at != 8)
			return scan_signed(scan, value);
		*scan = ahead;
		return true;
	default:
		return scan_signed(scan, value);
	}
}

bool layout_scan_choice(struct scan *scan, const struct layout_choice *choices, uint64_t *value)
{
	struct scan next = *scan;

	if (scan_text(&next, "0x"))
		return scan_hex(scan, value);
	if (scan_signed(scan, value))
		return true;

	struct span word = scan_word(&next);

	for (; choices->word.length; choices++) {
		if (choices->word.length == word.length &&
		    !memcmp(choices->word.text, word.text, word.length)) {
			*scan = next;
			*value = choices->value;
			return true;
		}
	}
	return false;
}

static bool scan_step_number(struct scan *scan, const struct layout_step *step, uint64_t *value)
{
	return step->choices ? layout_scan_choice(scan, step->choices, value)
			     : layout_scan_number(scan, step->conversion, value);
}

static inline bool scan_literal(struct scan *scan, struct span literal)
{
	struct scan next = *scan;

	for (size_t i = 0; i < literal.length; i++) {
		if (scan_done(&next))
			return false;
		if (literal.text[i] == ' ' && is_blank(*next.at))
			scan_blanks(&next);
		else if (*next.at++ != literal.text[i])
			return false;
	}
	*scan = next;
	return true;
}

/* The number counts too, or the bracket of "(____ptrval____)" would pass for that of "(0/0x0)". */
static bool starts_step(struct scan scan, const struct layout_step *step)
{
	uint64_t number;

	if (!step->literal.length)
		return is_blank(*scan.at);
	return scan_literal(&scan, step->literal) &&
	       (!step->conversion || step->conversion == 's' ||
		scan_step_number(&scan, step, &number));
}

static struct span scan_until(struct scan *scan, const struct layout_step *next)
{
	const char *start = scan->at;

	for (; !scan_done(scan); scan->at++) {
		if (next->literal.length && *next->literal.text != ' ') {
			const char *found =
				memchr(scan->at, *next->literal.text, scan_rest(scan).length);

			scan->at = found ? found : scan->end;
		}
		if (scan_done(scan) || starts_step(*scan, next))
			break;
	}
	return (struct span){ start, (size_t)(scan->at - start) };
}

/* Of a number that ends the line. A pager may chop any line, but only a key shows it. */
static bool may_be_cut(char conversion, ptrdiff_t width, bool unterminated)
{
	return conversion == 'K' ? width < (ptrdiff_t)strlen("0x12345678")
				 : unterminated && conversion <= 'Z';
}

/* Gives where the step's field ends, or NULL. */
static const char *read_field(struct scan scan, const struct layout_step *step, bool unterminated,
			      uint64_t *cells)
{
	const char *start = scan.at;
	uint64_t value;

	if (step->takes_rest) {
		value = layout_text_cell(scan_rest(&scan), scan.end);
		scan.at = scan.end;
	} else if (step->conversion == 's') {
		value = layout_text_cell(scan_until(&scan, step + 1), scan.end);
	} else if (!scan_step_number(&scan, step, &value)) {
		return NULL;
	}
	if (scan_done(&scan) && may_be_cut(step->conversion, scan.at - start, unterminated))
		return NULL;
	if (step->slot >= 0)
		cells[step->cell] = value;
	return scan.at;
}

/* A last field must not stop inside a word. */
static inline bool ends_well(const struct layout *layout, const struct layout_step *last,
			     struct scan scan)
{
	return last->literal.length || scan_done(&scan) || !is_word(*scan.at) ||
	       last == layout->steps.items;
}

bool layout_match(const struct layout *layout, struct span text, bool unterminated, uint64_t *cells)
{
	struct scan scan = scan_of(text);

	for (const struct layout_step *step = layout->steps.items;; step++) {
		if (!scan_literal(&scan, step->literal))
			return false;
		if (!step->conversion)
			return ends_well(layout, step, scan);
		scan.at = read_field(scan, step, unterminated, cells);
		if (!scan.at)
			return false;
	}
}

/*
 * The shortcuts for padded text follow. Each takes only the usual spelling, and gives its length.
 * With 0 it leaves the text to the functions above. The NUL at the end stops them all.
 */

static ALWAYS_INLINE bool has_usual_literal(const char *at, const struct layout_step *step)
{
	return !(step->literal_bits & ~bytes_alike(at, step->literal_bytes)) &&
	       !(step->literal_ends_blank && is_blank(at[step->literal.length]));
}

static ALWAYS_INLINE size_t usual_decimal(const char *at, uint64_t *value)
{
	enum { ALWAYS_FITS = 19 };
	size_t length = 0;

	*value = 0;
	for (uint64_t digit; (digit = (uint64_t)(uint8_t)at[length] - '0') < 10; length++)
		*value = *value * 10 + digit;
	return length <= ALWAYS_FITS ? length : 0;
}

static ALWAYS_INLINE size_t usual_hex(const char *at, uint64_t *value)
{
	size_t prefix = memcmp(at, "0x", 2) ? 0 : 2, digits = bytes_hex(at + prefix, value);

	/* It would be a second prefix, or a seventeenth digit. */
	return digits && !is_word(at[prefix + digits]) ? prefix + digits : 0;
}

static ALWAYS_INLINE size_t usual_number(const char *at, char conversion, uint64_t *value)
{
	if (likely(conversion == 'd'))
		return usual_decimal(at, value);
	if (conversion == 'x' || conversion == 'K' || conversion == 'p' || conversion == 'X')
		return usual_hex(at, value);
	if (conversion == 't') {
		size_t digits = bytes_hex(at, value);

		return digits == 8 ? digits : at[1] == 'x' ? 0 : usual_decimal(at, value);
	}
	return conversion == 'D' ? usual_decimal(at, value) : 0;
}

/* Text that ends at the first byte that could start the next step, and does. */
static ALWAYS_INLINE size_t usual_text(struct scan scan, const struct layout_step *next,
				       uint64_t *value)
{
	char first = next->literal_bytes[0];
	uint64_t number;

	if (!first)
		return 0;

	uint32_t stops = bytes_matching(scan.at, first) | bytes_matching(scan.at, '\t');
	size_t length = (size_t)__builtin_ctz(stops | 1U << BYTES_AT_ONCE);
	const char *stop = scan.at + length;

	if (stop >= scan.end || !has_usual_literal(stop, next) ||
	    (next->conversion && next->conversion != 's' &&
	     !usual_number(stop + next->literal.length, next->conversion, &number)))
		return 0;
	*value = layout_text_cell((struct span){ scan.at, length }, scan.end);
	return length;
}

bool layout_match_padded(const struct layout *layout, struct span text, bool unterminated,
			 uint64_t *cells)
{
	struct scan scan = scan_of(text);

	for (const struct layout_step *step = layout->steps.items;; step++) {
		uint64_t value;

		if (likely(has_usual_literal(scan.at, step)))
			scan.at += step->literal.length;
		else if (!scan_literal(&scan, step->literal))
			return false;
		if (!step->conversion)
			return ends_well(layout, step, scan);

		size_t length = step->conversion != 's'
					? usual_number(scan.at, step->conversion, &value)
				: step->takes_rest ? 0
						   : usual_text(scan, step + 1, &value);

		if (unlikely(!length)) {
			scan.at = read_field(scan, step, unterminated, cells);
			if (!scan.at)
				return false;
			continue;
		}
		scan.at += length;
		if (scan_done(&scan) &&
		    may_be_cut(step->conversion, (ptrdiff_t)length, unterminated))
			return false;
		if (step->slot >= 0)
			cells[step->cell] = value;
	}
}
