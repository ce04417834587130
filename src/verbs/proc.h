/* What the kernel says about this process. Nothing here allocates or can cancel the thread. */
#pragma once

#include "base/util.h"

struct lines {
	int fd;
	size_t at, filled;
	char block[1024], line[256];
};

bool lines_open(struct lines *lines, const char *path);
/* NULL at the end. A long line is cut. */
const char *lines_next(struct lines *lines);
void lines_close(struct lines *lines);

/* The number after `label` at the start of a line. */
bool read_number(const char *path, const char *label, int base, uint64_t *number);

#define MAPS_FILE "/proc/self/maps"

struct mapping {
	uintptr_t start, end;
	bool readable, writable, shared;
	uint64_t inode, offset;
	const char *path; /* Good until the next line is read. */
};

bool next_mapping(struct lines *maps, struct mapping *mapping);

uintptr_t page_size(void);

static inline uintptr_t page_down(uintptr_t address)
{
	return address & ~(page_size() - 1);
}

static inline uintptr_t page_up(uintptr_t address)
{
	return page_down(address + page_size() - 1);
}

/* A place in shared memory, which outlasts any one mapping of it. Inode 0 is none. */
struct backing {
	uint64_t inode, offset;
};

/* For a page that is resident. */
struct backing backing_of(uintptr_t page);
bool backing_is_mapped(struct backing backing);

/* True if the kernel says that no memory is behind this address. */
bool page_is_absent(uintptr_t address);
