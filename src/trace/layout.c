#include "trace/layout.h"

#include <assert.h>

static int slot_of(struct span name, const char *const *names)
{
	int slot = 0;

	while (names[slot] && !span_is(name, names[slot]))
		slot++;
	assert(names[slot] && slot < LAYOUT_MAX_FIELDS);
	return slot;
}

size_t layout_count_tails(const char *pattern)
{
	size_t count = 0;

	for (; (pattern = strstr(pattern, LAYOUT_TAIL)); pattern++)
		count++;
	return count;
}

void layout_list_names(const char *pattern, char *names[LAYOUT_MAX_FIELDS + 1])
{
	struct scan scan = scan_of(span_of(pattern));
	size_t count = 0;

	while (scan_past(&scan, "{")) {
		size_t length = strcspn(scan.at, ":}");

		if (scan.at[length] != ':')
			continue;
		assert(count < LAYOUT_MAX_FIELDS);
		names[count++] = xstrndup(scan.at, length);
	}
	names[count] = NULL;
}

static struct layout_choice *compile_choices(struct scan scan)
{
	VECTOR(struct layout_choice) choices = { 0 };
	uint64_t value;

	while (scan_char(&scan, ' ') && scan_decimal(&scan, &value) && scan_char(&scan, '='))
		*vector_push(&choices) = (struct layout_choice){ scan_word(&scan), value };
	assert(scan_done(&scan));
	*vector_push(&choices) = (struct layout_choice){ 0 };
	return choices.items;
}

/* `field` is what stands between the braces. */
static void compile_field(struct layout_step *step, struct span field, const char *const *names)
{
	const char *colon = memchr(field.text, ':', field.length);

	step->conversion = 's';
	if (!colon)
		return;
	step->takes_rest = colon[1] == 'r';
	if (!step->takes_rest)
		step->conversion = colon[1];
	if (colon[1] == 'e' || colon[1] == 'E')
		step->choices =
			compile_choices((struct scan){ colon + 2, field.text + field.length });
	if (colon > field.text)
		step->slot =
			slot_of((struct span){ field.text, (size_t)(colon - field.text) }, names);
}

void layout_compile(struct layout *layout, const char *pattern, size_t tails,
		    const char *const *names)
{
	*layout = (struct layout){ 0 };
	for (;;) {
		if (!strncmp(pattern, LAYOUT_TAIL, strlen(LAYOUT_TAIL)))
			pattern = tails-- ? pattern + strlen(LAYOUT_TAIL) : "";

		struct layout_step *step = vector_push(&layout->steps);
		const char *open = strchrnul(pattern, '{');

		*step = (struct layout_step){ .literal = { pattern, (size_t)(open - pattern) },
					      .slot = -1 };
		if (step->literal.length <= sizeof(step->literal_word)) {
			memcpy(&step->literal_word, pattern, step->literal.length);
			memset(&step->literal_mask, 0xff, step->literal.length);
		}
		if (!*open)
			return;

		const char *close = strchrnul(open, '}');

		compile_field(step, (struct span){ open + 1, (size_t)(close - open - 1) }, names);
		pattern = close + 1;
	}
}

void layout_free(struct layout *layout)
{
	for (size_t i = 0; i < layout->steps.count; i++)
		free(layout->steps.items[i].choices);
	free(layout->steps.items);
}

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

static ALWAYS_INLINE bool scan_number(struct scan *scan, char conversion, uint64_t *value)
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

bool layout_scan_number(struct scan *scan, char conversion, uint64_t *value)
{
	return scan_number(scan, conversion, value);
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

static ALWAYS_INLINE bool scan_step_number(struct scan *scan, const struct layout_step *step,
					   uint64_t *value)
{
	return unlikely(step->choices) ? layout_scan_choice(scan, step->choices, value)
				       : scan_number(scan, step->conversion, value);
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

/* Most literals are short, and stand in the text just as they do in the layout. */
static inline bool scan_step_literal(struct scan *scan, const struct layout_step *step)
{
	uint64_t word;

	if (likely(step->literal_mask && scan_rest(scan).length > sizeof(word))) {
		memcpy(&word, scan->at, sizeof(word));
		if (likely((word & step->literal_mask) == step->literal_word &&
			   !is_blank(scan->at[step->literal.length]))) {
			scan->at += step->literal.length;
			return true;
		}
	}
	return scan_literal(scan, step->literal);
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

bool layout_match(const struct layout *layout, struct span text, bool unterminated,
		  struct values *values)
{
	struct scan scan = scan_of(text);

	values->present = 0;
	for (const struct layout_step *step = layout->steps.items;; step++) {
		union value value;

		if (!scan_step_literal(&scan, step))
			return false;
		if (!step->conversion)
			return scan_done(&scan) || !is_word(*scan.at) || step->literal.length ||
			       step == layout->steps.items;

		const char *start = scan.at;

		if (unlikely(step->takes_rest)) {
			value.text = scan_rest(&scan);
			scan.at = scan.end;
		} else if (step->conversion == 's') {
			value.text = scan_until(&scan, step + 1);
		} else if (!scan_step_number(&scan, step, &value.number)) {
			return false;
		}
		if (scan_done(&scan) && may_be_cut(step->conversion, scan.at - start, unterminated))
			return false;
		if (step->slot >= 0) {
			values->of[step->slot] = value;
			values->present |= UINT32_C(1) << step->slot;
		}
	}
}
