#include "model/core/level_log.h"

enum { MAX_STEPS = 1024 };

/* Joins `step` to `last` if it is near enough. */
static bool join(const struct level_log *log, struct level_step *last, struct level_step step)
{
	if (elapsed(last->time.start, step.time.end) >= log->grain)
		return false;
	last->time.end = max_u64(last->time.end, step.time.end);
	last->peak = max_u64(last->peak, step.peak);
	last->level = step.level;
	return true;
}

static void coarsen(struct level_log *log)
{
	struct level_step *steps = log->steps.items;
	size_t kept = 1;

	log->grain = log->grain > UINT64_MAX / 2 ? UINT64_MAX : 2 * log->grain + NS_PER_US;
	for (size_t i = 1; i < log->steps.count; i++)
		if (!join(log, &steps[kept - 1], steps[i]))
			steps[kept++] = steps[i];
	log->steps.count = kept;
}

void level_log_add(struct level_log *log, uint64_t time)
{
	const struct level_step step = { { time, time }, log->now, log->now };

	if (log->steps.count && join(log, &log->steps.items[log->steps.count - 1], step))
		return;
	while (log->steps.count == MAX_STEPS)
		coarsen(log);
	*vector_push(&log->steps) = step;
}
