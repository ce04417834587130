/* The corrections that trace-cmd applies to the times in a page. Zeroed applies none. */
#pragma once

#include "base/alloc.h"
#include "base/util.h"

/* How a guest's clock stood against its host's at one moment. */
struct clock_sample {
	uint64_t time;
	uint64_t offset; /* two's complement */
	uint64_t scale;
	uint64_t scale_shift;
};

struct clock_samples {
	struct clock_sample *items; /* by time, once clock_prepare() has run */
	size_t count;
};

struct clock {
	VECTOR(struct clock_samples) cpus;
	bool interpolates;
	uint32_t tsc_multiplier;
	uint32_t tsc_shift; /* at most 32 */
	uint64_t offset;    /* two's complement */
};

void clock_prepare(struct clock *clock);
void clock_free_samples(struct clock *clock);
uint64_t clock_convert(const struct clock *clock, uint32_t cpu, uint64_t time);

static inline bool clock_converts(const struct clock *clock)
{
	return clock->cpus.count || clock->tsc_multiplier;
}

static inline uint64_t clock_correct(const struct clock *clock, uint32_t cpu, uint64_t time)
{
	if (unlikely(clock_converts(clock)))
		time = clock_convert(clock, cpu, time);
	return time + clock->offset;
}
