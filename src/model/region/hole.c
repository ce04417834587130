#include "model/region/hole.h"

enum { MAX_HOLES = 1024 };

/* Its part of a process. */
struct holes {
	VECTOR(struct hole) ring;
	size_t oldest; /* once it is full */
};

void hole_made(struct origin *origin, const struct event *event, int32_t id,
	       const struct hole *hole)
{
	struct holes *holes = process_state(process_obtain(origin, id), MODEL_hole);
	struct hole *slot;

	if (holes->ring.count < MAX_HOLES || hole_in(origin)->keeps_all) {
		slot = vector_push(&holes->ring);
	} else {
		slot = &holes->ring.items[holes->oldest];
		holes->oldest = (holes->oldest + 1) % holes->ring.count;
		evidence_free(&slot->evidence);
	}
	hole_in(origin)->has_had_any = true;
	*slot = *hole;
	slot->time = origin->now;
	evidence_add(&slot->evidence, event, "its memory is unmapped");
}

const struct hole *hole_find(const struct user_region *region, uint64_t address, uint64_t length,
			     uint64_t before)
{
	const struct holes *holes = region->owner ? region->owner->state[MODEL_hole] : NULL;
	const struct hole *first = NULL;

	for (size_t age = holes ? holes->ring.count : 0; age--;) {
		const struct hole *hole =
			&holes->ring.items[(holes->oldest + age) % holes->ring.count];

		if (hole->time < region->use.life.start_time)
			break;
		if (hole->time <= before &&
		    (address - hole->address < hole->length || hole->address - address < length))
			first = hole;
	}
	return first;
}

static void keep_if_holed(struct origin *origin, struct user_region *region)
{
	if (region->use.exposed_at &&
	    hole_find(region, region->use.user_address, region->use.life.object.len, origin->now))
		region->kept_in = user_region_in(origin)->keeping;
}

void hole_keep_all(struct origin *origin)
{
	hole_in(origin)->keeps_all = true;
	user_region_in(origin)->on_end = keep_if_holed;
}

static void release_holes(void *context)
{
	struct holes *holes = context;

	for (size_t i = 0; i < holes->ring.count; i++)
		evidence_free(&holes->ring.items[i].evidence);
	free(holes->ring.items);
	memset(&holes->ring, 0, sizeof(holes->ring));
}

static void reduce(struct origin *origin)
{
	struct process *process;

	map_for_each(process, &origin->processes.by_pid)
		if (process->state[MODEL_hole] && !hole_in(origin)->keeps_all)
			release_holes(process->state[MODEL_hole]);
}

const struct model hole_model = {
	.state_size = sizeof(struct hole_state),
	.process_size = sizeof(struct holes),
	.reduce = reduce,
	.release_process = release_holes,
};
