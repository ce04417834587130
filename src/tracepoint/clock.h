/* Three ways to read CLOCK_MONOTONIC, from the exact to the cheap. Each keeps errno. */
#pragma once

#include <rdmatrace/detail/abi.h>
#include <time.h>

#include "tracepoint/counter.h"

/* A reading of the clock, from which a thread counts ticks for about 100 microseconds. */
struct rdmatrace_anchor {
	uint64_t ticks; /* 0 if there is none */
	uint64_t time, scale;
};

enum { RDMATRACE_ANCHOR_TICKS = 1 << 18 };

RDMATRACE_LOCAL _Thread_local
	__attribute__((tls_model("initial-exec"))) struct rdmatrace_anchor rdmatrace_anchor;

static inline uint64_t rdmatrace_clock(void)
{
	struct timespec now;

	/* No quick reading after this one may seem to be from before it. */
	rdmatrace_anchor.ticks = 0;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

RDMATRACE_LOCAL uint64_t rdmatrace_drop_anchor(void);

/* Some tens of nanoseconds behind the clock. A thread's own readings of both are in order. */
static inline uint64_t rdmatrace_quick_clock(void)
{
	/* Copied before the counter is read: a signal handler replaces only one that is too old. */
	const struct rdmatrace_anchor anchor = rdmatrace_anchor;

	if (__builtin_expect(!anchor.ticks, 0))
		return rdmatrace_drop_anchor();

	uint64_t ticks = counter_glance() - anchor.ticks;

	if (__builtin_expect(ticks >= RDMATRACE_ANCHOR_TICKS, 0))
		return rdmatrace_drop_anchor();
	return anchor.time + (ticks * anchor.scale >> COUNTER_SCALE_SHIFT);
}

/* `run` keeps this up only while a program reads it very often. It is 0 otherwise. */
RDMATRACE_LOCAL const uint64_t *rdmatrace_coarse_time;
RDMATRACE_LOCAL uint64_t rdmatrace_own_coarse_clock(void);

static inline uint64_t rdmatrace_kept_time(void)
{
	return __atomic_load_n(rdmatrace_coarse_time, __ATOMIC_RELAXED);
}

/* Usually a millisecond or two behind the clock, and never ahead. 0 outside `run`. */
static inline uint64_t rdmatrace_coarse_clock(void)
{
	uint64_t time = rdmatrace_kept_time();

	return __builtin_expect(time != 0, 1) ? time : rdmatrace_own_coarse_clock();
}
