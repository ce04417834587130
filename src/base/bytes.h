/* Looks at many bytes at once. The caller sees to it that they can all be read. */
#pragma once

#include "base/util.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { BYTES_AT_ONCE = 16 };

/* Eight bytes, with the first as the lowest. */
static inline uint64_t bytes_word(const char *at)
{
	uint64_t word;

	memcpy(&word, at, sizeof(word));
	return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? word : __builtin_bswap64(word);
}

/* The value of a word of eight decimal digits. False if any is none. */
static inline bool bytes_decimal(uint64_t word, uint64_t *value)
{
	const uint64_t each = UINT64_C(0x0101010101010101);

	word ^= '0' * each;
	if ((word | (word + 6 * each)) & 0xf0 * each)
		return false;
	word = (word * 10 + (word >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
	word = (word * 100 + (word >> 16)) & UINT64_C(0x0000ffff0000ffff);
	*value = (uint32_t)(word * 10000 + (word >> 32));
	return true;
}

#ifdef __SSE2__

static inline __m128i bytes_load(const char *at)
{
	return _mm_loadu_si128((const void *)at);
}

/* A bit for each of sixteen bytes that is `c`. */
static inline uint32_t bytes_matching(const char *at, char c)
{
	return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes_load(at), _mm_set1_epi8(c)));
}

/* A bit for each of sixteen bytes that is the same in both. */
static inline uint32_t bytes_alike(const char *a, const char *b)
{
	return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes_load(a), bytes_load(b)));
}

/* Only signed bytes can be compared, so the range is moved to start at the lowest of those. */
static inline __m128i bytes_within(__m128i bytes, char first, char count)
{
	return _mm_cmplt_epi8(_mm_add_epi8(bytes, _mm_set1_epi8((char)(0x80 - first))),
			      _mm_set1_epi8((char)(count - 0x80)));
}

/* Counts the hex digits that sixteen bytes start with. If there are any, it gives their value. */
static inline unsigned bytes_hex(const char *at, uint64_t *value)
{
	__m128i bytes = bytes_load(at);
	__m128i letters = bytes_within(_mm_or_si128(bytes, _mm_set1_epi8(0x20)), 'a', 6);
	__m128i digits = _mm_or_si128(letters, bytes_within(bytes, '0', 10));
	unsigned count = (unsigned)__builtin_ctz(~(unsigned)_mm_movemask_epi8(digits));
	__m128i nibbles = _mm_add_epi8(_mm_and_si128(bytes, _mm_set1_epi8(15)),
				       _mm_and_si128(letters, _mm_set1_epi8(9)));
	__m128i pairs = _mm_srli_epi16(_mm_mullo_epi16(nibbles, _mm_set1_epi16(0x1001)), 8);
	uint64_t word;

	_mm_storel_epi64((void *)&word, _mm_packus_epi16(pairs, pairs));
	*value = __builtin_bswap64(word) >> ((64 - 4 * count) & 63);
	return count;
}

#else

static inline uint32_t bytes_matching(const char *at, char c)
{
	uint32_t bits = 0;

	for (unsigned i = 0; i < BYTES_AT_ONCE; i++)
		bits |= (uint32_t)(at[i] == c) << i;
	return bits;
}

static inline uint32_t bytes_alike(const char *a, const char *b)
{
	uint32_t bits = 0;

	for (unsigned i = 0; i < BYTES_AT_ONCE; i++)
		bits |= (uint32_t)(a[i] == b[i]) << i;
	return bits;
}

static inline unsigned bytes_hex(const char *at, uint64_t *value)
{
	unsigned count = 0;

	for (*value = 0; count < BYTES_AT_ONCE && hex_digit(at[count]) >= 0; count++)
		*value = *value << 4 | (uint64_t)hex_digit(at[count]);
	return count;
}

#endif
