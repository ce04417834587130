/* The clock and the median, for the benchmarks that time single calls. */
#pragma once

#include <stdlib.h>
#include <time.h>

static inline double now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static inline int ascending(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

/* Sorts them. */
static inline double median_of(double *times, size_t count)
{
	qsort(times, count, sizeof(*times), ascending);
	return times[count / 2];
}
