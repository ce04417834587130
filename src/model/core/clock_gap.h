/* How another recording's clock stands to ours, as the job works it out. Zeroed is the same clock.
 */
#pragma once

#include "base/util.h"

struct clock_gap {
	uint64_t skew;	 /* events closer than this are in no known order */
	uint64_t offset; /* from ours to theirs; it may wrap around */
};

/* Of recordings that do not say how their clocks stand: no order can be told at all. */
#define SKEW_UNKNOWN (UINT64_MAX / 4)

/* One of our times, on their clock. */
static inline uint64_t their_time(struct clock_gap gap, uint64_t time)
{
	time += gap.offset;
	return gap.offset && (int64_t)time < 0 ? 0 : time;
}
