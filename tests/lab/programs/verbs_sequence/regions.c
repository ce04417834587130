#include "regions.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "dice.h"
#include "log.h"
#include "memory.h"
#include "pool.h"

/* These macros would turn most calls into ibv_reg_mr_iova2. */
#undef ibv_reg_mr
#undef ibv_reg_mr_iova

enum { HEAP_BLOCK = 64 << 10, HEAP_BLOCKS = 12 };

struct range {
	char *start;
	size_t length;
};

static struct range any_range(void)
{
	const struct buffer *buffer = &buffers[roll(POOL_BUFFERS)];
	size_t offset = one_in(2) ? 0 : roll(PAGE);
	struct range range = { NULL, 1 + roll(BUFFER_SIZE - PAGE) };

	if (buffer->start)
		range.start = buffer->start + offset;
	/* What lies beyond a block is not ours to choose. */
	if (buffer->kind != BLOCK && one_in(8))
		range.length = one_in(2) ? 2 * BUFFER_SIZE : SIZE_MAX;
	return range;
}

static int any_access(void)
{
	if (one_in(4))
		return (int)roll(2 * IBV_ACCESS_HUGETLB);
	return ONE_OF(0, IBV_ACCESS_LOCAL_WRITE, ALL_ACCESS, ALL_ACCESS | IBV_ACCESS_MW_BIND,
		      ALL_ACCESS | IBV_ACCESS_RELAXED_ORDERING, IBV_ACCESS_REMOTE_WRITE);
}

/* Soft-RoCE has no device memory to allocate, and refuses this without a look at it. */
static struct ibv_mr *register_device_memory(struct ibv_pd *pd)
{
	struct ibv_dm none = { .context = pd->context };

	return MAKE(ibv_reg_dm_mr, pd, &none, 0, PAGE, IBV_ACCESS_ZERO_BASED);
}

static struct ibv_mr *register_somehow(struct ibv_pd *pd, struct range range, int access)
{
	uint64_t iova = (uintptr_t)range.start % PAGE + (unsigned)ONE_OF(0, 16 * PAGE, 1);

	switch (roll(9)) {
	case 0:
	case 1:
		return MAKE(ibv_reg_mr_iova, pd, range.start, range.length, iova, access);
	case 2:
	case 3:
		return MAKE(ibv_reg_mr_iova2, pd, range.start, range.length, iova,
			    (unsigned)access);
	case 4:
		return MAKE(ibv_reg_dmabuf_mr, pd, 0, range.length, iova, -1, access);
	case 5:
		return one_in(3) ? MAKE(ibv_alloc_null_mr, pd) : register_device_memory(pd);
	default:
		return MAKE(ibv_reg_mr, pd, range.start, range.length, access);
	}
}

void make_region(void)
{
	struct object *slot = vacancy(MR);
	struct ibv_pd *pd = any(PD);
	struct range range = any_range();

	if (slot && pd && (slot->verbs = register_somehow(pd, range, any_access())))
		detail("length=%zu", ((struct ibv_mr *)slot->verbs)->length);
}

void reregister(void)
{
	struct ibv_mr *mr = any(MR);
	struct ibv_pd *pd = any(PD);
	int flags = (int)roll(IBV_REREG_MR_FLAGS_SUPPORTED + 2);
	/* An argument that is not to change should be empty. */
	bool careless = one_in(5);
	struct range range = careless || (flags & IBV_REREG_MR_CHANGE_TRANSLATION)
				     ? any_range()
				     : (struct range){ 0 };
	int access = careless || (flags & IBV_REREG_MR_CHANGE_ACCESS) ? any_access() : 0;

	if (!mr)
		return;
	CALL(ibv_rereg_mr, mr, flags, flags & IBV_REREG_MR_CHANGE_PD ? pd : NULL, range.start,
	     range.length, access);
	detail("rereg_flags=%d length=%zu", flags, mr->length);
}

void make_window(void)
{
	struct object *slot = vacancy(MW);
	struct ibv_pd *pd = any(PD);

	if (slot && pd)
		slot->verbs = MAKE(ibv_alloc_mw, pd, ONE_OF(IBV_MW_TYPE_1, IBV_MW_TYPE_2, 3));
}

static struct ibv_mr *free_the_top(struct ibv_pd *pd)
{
	char *blocks[HEAP_BLOCKS];

	for (size_t i = 0; i < HEAP_BLOCKS; i++)
		MUST(blocks[i] = calloc(1, HEAP_BLOCK));

	struct ibv_mr *mr = MAKE(ibv_reg_mr, pd, blocks[HEAP_BLOCKS - 1], PAGE, ALL_ACCESS);

	for (size_t i = 0; i < HEAP_BLOCKS; i++)
		DO(free, blocks[i]);
	/* Whether it finds more to release depends on every library's use of the heap. */
	DO(malloc_trim, 0);
	return mr;
}

static struct ibv_mr *lower_the_break(struct ibv_pd *pd)
{
	/* Room for the region's own record, or malloc might move the break in between. */
	void *volatile room = malloc(HEAP_BLOCK);

	free(room);

	char *start = MAP(sbrk, BUFFER_SIZE);
	struct ibv_mr *mr = MAKE(ibv_reg_mr, pd, start, BUFFER_SIZE, ALL_ACCESS);

	MUST(sbrk(0) == start + BUFFER_SIZE);
	if (one_in(2))
		CALL(brk, (void *)(UINTPTR_MAX / 4));
	else
		MAP(sbrk, INTPTR_MAX / 2);
	if (one_in(2))
		CALL(brk, start);
	else
		MAP(sbrk, -BUFFER_SIZE);
	return mr;
}

void shrink_heap(void)
{
	struct ibv_pd *pd = any(PD);

	if (!pd)
		return;

	struct ibv_mr *mr = one_in(3) ? free_the_top(pd) : lower_the_break(pd);

	MUST(mr);
	CALL(ibv_dereg_mr, mr);
}
