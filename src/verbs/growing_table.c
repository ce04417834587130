#include "verbs/growing_table.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracepoint/runtime.h"
#include "verbs/lock.h"

static size_t bucket_count(const struct growing_table *table)
{
	return FIRST_BUCKETS + table->splits;
}

static size_t power_of_two_within(size_t number)
{
	return (size_t)1 << (63 - __builtin_clzll(number));
}

static struct listing **buckets_of(struct growing_table *table)
{
	return table->grown ? table->grown : table->first;
}

static struct listing **bucket_for(struct growing_table *table, uint64_t key)
{
	uint64_t mixed = key * UINT64_C(0x9e3779b97f4a7c15);
	size_t count = bucket_count(table), half = power_of_two_within(count);
	size_t index = (size_t)((mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 32) &
		       (2 * half - 1);

	return &buckets_of(table)[index < count ? index : index - half];
}

static void put_first(struct growing_table *table, struct listing *listing)
{
	struct listing **bucket = bucket_for(table, listing->key);

	listing->newer = NULL;
	listing->older = *bucket;
	if (*bucket)
		(*bucket)->newer = listing;
	*bucket = listing;
}

static bool double_room(struct growing_table *table)
{
	KEEP_ERRNO;
	size_t size = bucket_count(table) * sizeof(struct listing *);
	struct listing **room = rdmatrace_map(NULL, 2 * size, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (!room)
		return false;
	memcpy(room, buckets_of(table), size);
	if (table->grown)
		syscall(SYS_munmap, table->grown, size);
	table->grown = room;
	return true;
}

/* Without memory for it, the chains only get longer. */
static void split_next_bucket(struct growing_table *table)
{
	size_t count = bucket_count(table), next = count - power_of_two_within(count);

	if (!next && !double_room(table))
		return;
	struct listing *oldest = buckets_of(table)[next];
	buckets_of(table)[next] = NULL;
	table->splits++;
	while (oldest && oldest->older)
		oldest = oldest->older;
	while (oldest) {
		struct listing *moved = oldest;

		oldest = oldest->newer;
		put_first(table, moved);
	}
}

void growing_table_add(struct growing_table *table, struct listing *listing, uint64_t key)
{
	if (++table->listings > bucket_count(table))
		split_next_bucket(table);
	listing->key = key;
	put_first(table, listing);
}

void growing_table_remove(struct growing_table *table, struct listing *listing)
{
	if (listing->older)
		listing->older->newer = listing->newer;
	if (listing->newer)
		listing->newer->older = listing->older;
	else
		*bucket_for(table, listing->key) = listing->older;
	table->listings--;
}

struct listing *growing_table_find(struct growing_table *table, uint64_t key)
{
	struct listing *listing = *bucket_for(table, key);

	while (listing && listing->key != key)
		listing = listing->older;
	return listing;
}
