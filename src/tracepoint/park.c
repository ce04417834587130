/* Records that stay in shared memory, and reach the trace only if the program hangs or dies. */
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracepoint/internal.h"

/* By block. A child's copies of its parent's arrays are private, and have no place here. */
static struct {
	_Atomic(void *) records;
	size_t size;
} arrays[MAX_BLOCKS];
static _Atomic uint32_t arrays_end;

/* Comes before the records, and before the tally. */
struct preface {
	uint64_t size;
	uint32_t block;
};

static void make_private(void)
{
	uint32_t end = atomic_exchange(&arrays_end, 0);
	int saved = errno;

	for (uint32_t i = 0; i < end; i++) {
		struct preface *preface = atomic_load(&arrays[i].records);

		if (!preface)
			continue;
		atomic_store(&arrays[i].records, NULL);
		if (rdmatrace_map(preface, arrays[i].size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
				  -1, 0))
			*preface = (struct preface){ arrays[i].size, MAX_BLOCKS };
	}
	errno = saved;
}

void *rdmatrace_park(uint32_t id, size_t record_size, size_t count)
{
	static atomic_flag watches_forks = ATOMIC_FLAG_INIT;

	if (!id || !count || record_size > RDMATRACE_MAX_RECORD ||
	    count > (SIZE_MAX < UINT32_MAX * UINT64_C(4096) ? SIZE_MAX / 8192 : UINT32_MAX) ||
	    rdmatrace_join() < 0)
		return NULL;

	int saved = errno;
	struct shared_area area = { .size = PARKED_OFFSET + record_size * count,
				    .id = id,
				    .record_size = (uint32_t)record_size,
				    .count = (uint32_t)count };
	uint32_t block;

	if (!atomic_flag_test_and_set(&watches_forks))
		pthread_atfork(NULL, NULL, make_private);

	struct preface *preface = rdmatrace_add_block(BLOCK_PARKED, area, &block);

	errno = saved;
	if (!preface) {
		atomic_fetch_add(&rdmatrace_session->refusals, 1);
		return NULL;
	}
	*preface = (struct preface){ area.size, block };
	for (uint32_t end = 0;
	     end <= block && !atomic_compare_exchange_weak(&arrays_end, &end, block + 1);)
		continue;
	arrays[block].size = (size_t)area.size;
	atomic_store(&arrays[block].records, preface);
	return (char *)preface + PARKED_OFFSET;
}

void rdmatrace_unpark(void *records)
{
	if (!records)
		return;

	struct preface *mapping = (void *)((char *)records - PARKED_OFFSET), preface = *mapping;
	int saved = errno;

	if (preface.block < MAX_BLOCKS) {
		atomic_store(&arrays[preface.block].records, NULL);
		rdmatrace_set_block(preface.block, BLOCK_RELEASED);
	}
	syscall(SYS_munmap, mapping, (size_t)preface.size);
	errno = saved;
}
