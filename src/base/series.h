/* A level over time in fixed memory: its peak in each of a few equal steps. Zeroed is empty. */
#pragma once

#include "base/util.h"

enum { SERIES_MAX_STEPS = 48 };

struct series {
	uint64_t start;
	uint64_t step;
	uint64_t level;
	size_t count;
	uint64_t peaks[SERIES_MAX_STEPS];
};

void series_set(struct series *series, uint64_t time, uint64_t level);
