/*
 * The CPU's own counter, which is cheaper to read than the clock. It is used only where `run` says
 * that the kernel keeps time by it, so that all cores agree.
 */
#pragma once

#include <stdint.h>

/* A scale is the nanoseconds of one tick, shifted left by this. */
enum { COUNTER_SCALE_SHIFT = 32 };

#ifdef __x86_64__

#define HAS_COUNTER 1

/* It may be read a little before the instructions that precede it are done. */
static inline uint64_t counter_glance(void)
{
	uint32_t low, high;

	__asm__ volatile("rdtsc" : "=a"(low), "=d"(high) : : "memory");
	return (uint64_t)high << 32 | low;
}

/* Later than every reading in another thread whose effects this one has seen. */
static inline uint64_t counter_read(void)
{
	__asm__ volatile("lfence" : : : "memory");
	return counter_glance();
}

#else

#define HAS_COUNTER 0

static inline uint64_t counter_glance(void)
{
	return 0;
}

static inline uint64_t counter_read(void)
{
	return 0;
}

#endif
