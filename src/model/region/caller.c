#include "model/region/caller.h"

#include "model/core/call_stack.h"

void caller_registered(struct origin *origin, int32_t pid, const struct call_stack *stack,
		       uint64_t bytes, uint64_t time)
{
	uint64_t id = call_stack_id(stack);
	const struct rank_place *place = pid_place(origin, pid);
	struct caller *caller = map_get(&caller_in(origin)->by_stack, id, place->rank);

	if (!caller) {
		caller = xmalloc(sizeof(*caller));
		*caller = (struct caller){ .stack = stack, .place = *place };
		map_put(&caller_in(origin)->by_stack, id, place->rank, caller);
	}
	caller->count++;
	caller->bytes += bytes;
	caller->time += time;
}

static void release(struct origin *origin)
{
	map_free(&caller_in(origin)->by_stack, free);
}

const struct model caller_model = {
	.state_size = sizeof(struct caller_state),
	.reduce = model_keeps_all,
	.release = release,
};
