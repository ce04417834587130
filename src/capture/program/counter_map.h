/* Turns readings of the CPU's counter into CLOCK_MONOTONIC, and keeps their order. */
#pragma once

#include "base/util.h"
#include "tracepoint/counter.h"

struct counter_point {
	uint64_t ticks, time;
};

/* Zeroed is ready. Times are right between the last two points, and ordered everywhere. */
struct counter_map {
	struct counter_point from, to;
	double slope;
	struct counter_point rated_at;
	uint64_t scale; /* a little too small, so that a clock made with it is never ahead; or 0 */
};

/* Whether the kernel keeps time by the counter. */
bool counter_is_trusted(void);
struct counter_point counter_point_now(void);

void counter_map_add(struct counter_map *map, struct counter_point point);
uint64_t counter_map_time_outside(const struct counter_map *map, uint64_t ticks);

static inline uint64_t counter_map_time(const struct counter_map *map, uint64_t ticks)
{
	if (unlikely(ticks < map->from.ticks || ticks >= map->to.ticks))
		return counter_map_time_outside(map, ticks);
	return map->from.time +
	       (uint64_t)(int64_t)((double)(int64_t)(ticks - map->from.ticks) * map->slope);
}
