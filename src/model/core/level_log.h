/* How a gauge moved in one recording, so that those of several can be added up. Zeroed is empty. */
#pragma once

#include "base/alloc.h"
#include "model/core/loss.h"

/* One change, or in a long log several that lie close together. */
struct level_step {
	struct stretch time;
	uint64_t peak;
	uint64_t level; /* after it */
};

struct level_log {
	uint64_t now;
	uint64_t grain; /* changes within this long of a step's start join it */
	VECTOR(struct level_step) steps;
};

/* Notes the level that it has now. */
void level_log_add(struct level_log *log, uint64_t time);
