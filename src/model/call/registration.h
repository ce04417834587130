/* Registrations of a process's memory that failed. The verdict waits a little, for a retry. */
#pragma once

#include "base/list.h"
#include "model/core/origin.h"
#include "schema/enums.h"

/* Each figure is 0 if it is unknown. */
struct refusal_fact {
	const char *device;
	int32_t process;
	uint64_t address, iova, length;
	uint32_t access;
	enum memory_kind memory;
	int32_t error; /* positive */
	enum range_state range;
	bool has_memlock;    /* a limit is known to apply */
	bool pinning_failed; /* the kernel is known to have refused the pages themselves */
	uint64_t memlock, pinned;
	uint64_t regions, max_regions;
	uint64_t mappings, max_mappings;
	const struct call_stack *stack;
	const char *call;    /* NULL in a recording of the kernel */
	const char *holders; /* a sentence on the call stacks that hold the most; may be NULL */
};

struct refusal_state {
	struct link waiting; /* the oldest first */
	size_t count;
};

static inline struct refusal_state *refusal_in(const struct origin *origin)
{
	return origin->state[MODEL_refusal];
}

void refusal_add(struct origin *origin, const struct event *event, const struct refusal_fact *fact);

/* The process has registered this memory. Only its process, range and kind are used. */
void refusal_retried(struct origin *origin, const struct refusal_fact *success);
/* It has gone on to set up a QP. */
void refusal_survived(struct origin *origin, int32_t process);
