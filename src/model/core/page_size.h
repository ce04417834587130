/* Arithmetic on pages of memory. */
#pragma once

#include "base/util.h"

enum { LEAST_PAGE_SIZE = 4096 };

static inline bool is_page_size(uint64_t size)
{
	return size >= LEAST_PAGE_SIZE && !(size & (size - 1));
}

/* How many pages the range touches. `page_size` is a power of two. */
static inline uint64_t pages_spanned(uint64_t start, uint64_t length, uint64_t page_size)
{
	if (!length)
		return 0;
	return (length - 1) / page_size +
	       (start % page_size + (length - 1) % page_size) / page_size + 1;
}
