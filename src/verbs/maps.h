/* The process's mappings. Nothing here allocates or can cancel the thread. */
#pragma once

#include "verbs/proc.h"

struct mapping {
	uintptr_t start, end;
	bool readable, writable, shared;
	uint64_t inode, offset;
	const char *path; /* Good until the next is read. */
};

struct maps {
	struct lines lines;
	uintptr_t from;
	bool only_shared, reads_text;
};

/* Gives those that end after `from`, in order. */
bool maps_open(struct maps *maps, uintptr_t from, bool only_shared);
bool maps_next(struct maps *maps, struct mapping *mapping);
void maps_close(struct maps *maps);

/* A place in shared memory, which outlasts any one mapping of it. Inode 0 is none. */
struct backing {
	uint64_t inode, offset;
	bool is_anonymous;
};

/* For a page that is resident. */
struct backing backing_of(uintptr_t page);
bool backing_is_mapped(struct backing backing);
