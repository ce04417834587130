/* Hands out records in memory that `run` reads. A record is never given back. */
#pragma once

#include "base/util.h"

struct slab {
	uint32_t id; /* of its parked arrays */
	size_t record_size;
	char *records;
	size_t left;
};

/* Zeroed. NULL, with a note, if there is no shared memory for it. */
void *slab_take(struct slab *slab);

/* In a forked child, whose copy is private. */
static inline void slab_disown(struct slab *slab)
{
	slab->left = 0;
}
