/* A mail often holds the same lines twice, once as a quotation. They happened once. */
#pragma once

#include "base/map.h"

/* More events than anyone pastes. Long traces are spared the work. */
enum { REPEATS_MAX_EVENTS = 4096 };

struct repeats {
	struct map seen; /* by time, type and text */
	uint64_t last_hash;
	uint64_t stretch; /* counts the breaks in the text */
};

/*
 * Two like events in one unbroken stretch are both real: the clock is coarse. With a time of 0, the
 * event before must be alike too.
 */
bool repeats_has_seen(struct repeats *repeats, uint64_t time, const void *type, struct span text,
		      bool after_break);
void repeats_free(struct repeats *repeats);
