/* What registering cost in the whole job, by the line of the program that led to it. */
#pragma once

#include "base/ranges.h"
#include "model/core/origin.h"

struct site {
	char *name;			/* such as "exchange (work.c:45)" */
	const struct call_stack *stack; /* the costliest of those through it */
	uint64_t stack_time;
	uint64_t count, bytes, time;
	struct ranges ranks;
	uint32_t top_rank; /* that registered most often there, if there are ranks */
	uint64_t top_count, second_count;
};

/* Zeroed is none. */
struct sites {
	VECTOR(struct site *) list; /* the costliest first */
};

void sites_gather(struct sites *sites, struct origin *const *origins, size_t count);
void sites_free(struct sites *sites);
