/* Times of several recordings. The job works out how their clocks stand; these only apply that. */
#pragma once

#include "model/core/loss.h"

/* How another recording's clock stands to ours. Zeroed is the same clock. */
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

/* A recording's time on the job's clock. UINT64_MAX stays "for good". */
static inline uint64_t job_time(const struct trace *trace, uint64_t time)
{
	return time + min_u64(trace->shift, UINT64_MAX - time);
}

/* The same, as well as it is known once all recordings are read. Faults are put in order by it. */
static inline uint64_t fitted_time(const struct trace *trace, uint64_t time)
{
	return their_time((struct clock_gap){ .offset = (uint64_t)trace->nudge },
			  job_time(trace, time));
}

static inline struct stretch job_stretch(const struct trace *trace, struct stretch time)
{
	return (struct stretch){ job_time(trace, time.start), job_time(trace, time.end) };
}
