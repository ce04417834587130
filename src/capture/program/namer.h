/* Names the frames of call stacks on a thread of its own: a debug file may take long to read. */
#pragma once

#include <stdatomic.h>

#include "base/alloc.h"
#include "base/buf.h"

struct raw_frame {
	uint64_t offset;
	char *path;
	struct module *module; /* the namer's own */
};

struct raw_stack {
	uint64_t id, time;
	VECTOR(struct raw_frame) frames;
	VECTOR(struct buf) records; /* of rdmatrace_frame, once `is_named` */
	atomic_bool is_named;
	bool has_addresses_saved; /* for the caller */
	struct raw_stack *_Atomic next;
};

struct namer *namer_new(void);

/* Takes an ITEM_STACK. The result, and those after it in `next`, last as long as the namer. */
struct raw_stack *namer_add(struct namer *namer, uint64_t time, struct span item);

/* Frees what a named stack holds. */
void raw_stack_empty(struct raw_stack *stack);

/* Does not wait for a stack that is still being named, and then frees nothing. */
void namer_free(struct namer *namer);
