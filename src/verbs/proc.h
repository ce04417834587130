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

uintptr_t page_size(void);

static inline uintptr_t page_down(uintptr_t address)
{
	return address & ~(page_size() - 1);
}

static inline uintptr_t page_up(uintptr_t address)
{
	return page_down(address + page_size() - 1);
}

/* True if the kernel says that no memory is behind this address. */
bool page_is_absent(uintptr_t address);
/* True if all these whole pages are mapped, and none is resident. */
bool pages_are_absent(uintptr_t start, uintptr_t end);

/* Whether reading all of this would not fault. `size` is at least 8. Keeps errno. */
bool is_readable(const void *start, size_t size);

/* Whether reading the descriptor would not block. Keeps errno. */
bool has_input(int fd);
