/* A destroy call that waits for events to be acknowledged. */
#pragma once

#include "model/core/origin.h"
#include "schema/enums.h"

struct blocked_fact {
	const char *device; /* may be NULL */
	int32_t process;
	const char *call;
	uint64_t object;
	uint32_t qpn;
	enum event_source source;
	uint32_t taken, acknowledged;
	const struct call_stack *stack;
};

void blocked_began(struct origin *origin, const struct event *event,
		   const struct blocked_fact *fact);
void blocked_ended(struct origin *origin, int32_t process, uint64_t object);

/* How long a program must have waited in vain for `hang`. */
uint64_t hang_threshold(const struct origin *origin);
