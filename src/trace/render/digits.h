/* Numbers as digits, quickly. Each writer needs DIGITS_ROOM bytes, and returns the new end. */
#pragma once

#include "base/util.h"

enum { DIGITS_ROOM = 32 };

extern const char digit_pairs[201];

/* Exactly `count` digits. */
static inline char *put_digits(char *to, uint64_t value, unsigned count)
{
	char *at = to + count;

	for (; at - to >= 2; value /= 100) {
		at -= 2;
		memcpy(at, digit_pairs + value % 100 * 2, 2);
	}
	if (at != to)
		*to = (char)('0' + value % 10);
	return to + count;
}

static inline unsigned count_digits(uint64_t value)
{
	unsigned count = 1;

	for (; value >= 10000; value /= 10000)
		count += 4;
	return count + (value >= 10) + (value >= 100) + (value >= 1000);
}

static inline char *put_decimal(char *to, uint64_t value)
{
	if (value < 10) {
		*to = (char)('0' + value);
		return to + 1;
	}
	return put_digits(to, value, count_digits(value));
}

static inline char *put_signed(char *to, uint64_t value)
{
	if ((int64_t)value >= 0)
		return put_decimal(to, value);
	*to = '-';
	return put_decimal(to + 1, -value);
}

/* Spreads the nibbles over the bytes of a word, and turns all eight into digits at once. */
static inline void put_8_hex(char *to, uint32_t value)
{
	const uint64_t ones = UINT64_MAX / 0xff;
	uint64_t word = value;

	word = (word | word << 16) & UINT64_C(0x0000ffff0000ffff);
	word = (word | word << 8) & UINT64_C(0x00ff00ff00ff00ff);
	word = (word | word << 4) & ones * 0x0f;
	word += ones * '0' + ((word + ones * 6) >> 4 & ones) * ('a' - '9' - 1);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
	word = __builtin_bswap64(word);
#endif
	memcpy(to, &word, 8);
}

/* At least `least` digits, which is 16 at most. */
static inline char *put_hex(char *to, uint64_t value, unsigned least)
{
	unsigned count = 16 - (unsigned)__builtin_clzll(value | 1) / 4;

	count = count > least ? count : least;
	value <<= (64 - count * 4) & 63;
	put_8_hex(to, (uint32_t)(value >> 32));
	if (count > 8)
		put_8_hex(to + 8, (uint32_t)value);
	return to + count;
}
