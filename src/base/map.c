#include "base/map.h"

#include "base/alloc.h"

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = old.capacity ? old.capacity * 2 : 16;
	map->slots = xcalloc(map->capacity, sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].value)
			*map_probe(map, old.slots[i].a, old.slots[i].b) = old.slots[i];
	free(old.slots);
}

void *map_put(struct map *map, uint64_t a, uint64_t b, void *value)
{
	if (map->count * 2 >= map->capacity)
		grow(map);

	struct map_slot *slot = map_probe(map, a, b);
	void *old = slot->value;

	map->count += !old;
	*slot = (struct map_slot){ a, b, value };
	return old;
}

void *map_remove(struct map *map, uint64_t a, uint64_t b)
{
	if (!map->count)
		return NULL;

	size_t mask = map->capacity - 1;
	size_t hole = (size_t)(map_probe(map, a, b) - map->slots);
	void *old = map->slots[hole].value;

	if (!old)
		return NULL;
	/* Close the hole, so that probes need no tombstones. */
	for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
		size_t home = map_home(map, map->slots[at].a, map->slots[at].b);

		if (((at - home) & mask) >= ((at - hole) & mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
	return old;
}

void *map_next(const struct map *map, size_t *at)
{
	while (*at < map->capacity) {
		void *value = map->slots[(*at)++].value;

		if (value)
			return value;
	}
	return NULL;
}

void map_free(struct map *map, void (*free_value)(void *))
{
	void *value;

	if (free_value)
		map_for_each(value, map)
			free_value(value);
	free(map->slots);
	*map = (struct map){ 0 };
}

void map_prune(struct map *map, bool (*is_stale)(const void *value, const void *context),
	       const void *context, void (*free_value)(void *))
{
	enum { LEAST_WORTH_PRUNING = 1024 };
	struct map kept = { 0 };

	if (map->count < LEAST_WORTH_PRUNING || map->count & (map->count - 1))
		return;
	if (map->count == map->pruned_at && map->prunes_to_skip) {
		map->prunes_to_skip--;
		return;
	}
	kept.pruned_at = map->count;
	for (const struct map_slot *slot = map->slots; slot < map->slots + map->capacity; slot++) {
		if (slot->value && is_stale(slot->value, context))
			free_value(slot->value);
		else if (slot->value)
			map_put(&kept, slot->a, slot->b, slot->value);
	}
	free(map->slots);
	*map = kept;
	map->prunes_to_skip = kept.count / 2;
}

uint64_t hash_bytes(const void *data, size_t length)
{
	const char *bytes = data;
	uint64_t hash = length;
	uint64_t word = 0;

	for (size_t at = 0; at + 8 < length; at += 8) {
		memcpy(&word, bytes + at, 8);
		hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
		hash ^= hash >> 29;
	}
	if (length >= 8)
		memcpy(&word, bytes + length - 8, 8);
	else
		for (size_t at = 0; at < length; at++)
			word = word << 8 | (uint8_t)bytes[at];
	hash = (hash ^ word) * UINT64_C(0xd6e8feb86659fd93);
	return hash ^ hash >> 32;
}
