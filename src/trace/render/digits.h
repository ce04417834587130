/* Numbers as digits, quickly. Each writer needs DIGITS_ROOM bytes, and returns the new end. */
#pragma once

#include "base/util.h"

enum { DIGITS_ROOM = 32 };

#define EACH_BYTE(value) (UINT64_MAX / 0xff * (value))

/* Stores the lowest byte first. */
static inline void put_word(char *to, uint64_t word)
{
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	word = __builtin_bswap64(word);
#endif
	memcpy(to, &word, 8);
}

/* A number below 10^8 as one digit a byte, the first in the lowest. Each step halves all parts. */
static inline uint64_t spread_decimal(uint32_t value)
{
	uint64_t word = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t high = word * 10486 >> 20 & UINT64_C(0x0000007f0000007f); /* over 100 */

	word = high | (word - high * 100) << 16;
	high = word * 103 >> 10 & UINT64_C(0x000f000f000f000f); /* over 10 */
	return high | (word - high * 10) << 8;
}

/* The last `count` digits, from 1 to 8, of a number below 10^8. */
static inline char *put_digits(char *to, uint32_t value, unsigned count)
{
	put_word(to, (spread_decimal(value) + EACH_BYTE('0')) >> (64 - count * 8));
	return to + count;
}

char *put_long_decimal(char *to, uint64_t value);

static inline char *put_decimal(char *to, uint64_t value)
{
	if (unlikely(value >= 100000000))
		return put_long_decimal(to, value);

	uint64_t word = spread_decimal((uint32_t)value);
	unsigned zeros = (unsigned)__builtin_ctzll(word | UINT64_C(1) << 56) / 8;

	put_word(to, (word + EACH_BYTE('0')) >> zeros * 8);
	return to + 8 - zeros;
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
	uint64_t word = value;

	word = (word | word << 16) & UINT64_C(0x0000ffff0000ffff);
	word = (word | word << 8) & UINT64_C(0x00ff00ff00ff00ff);
	word = (word | word << 4) & EACH_BYTE(0x0f);
	word += EACH_BYTE('0') + ((word + EACH_BYTE(6)) >> 4 & EACH_BYTE(1)) * ('a' - '9' - 1);
	put_word(to, __builtin_bswap64(word));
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
