#include "model/region/region.h"

#include "model/core/origin.h"
#include "model/region/keyed.h"

const char *ending_name(enum ending ending)
{
	static const char *const names[ENDING_COUNT] = {
		[ENDING_NONE] = "unknown",
		[ENDING_REMOTE] = "remote",
		[ENDING_LOCAL] = "local",
		[ENDING_NEVER_REGISTERED] = "never-registered",
		[ENDING_TEARDOWN] = "teardown",
		[ENDING_UNSEEN] = "unseen",
		[ENDING_DEREGISTERED] = "deregistered",
		[ENDING_EXIT] = "leaked",
	};

	return names[ending];
}

const char *ending_words(enum ending ending)
{
	static const char *const words[ENDING_COUNT] = {
		[ENDING_REMOTE] = "invalidated remotely",
		[ENDING_LOCAL] = "invalidated locally",
		[ENDING_NEVER_REGISTERED] = "never registered",
		[ENDING_TEARDOWN] = "at teardown",
		[ENDING_DEREGISTERED] = "deregistered",
		[ENDING_EXIT] = "left to the end of the process",
		[ENDING_UNSEEN] = "with no invalidation in the trace",
	};

	return words[ending];
}

static void count_bytes(struct origin *origin, uint64_t before, uint64_t now)
{
	struct region_totals *totals = region_totals(origin);

	totals->bytes += now - before;
	origin_move_gauge(origin, MODEL_region, &totals->live_bytes, now - before);
}

const char *region_type_name(enum region_type type)
{
	static const char *const names[] = { "fast-reg", "user", "dma", "fmr", "other" };

	return names[type];
}

const char *memory_kind_name(enum memory_kind kind)
{
	static const char *const names[] = { "host", "device", "dma-buf", "on-demand" };

	return names[kind];
}

/* On-demand paging pins nothing, and such a region may span the whole address space. */
static uint64_t held_bytes(const struct region *region)
{
	return region->memory == MEMORY_ON_DEMAND ? 0 : region->life.object.len;
}

/* What it costs its owner. */
static uint64_t charged_bytes(const struct region *region)
{
	return region->pinned ? region->pinned : held_bytes(region);
}

static void join_holder(struct origin *origin, struct region *region)
{
	region->holder = holder_of(origin, &region->life);
	region->holder->registrations += region->life.start_seen;
	region->holder->live++;
	region->holder->live_bytes += charged_bytes(region);
}

static void leave_holder(const struct origin *origin, struct region *region)
{
	struct holder *holder = region->holder;
	uint64_t exposure;

	region->holder = NULL;
	/* The last figures of a recording show what is live when it ends. */
	if (region->life.end == LIFE_OPEN && !region->ending)
		return;
	holder->last_time = origin->now;
	holder->live--;
	holder->live_bytes -= charged_bytes(region);
	if (region_exposure(region, &exposure) && !region->permanent)
		holder_measure(holder, MODEL_region, exposure);
}

void region_count_start(struct origin *origin, struct region *region)
{
	struct region_totals *totals = region_totals(origin);

	if (!region->life.start_seen) {
		totals->begun_earlier++;
		if (region->life.is_vouched)
			join_holder(origin, region);
		return;
	}
	totals->uses++;
	if (region->endless) {
		totals->bytes += region->life.object.len;
		holder_of(origin, &region->life)->registrations++;
		return;
	}
	if (unlikely(keyed_in(origin)->count))
		keyed_absorb(origin, region);
	count_bytes(origin, 0, held_bytes(region));
	if (region->registration_took)
		histogram_add(&totals->registration, region->registration_took);
	join_holder(origin, region);
}

void region_uncount(struct origin *origin, struct region *region)
{
	struct region_totals *totals = region_totals(origin);

	if (region->life.start_seen) {
		totals->uses--;
		totals->bytes -= region->life.object.len;

		struct holder *holder = holder_of(origin, &region->life);

		holder->registrations -= holder->registrations > 0;
	} else {
		totals->begun_earlier--;
		region->life.end = LIFE_END_UNTRACED;
		if (region->holder)
			leave_holder(origin, region);
	}
}

void region_correct_length(struct origin *origin, struct region *region, uint64_t length)
{
	if (region->holder) {
		count_bytes(origin, region->life.object.len, length);
		region->holder->live_bytes += length - region->life.object.len;
	}
	region->life.object.len = length;
}

/* Between equals, the order of the files decides, whichever was read first. */
static bool is_shorter(const struct long_life *life, const struct object *other, uint64_t duration)
{
	return life->duration != duration ? life->duration < duration
					  : life->object.trace->index > other->trace->index;
}

static void rank_by_length(struct region_totals *totals, const struct object *object,
			   uint64_t start_time, uint64_t duration, const char *outcome)
{
	size_t at = totals->longest_count;

	if (at == LONGEST_KEPT && !is_shorter(&totals->longest[--at], object, duration))
		return;
	totals->longest_count = at + 1;
	for (; at && is_shorter(&totals->longest[at - 1], object, duration); at--)
		totals->longest[at] = totals->longest[at - 1];
	totals->longest[at] = (struct long_life){ *object, start_time, duration, outcome };
}

void region_add_totals(void *sum, const void *other)
{
	struct region_totals *totals = sum;
	const struct region_totals *more = other;

	totals->uses += more->uses;
	totals->bytes += more->bytes;
	totals->live_at_end += more->live_at_end;
	totals->begun_earlier += more->begun_earlier;
	totals->endless += more->endless;
	totals->buffers += more->buffers;
	for (size_t i = 0; i < ENDING_COUNT; i++)
		totals->endings[i] += more->endings[i];
	histogram_add_all(&totals->exposure, &more->exposure);
	histogram_add_all(&totals->invalidation, &more->invalidation);
	histogram_add_all(&totals->registration, &more->registration);
	for (const struct long_life *it = more->longest; it < more->longest + more->longest_count;
	     it++)
		rank_by_length(totals, &it->object, it->start_time, it->duration, it->outcome);
	totals->pool.allocated += more->pool.allocated;
	totals->pool.freed += more->pool.freed;
	totals->pool.refills += more->pool.refills;
	totals->pool.waits += more->pool.waits;
}

void region_retire(struct origin *origin, struct region *region)
{
	struct region_totals *totals = region_totals(origin);
	struct life *life = &region->life;
	uint64_t exposure;

	life->is_left_behind = region->ending == ENDING_EXIT;
	life->outcome = life->end == LIFE_OPEN && !life->is_left_behind
				? "live"
				: ending_name(region->ending);
	if (region->endless && life->end == LIFE_END_UNTRACED) {
		life->outcome = "untraced";
		totals->endless += life->start_seen;
	}
	if (region->ending == ENDING_LOCAL && region->invalidating_at && region->invalid_at)
		histogram_add(&totals->invalidation,
			      elapsed(region->invalidating_at, region->invalid_at));
	if (region_exposure(region, &exposure) && !region->permanent)
		histogram_add(&totals->exposure, exposure);
	totals->endings[region->ending]++;
	if (life->start_seen && !region->endless) {
		origin_move_gauge(origin, MODEL_region, &totals->live_bytes, -held_bytes(region));
		totals->live_at_end += life->end == LIFE_OPEN;
		if ((life->end == LIFE_OPEN || life->end == LIFE_ENDED) && !region->permanent)
			rank_by_length(totals, &life->object, life->start_time,
				       elapsed(life->start_time, origin->now), life->outcome);
	}
	if (region->holder)
		leave_holder(origin, region);
	origin_retire(origin, life);
	geometry_free(region->geometry);
	region->geometry = NULL;
}
