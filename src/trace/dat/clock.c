#include "trace/dat/clock.h"

static int by_time(const void *left, const void *right)
{
	const struct clock_sample *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

void clock_prepare(struct clock *clock)
{
	for (size_t cpu = 0; cpu < clock->cpus.count; cpu++) {
		struct clock_samples *samples = &clock->cpus.items[cpu];
		size_t kept = 0;

		qsort(samples->items, samples->count, sizeof(*samples->items), by_time);
		for (size_t i = 0; i < samples->count; i++)
			if (!kept || samples->items[i].time != samples->items[kept - 1].time)
				samples->items[kept++] = samples->items[i];
		samples->count = kept;
	}
}

void clock_free_samples(struct clock *clock)
{
	for (size_t cpu = 0; cpu < clock->cpus.count; cpu++)
		free(clock->cpus.items[cpu].items);
	free(clock->cpus.items);
	memset(&clock->cpus, 0, sizeof(clock->cpus));
}

/* The first of the two samples around `time`, or of the two nearest to it. */
static const struct clock_sample *find_pair(const struct clock_samples *samples, uint64_t time)
{
	size_t low = 0, high = samples->count - 1;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (samples->items[middle].time <= time)
			low = middle;
		else
			high = middle;
	}
	return &samples->items[low];
}

static uint64_t to_host(const struct clock_samples *samples, bool interpolates, uint64_t time)
{
	if (samples->count < 2)
		return samples->count ? time + samples->items[0].offset : time;

	const struct clock_sample *pair = find_pair(samples, time);
	int64_t interval = (int64_t)(pair[1].time - pair[0].time);
	uint64_t offset = pair[0].offset;

	if (interpolates && interval > 0) {
		uint64_t drift = (time - pair[0].time) * (pair[1].offset - pair[0].offset);

		offset += (uint64_t)((int64_t)(drift + (uint64_t)interval / 2) / interval);
	}
	return (time * pair[0].scale >> (pair[0].scale_shift & 63)) + offset;
}

uint64_t clock_convert(const struct clock *clock, uint32_t cpu, uint64_t time)
{
	if (cpu < clock->cpus.count)
		time = to_host(&clock->cpus.items[cpu], clock->interpolates, time);
	if (!clock->tsc_multiplier)
		return time;

	/* In halves, because the product has 96 bits. */
	uint64_t high = (time >> 32) * clock->tsc_multiplier;
	uint64_t low = (time & UINT32_MAX) * clock->tsc_multiplier;

	return (high << (32 - clock->tsc_shift)) + (low >> clock->tsc_shift);
}
