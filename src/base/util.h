/* Small things that every file uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at, first) __attribute__((format(printf, format_at, first)))
#define ALWAYS_INLINE                                                               \
	inline __attribute__((always_inline)) /* on the path that every event takes \
					       */
/* For the rare part of such a path, so that the usual part saves no registers. */
#define OUT_OF_LINE __attribute__((noinline))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define container_of(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* As qsort wants it. */
static inline int compare_u64(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* Zero where the clock, which may be per CPU, seems to have gone backwards. */
static inline uint64_t elapsed(uint64_t from, uint64_t to)
{
	return to > from ? to - from : 0;
}

/* Text that is not ours to change, and need not end in a NUL. */
struct span {
	const char *text;
	size_t length;
};

static inline struct span span_of(const char *text)
{
	return (struct span){ text, strlen(text) };
}

static inline bool span_is(struct span span, const char *text)
{
	return span.length == strlen(text) &&
	       (!span.length || !memcmp(span.text, text, span.length));
}

static inline bool span_has(struct span text, const char *part)
{
	return memmem(text.text, text.length, part, strlen(part));
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* A character of a C identifier. */
static inline bool is_word(char c)
{
	return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* -1 for anything but a hex digit. A branch on digit or letter could not be predicted. */
static inline int hex_digit(char c)
{
	bool is_hex = ((uint8_t)(c - '0') < 10) | ((uint8_t)((c | 0x20) - 'a') < 6);

	return ((c & 15) + (c >> 6 & 1) * 9) | -(int)!is_hex;
}
