#include "verbs/table.h"

#include <sys/mman.h>

#include "tracepoint/runtime.h"
#include "verbs/notes.h"

struct entry *table_search(struct table *table, uint64_t key)
{
	uint64_t removals;

	/* An entry that is reused under the reader leads it into another chain. */
	do {
		removals = load_acquire(&table->removals);
		for (struct entry *entry = load_acquire(&table->buckets[table_bucket(key)]); entry;
		     entry = load_acquire(&entry->next))
			if (load_acquire(&entry->key) == key)
				return entry;
	} while (removals != load_acquire(&table->removals));
	return NULL;
}

void table_add(struct table *table, struct entry *entry, uint64_t key)
{
	struct entry *_Atomic *bucket = &table->buckets[table_bucket(key)];

	store_release(&entry->key, key);
	store_release(&entry->next, load_relaxed(bucket));
	store_release(bucket, entry);
}

void table_remove(struct table *table, struct entry *entry)
{
	struct entry *_Atomic *link = &table->buckets[table_bucket(load_relaxed(&entry->key))];

	while (load_relaxed(link) && load_relaxed(link) != entry)
		link = &load_relaxed(link)->next;
	if (!load_relaxed(link))
		return;
	store_release(link, load_relaxed(&entry->next));
	store_release(&entry->key, 0);
	atomic_fetch_add(&table->removals, 1);
}

void *own_memory(size_t size)
{
	enum { SLAB = 1 << 20, ALIGNMENT = 64 };
	static _Alignas(ALIGNMENT) char first_slab[SLAB];
	static char *slab = first_slab;
	static size_t used;
	KEEP_ERRNO;

	tables_lock();
	if (!slab || used + size > SLAB) {
		slab = rdmatrace_map(NULL, SLAB, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		used = 0;
	}
	void *memory = slab ? slab + used : NULL;
	used += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
	tables_unlock();
	if (!memory)
		note(NOTE_NO_MEMORY);
	return memory;
}

void *pool_get(struct pool *pool, size_t size)
{
	tables_lock();
	struct pooled *record = pool->free;
	if (record)
		pool->free = record->next_free;
	tables_unlock();
	if (record)
		return record;

	record = own_memory(size);
	if (!record)
		return NULL;
	tables_lock();
	record->older = load_relaxed(&pool->newest);
	store_release(&pool->newest, record);
	pool->count++;
	tables_unlock();
	return record;
}

void pool_put(struct pool *pool, struct pooled *record)
{
	record->next_free = pool->free;
	pool->free = record;
}
