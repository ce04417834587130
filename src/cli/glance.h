/* What the start of a recording says about it. */
#pragma once

#include "cli/inputs.h"
#include "job/job.h"

struct glance {
	struct host host;
	bool has_rank, has_events, is_log;
};

/* The host's names are interned in `scratch`. */
int glance_at(const struct inputs *inputs, size_t index, struct analysis *scratch,
	      struct glance *glance, struct error *error);
