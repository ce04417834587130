#include "base/series.h"

static void double_step(struct series *series)
{
	for (size_t i = 0; i < series->count; i++)
		series->peaks[i / 2] =
			i % 2 ? max_u64(series->peaks[i / 2], series->peaks[i]) : series->peaks[i];
	series->count = (series->count + 1) / 2;
	series->step *= 2;
}

void series_set(struct series *series, uint64_t time, uint64_t level)
{
	if (!series->step) {
		series->start = time;
		series->step = NS_PER_US;
	}
	/* Most calls fall in the last step, and need no division. */
	if (elapsed(series->start, time) >= series->count * series->step) {
		while (elapsed(series->start, time) / series->step >= SERIES_MAX_STEPS)
			double_step(series);
		while (series->count <= elapsed(series->start, time) / series->step)
			series->peaks[series->count++] = series->level;
	}
	series->peaks[series->count - 1] = max_u64(series->peaks[series->count - 1], level);
	series->level = level;
}
