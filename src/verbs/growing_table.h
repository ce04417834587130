/*
 * A hash table for records of which there may be millions. It splits one bucket as each is added,
 * so no call stops to move them all. Unlike a struct table, it needs the tables' lock even to be
 * read.
 */
#pragma once

#include "base/util.h"

enum { FIRST_BUCKETS = 4096 };

struct listing {
	uint64_t key;
	struct listing *newer, *older;
};

/* Empty when zeroed. */
struct growing_table {
	size_t listings, splits;
	struct listing **grown; /* NULL while `first` serves. */
	struct listing *first[FIRST_BUCKETS];
};

void growing_table_add(struct growing_table *table, struct listing *listing, uint64_t key);
void growing_table_remove(struct growing_table *table, struct listing *listing);
/* The newest with this key, or NULL. */
struct listing *growing_table_find(struct growing_table *table, uint64_t key);
