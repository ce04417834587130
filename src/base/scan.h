/* Reading text from left to right. Each function moves on only if it succeeds. */
#pragma once

#include "base/util.h"

struct scan {
	const char *at;
	const char *end;
};

static inline struct scan scan_of(struct span text)
{
	return (struct scan){ text.text, text.text + text.length };
}

static inline struct span scan_rest(const struct scan *scan)
{
	return (struct span){ scan->at, (size_t)(scan->end - scan->at) };
}

static inline bool scan_done(const struct scan *scan)
{
	return scan->at == scan->end;
}

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline bool scan_char(struct scan *scan, char c)
{
	if (scan_done(scan) || *scan->at != c)
		return false;
	scan->at++;
	return true;
}

static inline bool scan_text(struct scan *scan, const char *text)
{
	size_t length = strlen(text);

	if (scan_rest(scan).length < length || memcmp(scan->at, text, length) != 0)
		return false;
	scan->at += length;
	return true;
}

/* Moves to just after the next `text`. */
static inline bool scan_past(struct scan *scan, const char *text)
{
	const char *found = memmem(scan->at, scan_rest(scan).length, text, strlen(text));

	if (found)
		scan->at = found + strlen(text);
	return found;
}

static inline void scan_blanks(struct scan *scan)
{
	while (!scan_done(scan) && is_blank(*scan->at))
		scan->at++;
}

static inline void scan_to_blank(struct scan *scan)
{
	while (!scan_done(scan) && !is_blank(*scan->at))
		scan->at++;
}

static inline size_t skip_blanks_back(const char *line, size_t end)
{
	while (end && is_blank(line[end - 1]))
		end--;
	return end;
}

/* Where the blank-free run that ends at `end` starts, no earlier than `from`. */
static inline size_t word_start(const char *line, size_t from, size_t end)
{
	while (end > from && !is_blank(line[end - 1]))
		end--;
	return end;
}

static inline struct span scan_word(struct scan *scan)
{
	const char *start = scan->at;

	while (!scan_done(scan) && is_word(*scan->at))
		scan->at++;
	return (struct span){ start, (size_t)(scan->at - start) };
}

/* Fails on a number that does not fit. */
static inline bool scan_decimal(struct scan *scan, uint64_t *value)
{
	const char *at = scan->at;
	uint64_t sum = 0;

	for (; at < scan->end && is_digit(*at); at++)
		if (__builtin_mul_overflow(sum, 10, &sum) ||
		    __builtin_add_overflow(sum, *at - '0', &sum))
			return false;
	if (at == scan->at)
		return false;
	scan->at = at;
	*value = sum;
	return true;
}

/* Takes any number of "0x" in front: trace-cmd adds its own to the format's. */
static inline bool scan_hex(struct scan *scan, uint64_t *value)
{
	struct scan next = *scan;
	uint64_t sum = 0;
	int digit;

	while (scan_text(&next, "0x"))
		;

	const char *first = next.at;

	for (; !scan_done(&next) && (digit = hex_digit(*next.at)) >= 0; next.at++)
		sum = sum << 4 | (uint64_t)digit;
	if (next.at == first || next.at - first > 16)
		return false;
	*scan = next;
	*value = sum;
	return true;
}
