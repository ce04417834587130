/* Percentiles in fixed memory, to within 1.6%. Zeroed is empty. */
#pragma once

#include "base/util.h"

enum {
	HISTOGRAM_STEP_BITS = 5, /* 32 buckets for each power of two */
	HISTOGRAM_BUCKETS = (65 - HISTOGRAM_STEP_BITS) << HISTOGRAM_STEP_BITS,
};

struct histogram {
	uint64_t count, sum, min, max;
	uint64_t buckets[HISTOGRAM_BUCKETS];
};

void histogram_add(struct histogram *histogram, uint64_t value);
void histogram_add_all(struct histogram *histogram, const struct histogram *more);

/* The nearest-rank percentile; 0 if there are no values. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);

/* How many values are less than `limit`. Exact where that is a power of two. */
uint64_t histogram_count_below(const struct histogram *histogram, uint64_t limit);

/* A few ranges that cover all values, for showing. Their bounds go 1, 3, 10, 30, ... */
struct histogram_bar {
	uint64_t from, to, count;
};

enum { HISTOGRAM_MAX_BARS = 40 };

size_t histogram_bars(const struct histogram *histogram,
		      struct histogram_bar bars[HISTOGRAM_MAX_BARS]);
