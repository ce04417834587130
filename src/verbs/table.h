/*
 * Finds the tracer's record of a verbs object, without a lock. A reader may be standing on an entry
 * that another thread removes, so records come from pools and are reused but never freed.
 */
#pragma once

#include "base/util.h"
#include "verbs/lock.h"

enum { TABLE_BITS = 14 };

struct entry {
	_Atomic uint64_t key;
	struct entry *_Atomic next;
};

struct table {
	_Atomic uint64_t removals;
	struct entry *_Atomic buckets[1 << TABLE_BITS];
};

static inline size_t table_bucket(uint64_t key)
{
	return (size_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - TABLE_BITS));
}

struct entry *table_search(struct table *table, uint64_t key);

/* Finds an entry only if it leads its chain, as nearly all do. */
static inline struct entry *table_first(struct table *table, uint64_t key)
{
	struct entry *first = load_acquire(&table->buckets[table_bucket(key)]);

	return likely(first && load_acquire(&first->key) == key) ? first : NULL;
}

/* The newest entry with this key, or NULL. */
static inline struct entry *table_find(struct table *table, uint64_t key)
{
	struct entry *first = table_first(table, key);

	return likely(first) ? first : table_search(table, key);
}

static inline void *record_of(struct entry *entry, size_t offset)
{
	return entry ? (char *)entry - offset : NULL;
}

#define table_get(table, key, type, member) \
	((type *)record_of(table_find(table, (uint64_t)(key)), offsetof(type, member)))

/* These need the tables' lock. */
void table_add(struct table *table, struct entry *entry, uint64_t key);
void table_remove(struct table *table, struct entry *entry);

/* The first member of a pooled record. */
struct pooled {
	struct pooled *older, *next_free;
};

struct pool {
	struct pooled *_Atomic newest;
	struct pooled *free;
	_Atomic uint64_t count; /* Of all its records. */
};

/*
 * Zeroed, and never freed; NULL if memory ran out. It shares no page with the heap, because a
 * forked child lacks each page that a region touches, and has to write to our records.
 */
void *own_memory(size_t size);

/* A new record is zeroed, and a reused one is as it was left. NULL if memory ran out. */
void *pool_get(struct pool *pool, size_t size);
/* Needs the tables' lock. */
void pool_put(struct pool *pool, struct pooled *record);

/* Free records too. */
#define pool_for_each(pool, type, record)                                               \
	for (type *record = (type *)load_acquire(&(pool)->newest); record; /* NOLINT */ \
	     record = (type *)((struct pooled *)record)->older)		   /* NOLINT */
