/* Counts of what a program did at each place, for things whose lives no summary keeps. */
#pragma once

#include "model/core/origin.h"

enum deed_kind { DEED_REFUSAL, DEED_CQ, DEED_SRQ };

struct deed {
	enum deed_kind kind;
	const char *call; /* that was refused; may be NULL */
	uint32_t value;	  /* an errno, or the size of the queue */
	const struct call_stack *stack;
	struct rank_place place;
	uint64_t count;
};

struct deed_state {
	struct map by_likeness; /* visit this with map_for_each() */
};

static inline struct deed_state *deed_in(const struct origin *origin)
{
	return origin->state[MODEL_deed];
}

/* The object gives the call, the call stack and the rank. */
void deed_done(struct origin *origin, const struct object *object, enum deed_kind kind,
	       uint32_t value);
