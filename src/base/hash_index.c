#include "base/hash_index.h"

#include <sys/mman.h>

#include "base/alloc.h"

/* Each use goes to another place, and with small pages would miss the TLB too. */
static void *new_slots(size_t count, size_t size)
{
	const size_t huge_page = 2 << 20;
	char *slots = xcalloc(count, size);
	size_t skipped = -(uintptr_t)slots % huge_page;

	if (count * size >= skipped + huge_page)
		madvise(slots + skipped, (count * size - skipped) / huge_page * huge_page,
			MADV_HUGEPAGE);
	return slots;
}

static void place(struct hash_index *index, uint32_t hash, void *value)
{
	size_t mask = index->capacity - 1, at = hash & mask;

	while (index->hashes[at])
		at = (at + 1) & mask;
	index->hashes[at] = hash;
	index->values[at] = value;
}

static void grow(struct hash_index *index)
{
	struct hash_index old = *index;

	index->capacity = old.capacity ? old.capacity * 2 : 16;
	index->hashes = new_slots(index->capacity, sizeof(*index->hashes));
	index->values = new_slots(index->capacity, sizeof(*index->values));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.hashes[i])
			place(index, old.hashes[i], old.values[i]);
	hash_index_free(&old);
}

void hash_index_add(struct hash_index *index, uint32_t hash, void *value)
{
	if (index->count >= index->capacity / 4 * 3)
		grow(index);
	place(index, hash, value);
	index->count++;
}

void hash_index_remove(struct hash_index *index, uint32_t hash, const void *value)
{
	size_t mask = index->capacity - 1, hole = hash & mask;

	while (index->hashes[hole] != hash || index->values[hole] != value)
		hole = (hole + 1) & mask;
	for (size_t at = (hole + 1) & mask; index->hashes[at]; at = (at + 1) & mask) {
		if (((at - index->hashes[at]) & mask) < ((at - hole) & mask))
			continue;
		index->hashes[hole] = index->hashes[at];
		index->values[hole] = index->values[at];
		hole = at;
	}
	index->hashes[hole] = 0;
	index->count--;
}

void *hash_index_find(const struct hash_index *index, uint32_t hash)
{
	size_t mask = index->capacity - 1;

	for (size_t at = hash & mask; index->count && index->hashes[at]; at = (at + 1) & mask)
		if (index->hashes[at] == hash)
			return index->values[at];
	return NULL;
}

void hash_index_free(struct hash_index *index)
{
	free(index->hashes);
	free(index->values);
	*index = (struct hash_index){ 0 };
}
