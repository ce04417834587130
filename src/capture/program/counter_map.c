#include "capture/program/counter_map.h"

#include "capture/host/host.h"
#include "capture/own/facts.h"

#define RATING_TIME NS_PER_MS

enum { TRIES = 4, SHAVED_SHARE = 10000 };

bool counter_is_trusted(void)
{
	return HAS_COUNTER &&
	       !strcmp(host_read((struct host_files){ "" },
				 "/sys/devices/system/clocksource/clocksource0/current_clocksource")
			       .text,
		       "tsc");
}

/* An interrupt between the readings would shift the point, so the closest ones count. */
struct counter_point counter_point_now(void)
{
	struct counter_point best = { 0 };
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < TRIES; i++) {
		uint64_t before = counter_read(), time = monotonic_now();
		uint64_t took = counter_read() - before;

		if (took <= least) {
			best = (struct counter_point){ before + took / 2, time };
			least = took;
		}
	}
	return best;
}

static double slope_between(struct counter_point from, struct counter_point to)
{
	return to.ticks > from.ticks
		       ? (double)elapsed(from.time, to.time) / (double)(to.ticks - from.ticks)
		       : 0;
}

static void rate(struct counter_map *map, struct counter_point point)
{
	if (map->rated_at.time && point.time - map->rated_at.time < RATING_TIME)
		return;

	double slope = map->rated_at.time ? slope_between(map->rated_at, point) : 0;

	/* A program counts on from one reading of the clock for so many ticks, not nanoseconds. */
	map->scale =
		slope < 2 ? (uint64_t)(slope * (double)(UINT64_C(1) << COUNTER_SCALE_SHIFT)) : 0;
	map->scale -= map->scale / SHAVED_SHARE;
	map->rated_at = point;
}

void counter_map_add(struct counter_map *map, struct counter_point point)
{
	map->from = map->to.time ? map->to : point;
	map->to = point;
	map->slope = slope_between(map->from, map->to);
	rate(map, point);
}

uint64_t counter_map_time_outside(const struct counter_map *map, uint64_t ticks)
{
	/* After a suspend the counter may start again, and then tells nothing of this stretch. */
	if (map->to.ticks < map->from.ticks)
		return map->to.time;
	if (ticks < map->from.ticks)
		return map->from.time;

	double ahead = (double)(ticks - map->to.ticks) * map->slope;

	return map->to.time + 1 + (ahead < (double)INT64_MAX ? (uint64_t)ahead : INT64_MAX);
}
