/*
 * One clock for all recordings: that of the host which has been up longest, so that no time on it
 * is negative. Recordings of one boot keep that boot's clock among themselves. One that does not
 * say how its clock stands is taken to be on this one.
 */
#pragma once

#include "model/core/origin.h"

/* Zeroed is ready. */
struct job_clock {
	struct map boots; /* the least offset to real time of each, so that order does not matter */
	int64_t least_offset;
};

/* Meet every host before asking for a shift. */
void clock_meet(struct job_clock *clock, const struct host *host);
uint64_t clock_shift(const struct job_clock *clock, const struct host *host);
void clock_free(struct job_clock *clock);

struct clock_gap clock_compare(const struct origin *ours, const struct origin *theirs);

/* Whether what messages show is finer than what was assumed, or disproves it. */
bool clock_is_better(struct clock_gap fitted, struct clock_gap assumed);
