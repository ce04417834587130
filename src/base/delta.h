/* A record, stored as the bytes in which it differs from another of the same size. */
#pragma once

#include "base/util.h"

/* Records are made of blocks. A block that is the same in both takes one byte. */
enum { DELTA_BLOCK_WORDS = 8, DELTA_BLOCK_SIZE = DELTA_BLOCK_WORDS * sizeof(uint64_t) };

/* The room that delta_encode() needs. */
static inline size_t delta_bound(size_t blocks)
{
	return blocks * (1 + DELTA_BLOCK_WORDS + DELTA_BLOCK_SIZE) + sizeof(uint64_t);
}

/* Gives the size of the delta. */
size_t delta_encode(uint8_t *delta, const uint64_t *record, const uint64_t *base, size_t blocks);
void delta_decode(uint64_t *record, const uint8_t *delta, const uint64_t *base, size_t blocks);
