#include "model/core/life_class.h"

struct stretch life_extent(const struct life *life)
{
	bool runs_on = life->end == LIFE_OPEN && !life->is_left_behind;

	return (struct stretch){ life->start_time,
				 max_u64(life->start_time, runs_on ? life->object.trace->last_time
								   : life->last_time) };
}

struct cell life_duration(const struct life *life)
{
	uint64_t end = life->end == LIFE_OPEN ? life->object.trace->last_time : life->last_time;

	return number_if(life->start_seen && (life->end == LIFE_OPEN || life->end == LIFE_ENDED),
			 elapsed(life->start_time, end));
}

void bar_enter(struct bar *bar, const struct phase_kind *kind, uint64_t time)
{
	struct phase *last = &bar->phases[bar->count - 1];

	if (!time || time >= last->time.end || kind == last->kind)
		return;
	if (time <= last->time.start || bar->count == MAX_PHASES) {
		last->kind = kind;
		return;
	}
	bar->phases[bar->count++] = (struct phase){ kind, { time, last->time.end } };
	last->time.end = time;
}

void bar_point_at_end(struct bar *bar, const struct life *life, const char *arrow)
{
	const struct phase *last = &bar->phases[bar->count - 1];

	if (last->kind->role != ROLE_ENDING || life->end != LIFE_ENDED)
		return;
	bar->arrow = arrow;
	bar->arrow_time = last->time;
}

void life_draw(const struct life *life, struct bar *bar)
{
	bar->phases[0] = (struct phase){ life->kind->phases, life_extent(life) };
	bar->count = 1;
	bar->arrow = NULL;
	if (life->kind->draw)
		life->kind->draw(life, bar);
}
