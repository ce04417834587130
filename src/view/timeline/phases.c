#include "view/timeline/phases.h"

#include "model/core/analysis.h"

const char *phase_name(enum phase_kind kind)
{
	static const char *const names[] = { "mapped", "registered", "being invalidated", "pinned",
					     "waiting" };

	return names[kind];
}

struct stretch life_extent(const struct life *life)
{
	bool runs_on = life->end == LIFE_OPEN &&
		       !(life->kind == LIFE_REGION && region_of(life)->ending == ENDING_EXIT);

	return (struct stretch){ life->start_time,
				 max_u64(life->start_time, runs_on ? life->object.trace->last_time
								   : life->last_time) };
}

/* Begins another phase at `time`, if that was seen and leaves room. */
static size_t split(struct phase *phases, size_t count, enum phase_kind kind, uint64_t time)
{
	struct phase *last = &phases[count - 1];

	if (!time || time >= last->time.end)
		return count;
	if (time <= last->time.start) {
		last->kind = kind;
		return count;
	}
	phases[count] = (struct phase){ kind, { time, last->time.end } };
	last->time.end = time;
	return count + 1;
}

size_t life_phases(const struct life *life, struct phase phases[MAX_PHASES])
{
	phases[0] = (struct phase){ life->kind == LIFE_PIN ? PHASE_PINNED : PHASE_WAITING,
				    life_extent(life) };
	if (life->kind == LIFE_PIN)
		return split(phases, 1, PHASE_INVALIDATING, pin_of(life)->invalidated_at);
	if (life->kind != LIFE_REGION)
		return 1;

	const struct region *region = region_of(life);
	uint64_t dying = region->invalidating_at ? region->invalidating_at : region->invalid_at;

	phases[0].kind = region->type == REGION_FAST_REG && life->start_seen ? PHASE_MAPPED
									     : PHASE_REGISTERED;

	size_t count = phases[0].kind == PHASE_MAPPED
			       ? split(phases, 1, PHASE_REGISTERED, region->exposed_at)
			       : 1;

	return split(phases, count, PHASE_INVALIDATING, dying);
}

void life_track_name(struct buf *out, const struct life *life, bool name_file)
{
	const struct object *object = &life->object;

	if (life->kind == LIFE_WAIT)
		buf_addf(out, "RNR waits of QP 0x%x", object->qpn);
	else
		buf_addf(out, "%s %s", life->family, life->kind == LIFE_PIN ? "pins" : "regions");
	if (!life->is_kernels && object->has & HAS_PID)
		buf_addf(out, " of pid %d", object->pid);
	if (object->device)
		buf_addf(out, " on %s", object->device);
	if (name_file)
		buf_addf(out, " in %s", object->trace->name);
}
