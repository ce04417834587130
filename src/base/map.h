/* A hash map from a pair of numbers to a pointer that is not NULL. Zeroed is empty. */
#pragma once

#include "base/util.h"

struct map_slot {
	uint64_t a, b;
	void *value;
};

struct map {
	struct map_slot *slots;
	size_t capacity; /* a power of two */
	size_t count;
	size_t pruned_at, prunes_to_skip; /* at that count */
};

static inline size_t map_home(const struct map *map, uint64_t a, uint64_t b)
{
	uint64_t mixed = a * UINT64_C(0x9e3779b97f4a7c15) + b;

	mixed = (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
	return (size_t)(mixed >> 32) & (map->capacity - 1);
}

/* The slot that holds the key, or the empty one where it would go. The map must have slots. */
static inline struct map_slot *map_probe(const struct map *map, uint64_t a, uint64_t b)
{
	for (size_t at = map_home(map, a, b);; at = (at + 1) & (map->capacity - 1)) {
		struct map_slot *slot = &map->slots[at];

		if (!slot->value || (slot->a == a && slot->b == b))
			return slot;
	}
}

static inline void *map_get(const struct map *map, uint64_t a, uint64_t b)
{
	return map->count ? map_probe(map, a, b)->value : NULL;
}

/* Both return the value that the key had, or NULL. */
void *map_put(struct map *map, uint64_t a, uint64_t b, void *value);
void *map_remove(struct map *map, uint64_t a, uint64_t b);

/* Calls `free_value`, unless it is NULL, on each value, and leaves the map empty. */
void map_free(struct map *map, void (*free_value)(void *));

/* Removes and frees the values that `is_stale`. It only looks when the count is a power of
 * two, and not again while it stays near that. */
void map_prune(struct map *map, bool (*is_stale)(const void *value, const void *context),
	       const void *context, void (*free_value)(void *));

/* The next value from slot `*at` on, or NULL. */
void *map_next(const struct map *map, size_t *at);

/* Visits each value, in no useful order. The map must not change meanwhile. */
#define map_for_each(value, map) for (size_t at_ = 0; ((value) = map_next(map, &at_));)

uint64_t hash_bytes(const void *data, size_t length);

/* 0 for NULL. */
static inline uint64_t hash_text(const char *text)
{
	return text ? hash_bytes(text, strlen(text)) : 0;
}
