/*
 * Memory windows. Each binding is a region with a key of its own, so that the checks of a request
 * serve both. Until its first one, a window has a binding of no memory.
 */
#pragma once

#include "model/region/user.h"

struct window_fact {
	const struct event *event;
	const char *device;
	int32_t process;
	uint32_t qpn, rkey;
	uint64_t posted; /* 0 if the time is the event's */
	const struct call_stack *stack;

	/* Of a bind. */
	uint32_t type, region_lkey, access;
	uint64_t address, length;
};

/* Why the device is going to refuse a bind or an invalidation. Zeroed is no reason. */
struct window_doubt {
	struct buf text; /* sentences */
	enum rule rule;
	uint32_t key; /* of the region, if that is at fault */
};

/* Takes the event, device, process, rkey and stack from `fact`. */
void window_made(struct origin *origin, const struct window_fact *fact, uint64_t id, uint64_t pd);
void window_freed(struct origin *origin, const struct window_fact *fact, uint64_t id);

/* Each fills in `doubt`, and changes nothing, if it finds such a reason. */
void window_bound(struct origin *origin, const struct window_fact *fact,
		  const struct domain *qp_domain, struct window_doubt *doubt);
void window_invalidated(struct origin *origin, const struct window_fact *fact, const char *ending,
			struct window_doubt *doubt);
