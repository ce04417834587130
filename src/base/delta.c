/*
 * Each block begins with a bit for each word that differs. Such a word is the XOR of the two, less
 * the zero bytes at both ends, after a byte that says where the rest lies.
 */
#include "base/delta.h"

#include <endian.h>

static uint8_t *put_word(uint8_t *out, uint64_t change)
{
	unsigned first = (unsigned)__builtin_ctzll(change) / 8;
	unsigned last = (63 - (unsigned)__builtin_clzll(change)) / 8;
	uint64_t bytes = htole64(change >> 8 * first);

	*out++ = (uint8_t)(first << 4 | last);
	memcpy(out, &bytes, sizeof(bytes));
	return out + (last - first + 1);
}

size_t delta_encode(uint8_t *delta, const uint64_t *record, const uint64_t *base, size_t blocks)
{
	uint8_t *out = delta;

	for (; blocks--; record += DELTA_BLOCK_WORDS, base += DELTA_BLOCK_WORDS) {
		unsigned changed = 0;

		for (unsigned word = 0; word < DELTA_BLOCK_WORDS; word++)
			changed |= (unsigned)(record[word] != base[word]) << word;
		*out++ = (uint8_t)changed;
		for (; changed; changed &= changed - 1) {
			int word = __builtin_ctz(changed);

			out = put_word(out, record[word] ^ base[word]);
		}
	}
	return (size_t)(out - delta);
}

void delta_decode(uint64_t *record, const uint8_t *delta, const uint64_t *base, size_t blocks)
{
	memcpy(record, base, blocks * DELTA_BLOCK_SIZE);
	for (; blocks--; record += DELTA_BLOCK_WORDS) {
		for (unsigned changed = *delta++; changed; changed &= changed - 1) {
			unsigned first = *delta >> 4, last = *delta & 15;
			uint64_t change = 0;

			delta++;
			for (unsigned byte = first; byte <= last; byte++)
				change |= (uint64_t)*delta++ << 8 * byte;
			record[__builtin_ctz(changed)] ^= change;
		}
	}
}
