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

/*
 * The two ways of maps_next. The first costs the same among any number of mappings, and fails
 * before Linux 6.11. The second reads a line for each mapping on its way.
 */
bool maps_query(struct maps *maps, struct mapping *mapping);
bool maps_read(struct maps *maps, struct mapping *mapping);
