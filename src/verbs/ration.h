/* Bounds an event that could repeat with traffic: a burst, and then one for each interval. */
#pragma once

#include "base/util.h"

struct ration {
	uint32_t used;
	uint64_t last;
};

static inline bool ration_allows(struct ration *ration, uint32_t burst, uint64_t interval,
				 uint64_t time)
{
	if (ration->used < burst)
		ration->used++;
	else if (elapsed(ration->last, time) < interval)
		return false;
	ration->last = time;
	return true;
}
