/* Memory that was unmapped while it was registered. */
#pragma once

#include "model/region/user.h"

/* Pages that a process gave back while a region held them. */
struct hole {
	uint64_t time;
	uint64_t address, length;
	const char *how;
	bool is_lazy;	/* the kernel may keep the pages after all */
	bool is_shared; /* so they may live on in another mapping */
	const struct call_stack *stack;
	struct evidence evidence;
};

struct hole_state {
	bool has_had_any;
	bool keeps_all;
};

static inline struct hole_state *hole_in(const struct origin *origin)
{
	return origin->state[MODEL_hole];
}

/* Takes all but the time and the evidence from `hole`. */
void hole_made(struct origin *origin, const struct event *event, int32_t id,
	       const struct hole *hole);

/* From now on, each hole and each region that it is in outlasts the recording. */
void hole_keep_all(struct origin *origin);

/* The first hole made in this range of the owner's addresses since the region's birth, or NULL. */
const struct hole *hole_find(const struct user_region *region, uint64_t address, uint64_t length,
			     uint64_t before);
