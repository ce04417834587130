/*
 * Finds pointers by a hash of their key, in half the room of a map. It does not hold the keys, so
 * what it finds may have another. Zeroed is empty.
 */
#pragma once

#include "base/util.h"

struct hash_index {
	uint32_t *hashes; /* 0 in an empty slot */
	void **values;
	size_t capacity; /* a power of two */
	size_t count;
};

/* Never 0. `kind` keeps different kinds of key apart. */
static inline uint32_t hash_index_hash(unsigned kind, uint64_t a, uint64_t b)
{
	uint64_t mixed = a * UINT64_C(0x9e3779b97f4a7c15) + b * UINT64_C(0xc2b2ae3d27d4eb4f) + kind;
	uint32_t hash = (uint32_t)((mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 32);

	return hash + !hash;
}

/* Lets the misses of the cache overlap, before several changes. */
static inline void hash_index_prefetch(const struct hash_index *index, uint32_t hash)
{
	if (!index->capacity)
		return;
	__builtin_prefetch(&index->hashes[hash & (index->capacity - 1)]);
	__builtin_prefetch(&index->values[hash & (index->capacity - 1)]);
}

void hash_index_add(struct hash_index *index, uint32_t hash, void *value);
/* It must be there. */
void hash_index_remove(struct hash_index *index, uint32_t hash, const void *value);
/* Any value with this hash, or NULL. */
void *hash_index_find(const struct hash_index *index, uint32_t hash);
void hash_index_free(struct hash_index *index);
