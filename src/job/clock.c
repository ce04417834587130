#include "job/clock.h"

static uint64_t boot_of(const struct host *host)
{
	return hash_bytes(host->boot_id, strlen(host->boot_id));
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
	if (ours == theirs || (ours->host.boot_id && ours->host.boot_id == theirs->host.boot_id))
		return (struct clock_gap){ 0 };
	if (!ours->host.name || !theirs->host.name)
		return (struct clock_gap){ SKEW_UNKNOWN, 0 };
	return (struct clock_gap){
		min_u64(max_u64(ours->analysis->settings.clock_skew, 1), SKEW_UNKNOWN),
		(uint64_t)ours->host.realtime_offset - (uint64_t)theirs->host.realtime_offset,
	};
}
