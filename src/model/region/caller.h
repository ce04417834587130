/* What the registrations of each call stack cost in one recording. */
#pragma once

#include "model/core/origin.h"

struct caller {
	const struct call_stack *stack; /* NULL for those that have none */
	struct rank_place place;
	uint64_t count, bytes, time;
};

struct caller_state {
	struct map by_stack; /* and by rank; visit this with map_for_each() */
};

static inline struct caller_state *caller_in(const struct origin *origin)
{
	return origin->state[MODEL_caller];
}

/* `stack` may be NULL. */
void caller_registered(struct origin *origin, int32_t pid, const struct call_stack *stack,
		       uint64_t bytes, uint64_t time);
