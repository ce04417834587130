#include "job/clock/clock.h"

static uint64_t boot_of(const struct host *host)
{
	return hash_text(host->boot_id);
}

void clock_meet(struct job_clock *clock, const struct host *host)
{
	if (!host->name)
		return;

	int64_t *offset = map_get(&clock->boots, boot_of(host), 0);

	if (!clock->boots.count || host->realtime_offset < clock->least_offset)
		clock->least_offset = host->realtime_offset;
	if (!offset) {
		offset = xmalloc(sizeof(*offset));
		*offset = INT64_MAX;
		map_put(&clock->boots, boot_of(host), 0, offset);
	}
	if (host->realtime_offset < *offset)
		*offset = host->realtime_offset;
}

uint64_t clock_shift(const struct job_clock *clock, const struct host *host)
{
	const int64_t *offset = host->name ? map_get(&clock->boots, boot_of(host), 0) : NULL;

	return offset ? (uint64_t)*offset - (uint64_t)clock->least_offset : 0;
}

void clock_free(struct job_clock *clock)
{
	map_free(&clock->boots, free);
}

/* Each recording's own offset is the fresher, where real time has been set since the boot. */
struct clock_gap clock_compare(const struct origin *ours, const struct origin *theirs)
{
	const struct host *a = &ours->host, *b = &theirs->host;

	if (ours == theirs || (a->boot_id && a->boot_id == b->boot_id))
		return (struct clock_gap){ 0 };
	if (!a->name || !b->name)
		return (struct clock_gap){ SKEW_UNKNOWN, 0 };

	const struct clock_gap assumed = {
		min_u64(max_u64(ours->analysis->settings.clock_skew, 1), SKEW_UNKNOWN),
		(uint64_t)a->realtime_offset - (uint64_t)b->realtime_offset,
	};
	const struct clock_gap fitted = { max_u64(a->fit.error + b->fit.error, 1),
					  a->fit.offset - b->fit.offset };

	const struct clock_gap *pair =
		map_get(&ours->analysis->clock_pairs, (uintptr_t)a->boot_id, (uintptr_t)b->boot_id);
	struct clock_gap best = assumed;

	if (a->fit.boot_id && a->fit.boot_id == b->fit.boot_id && clock_is_better(fitted, best))
		best = fitted;
	if (!pair)
		return best;

	const struct clock_gap direct = { pair->skew, ours->trace->shift + pair->offset -
							      theirs->trace->shift };

	return clock_is_better(direct, best) ? direct : best;
}

bool clock_is_better(struct clock_gap fitted, struct clock_gap assumed)
{
	uint64_t apart = min_u64(fitted.offset - assumed.offset, assumed.offset - fitted.offset);

	return fitted.skew < assumed.skew || apart > fitted.skew + assumed.skew;
}
