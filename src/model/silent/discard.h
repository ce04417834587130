/* Signalled sends that a reset dropped with no completion. */
#pragma once

#include "model/core/origin.h"

struct discard_fact {
	const char *device;
	int32_t process;
	uint32_t qpn;
	uint32_t sends, receives;
	bool was_given_up; /* the program had polled for them in vain, so the reset is no cause */
	/* NULL if this only lowers the count, as a completion from before the reset was polled. */
	const struct call_stack *stack;
};

void discard_seen(struct origin *origin, const struct event *event,
		  const struct discard_fact *fact);
