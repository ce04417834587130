#include "model/core/deed.h"

/* So that ever new sizes cannot fill the memory. */
enum { MAX_DEEDS = 1 << 16 };

void deed_done(struct origin *origin, const struct object *object, enum deed_kind kind,
	       uint32_t value)
{
	const struct call_stack *stack = object_stack(object);
	const uint64_t parts[] = { kind, hash_text(object->call), value, call_stack_id(stack) };
	uint64_t likeness = hash_bytes(parts, sizeof(parts));
	struct map *deeds = &deed_in(origin)->by_likeness;
	struct deed *deed = map_get(deeds, likeness, object->rank);

	if (!deed && deeds->count < MAX_DEEDS) {
		deed = xmalloc(sizeof(*deed));
		*deed = (struct deed){ .kind = kind,
				       .call = object->call,
				       .value = value,
				       .stack = stack,
				       .place = { object->has & HAS_RANK, object->rank } };
		map_put(deeds, likeness, object->rank, deed);
	}
	if (deed)
		deed->count++;
}

static void release(struct origin *origin)
{
	map_free(&deed_in(origin)->by_likeness, free);
}

const struct model deed_model = {
	.state_size = sizeof(struct deed_state),
	.reduce = model_keeps_all,
	.release = release,
};
