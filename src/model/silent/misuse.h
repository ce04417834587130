/* Misuses of registered memory that the tracer proves by itself. */
#pragma once

#include "model/core/origin.h"
#include "schema/enums.h"

struct fork_fact {
	enum fork_hazard hazard;
	struct object region; /* one of them, with the stack of the fork as its call */
	int32_t child, signal;
	uint32_t regions, partial;
	uint64_t page_size;
};

void fork_was_unsafe(struct origin *origin, const struct event *event,
		     const struct fork_fact *fact);

struct buffer_change {
	struct object buffer;  /* with its QP, its key, and the stack of the post as its call */
	const char *operation; /* as a sentence starts */
	bool is_signalled;
	bool is_shared_with_receive; /* which was never polled */
	uint64_t from, to;	     /* the change is among these bytes of the message */
};

void buffer_was_changed(struct origin *origin, const struct event *event,
			const struct buffer_change *change);
