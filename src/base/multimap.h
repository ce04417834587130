/* A map from a pair of numbers to a list, whose links lie inside its items. */
#pragma once

#include "base/list.h"
#include "base/map.h"

/* The head of the key's list, or NULL if it has no items. */
static inline struct link *multimap_get(const struct map *map, uint64_t a, uint64_t b)
{
	return map_get(map, a, b);
}

/* Appends. Free the map with map_free(map, free). */
void multimap_add(struct map *map, uint64_t a, uint64_t b, struct link *link);
void multimap_remove(struct map *map, uint64_t a, uint64_t b, struct link *link);
