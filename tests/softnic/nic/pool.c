#include "pool.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SMALLEST_ORDER = 6, ORDERS = 64, CHUNK = 4 << 20 };

struct block {
	struct block *next;
	size_t order;
};

static struct block *unused[ORDERS];
static char *chunk;
static size_t left;

static struct block *carve(size_t size)
{
	if (size > left) {
		left = MAX(size, CHUNK);
		chunk = (char *)syscall(SYS_mmap, NULL, left, PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
		if (chunk == MAP_FAILED)
			abort();
	}
	left -= size;
	return (struct block *)(chunk + left);
}

void *pool_get(size_t size)
{
	size_t order = SMALLEST_ORDER;
	struct block *block;

	while (1ul << order < size + sizeof(*block))
		order++;
	block = unused[order];
	if (block)
		unused[order] = block->next;
	else
		block = carve(1ul << order);
	block->order = order;
	return memset(block + 1, 0, size);
}

void pool_put(void *memory)
{
	struct block *block = (struct block *)memory - 1;

	block->next = unused[block->order];
	unused[block->order] = block;
}
