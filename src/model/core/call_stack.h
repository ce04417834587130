/* Where in a program something was done. */
#pragma once

#include "base/alloc.h"
#include "base/buf.h"
#include "base/map.h"

/* Its strings are interned, and empty where unknown. */
struct frame {
	const char *function;
	const char *file;
	const char *module;
	uint32_t line;
	uint64_t offset;
};

struct call_stack {
	uint64_t id;
	uint32_t depth_seen;
	bool is_named; /* or else it has bare addresses, saved while the names were being found */
	VECTOR(struct frame) frames; /* the innermost first */
};

/* 0 for NULL. */
static inline uint64_t call_stack_id(const struct call_stack *stack)
{
	return stack ? stack->id : 0;
}

/* NULL for id 0. Its frames may come later. */
struct call_stack *call_stack_obtain(struct map *stacks, uint64_t id);

/* Every file of a job repeats a stack, so a depth that was seen before is ignored. */
void call_stack_add(struct call_stack *stack, uint32_t depth, const struct frame *frame,
		    bool is_named);

bool frame_is_in_library(const struct frame *frame);
/* Whether the name of a frame's module starts so. `stack` may be NULL. */
bool call_stack_passes_through(const struct call_stack *stack, const char *module);

/* Such as "main (demo.c:12)". */
void frame_describe(struct buf *out, const struct frame *frame);

/* " in " and the innermost frame, and the program's if that is a library's; or nothing. */
void call_stack_add_place(struct buf *out, const struct call_stack *stack);

/* Likewise, with the call that led there: a helper alone seldom tells two uses apart. */
void call_stack_add_path(struct buf *out, const struct call_stack *stack);

/* The innermost frame that is not a library's, or else the innermost. NULL if there is none. */
const struct frame *call_stack_own_frame(const struct call_stack *stack);

/* Whether a library made the call, and not the program. `stack` may be NULL. */
bool call_stack_begins_in_library(const struct call_stack *stack);

void call_stacks_free(struct map *stacks);
