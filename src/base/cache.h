/* For a walk through memory that another core used last, and takes a while to give up. */
#pragma once

#include <stdint.h>

enum { CACHE_LINE = 64, CACHE_DISTANCE = 16 * CACHE_LINE };

/* What lies that far ahead need not exist. */
static inline void cache_will_read_past(const void *at)
{
	__builtin_prefetch((const void *)((uintptr_t)at + CACHE_DISTANCE));
}

static inline void cache_will_write_past(const void *at)
{
#ifdef __x86_64__
	/* The compiler would give a prefetch for reading, unless told of a newer processor. */
	__asm__("prefetchw (%0)" : : "r"((uintptr_t)at + CACHE_DISTANCE));
#else
	__builtin_prefetch((const void *)((uintptr_t)at + CACHE_DISTANCE), 1);
#endif
}
