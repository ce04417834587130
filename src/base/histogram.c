#include "base/histogram.h"

enum { STEPS = 1 << HISTOGRAM_STEP_BITS };

static size_t bucket_of(uint64_t value)
{
	if (value < STEPS)
		return (size_t)value;

	unsigned shift = 63 - HISTOGRAM_STEP_BITS - (unsigned)__builtin_clzll(value);

	return (size_t)shift * STEPS + (size_t)(value >> shift);
}

static uint64_t bucket_middle(size_t bucket)
{
	if (bucket < STEPS)
		return bucket;

	size_t shift = bucket / STEPS - 1;

	return ((uint64_t)(bucket % STEPS + STEPS) << shift) + (UINT64_C(1) << shift) / 2;
}

void histogram_add(struct histogram *histogram, uint64_t value)
{
	histogram->min = histogram->count ? min_u64(histogram->min, value) : value;
	histogram->max = max_u64(histogram->max, value);
	histogram->count++;
	histogram->sum += value;
	histogram->buckets[bucket_of(value)]++;
}

void histogram_add_all(struct histogram *histogram, const struct histogram *more)
{
	if (!more->count)
		return;
	histogram->min = histogram->count ? min_u64(histogram->min, more->min) : more->min;
	histogram->max = max_u64(histogram->max, more->max);
	histogram->count += more->count;
	histogram->sum += more->sum;
	for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++)
		histogram->buckets[i] += more->buckets[i];
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
	uint64_t rank = (histogram->count * percent + 99) / 100, seen = 0;

	for (size_t i = 0; rank < histogram->count && i < HISTOGRAM_BUCKETS; i++) {
		seen += histogram->buckets[i];
		if (seen && seen >= rank)
			return max_u64(histogram->min, min_u64(bucket_middle(i), histogram->max));
	}
	return histogram->max;
}

uint64_t histogram_count_below(const struct histogram *histogram, uint64_t limit)
{
	uint64_t count = 0;

	if (limit > histogram->max)
		return histogram->count;
	if (limit <= histogram->min)
		return 0;
	for (size_t i = 0; i < HISTOGRAM_BUCKETS && bucket_middle(i) < limit; i++)
		count += histogram->buckets[i];
	return count;
}

static uint64_t next_bound(uint64_t bound)
{
	if (!bound)
		return NS_PER_US;
	if (bound > UINT64_MAX / 4)
		return UINT64_MAX;
	return bound % 3 ? bound * 3 : bound / 3 * 10;
}

size_t histogram_bars(const struct histogram *histogram,
		      struct histogram_bar bars[HISTOGRAM_MAX_BARS])
{
	uint64_t shown = 0;
	size_t used = 0;

	for (uint64_t from = 0, to; shown < histogram->count; from = to) {
		to = next_bound(from);

		uint64_t below =
			to == UINT64_MAX ? histogram->count : histogram_count_below(histogram, to);

		if (below)
			bars[used++] = (struct histogram_bar){ from, to, below - shown };
		shown = below;
	}
	return used;
}
