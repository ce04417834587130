/*
 * A small cache of pinned memory, traced with <rdmatrace/pincache.h>. It pins with mlock, where a
 * real one would call ibv_reg_mr.
 *
 *   cc pincache.c $(pkg-config --cflags --libs rdmatrace-tracepoint) -o pincache
 *   rdmatrace run -- ./pincache          no findings
 *   rdmatrace run -- ./pincache leak     a user forgets to let go: pin-leak
 *   rdmatrace run -- ./pincache thrash   more buffers than the cache holds: pin-thrash
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <rdmatrace/pincache.h>

enum { CAPACITY = 3, BUFFER_SIZE = 4096 };

struct entry {
	char *addr;
	size_t len;
	unsigned refcount;
};

struct cache {
	struct entry *entries[CAPACITY];
	unsigned next_victim;
};

static void put(struct cache *cache, struct entry *entry)
{
	if (--entry->refcount)
		return;
	trace_pincache_release(cache, (uintptr_t)entry->addr, entry->len, entry->refcount);
	munlock(entry->addr, entry->len);
	free(entry);
}

static struct entry **make_room(struct cache *cache)
{
	for (int tries = 0; tries < CAPACITY; tries++) {
		struct entry **slot = &cache->entries[cache->next_victim++ % CAPACITY],
			     *old = *slot;

		if (old && old->refcount > 1)
			continue;
		if (old) {
			trace_pincache_evict(cache, (uintptr_t)old->addr, old->len, old->refcount);
			*slot = NULL;
			put(cache, old);
		}
		return slot;
	}
	return NULL;
}

static struct entry *get(struct cache *cache, char *addr, size_t len)
{
	trace_pincache_search(cache, (uintptr_t)addr, len);
	for (int i = 0; i < CAPACITY; i++) {
		struct entry *entry = cache->entries[i];

		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the cache holds a reference. */
		if (entry && entry->addr == addr && entry->len == len) {
			entry->refcount++;
			return entry;
		}
	}

	struct entry **slot = make_room(cache);

	if (!slot || mlock(addr, len) || !(*slot = malloc(sizeof(**slot)))) {
		perror("cannot pin");
		exit(1);
	}
	**slot = (struct entry){ addr, len, 2 };
	trace_pincache_insert(cache, (uintptr_t)addr, len, 2);
	return *slot;
}

/* For when the memory is about to be freed. */
static void invalidate(struct cache *cache, const char *addr)
{
	for (int i = 0; i < CAPACITY; i++) {
		struct entry *entry = cache->entries[i];

		if (!entry || entry->addr != addr)
			continue;
		trace_pincache_invalidate(cache, (uintptr_t)addr, entry->len, entry->refcount);
		cache->entries[i] = NULL;
		put(cache, entry);
	}
}

static void close_cache(struct cache *cache)
{
	for (int i = 0; i < CAPACITY; i++)
		if (cache->entries[i])
			put(cache, cache->entries[i]);
	trace_pincache_close(cache);
}

int main(int argc, char **argv)
{
	static _Alignas(BUFFER_SIZE) char buffers[CAPACITY + 1][BUFFER_SIZE];
	const char *mistake = argc > 1 ? argv[1] : "";
	int in_use = strcmp(mistake, "thrash") ? CAPACITY : CAPACITY + 1;
	struct cache cache = { 0 };

	for (int i = 0; i < 100; i++)
		put(&cache, get(&cache, buffers[i % in_use], BUFFER_SIZE));

	struct entry *busy = get(&cache, buffers[0], BUFFER_SIZE);

	invalidate(&cache, buffers[0]);
	if (strcmp(mistake, "leak") != 0)
		put(&cache, busy);
	close_cache(&cache);
	return 0;
}
