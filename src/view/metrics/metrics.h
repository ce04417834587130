/* The figures in Prometheus's text format. */
#pragma once

#include "job/job.h"

/* What must outlast one scrape. Zeroed is ready, but for `max_processes`. */
struct metrics {
	uint64_t max_processes; /* that get series of their own; the rest are summed */
	/* A finding may be withdrawn, but a counter must never fall. */
	uint64_t findings[RULE_COUNT][LEVEL_NOTE + 1];
};

/* Call job_settle() first. */
void metrics_write(struct metrics *metrics, struct buf *out, const struct job *job);
