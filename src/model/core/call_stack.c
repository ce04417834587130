#include "model/core/call_stack.h"

#include <inttypes.h>

enum { MAX_FRAMES = 256 };

struct call_stack *call_stack_obtain(struct map *stacks, uint64_t id)
{
	struct call_stack *stack = map_get(stacks, id, 0);

	if (!stack && id) {
		stack = xcalloc(1, sizeof(*stack));
		stack->id = id;
		map_put(stacks, id, 0, stack);
	}
	return stack;
}

void call_stack_add(struct call_stack *stack, uint32_t depth, const struct frame *frame,
		    bool is_named)
{
	if (!stack || (stack->is_named && !is_named))
		return;
	if (is_named && !stack->is_named)
		stack->frames.count = stack->depth_seen = 0;
	stack->is_named = is_named;
	if (depth < stack->depth_seen || depth >= MAX_FRAMES)
		return;
	stack->depth_seen = depth + 1;
	/* The libraries' inline wrappers are not where the program made the call. */
	if (stack->frames.count || (!strstr(frame->file, "infiniband/verbs.h") &&
				    !strstr(frame->file, "rdma/rdma_verbs.h")))
		*vector_push(&stack->frames) = *frame;
}

bool frame_is_in_library(const struct frame *frame)
{
	const char *ending = strstr(basename(frame->module), ".so");

	return ending && (!ending[3] || ending[3] == '.');
}

bool call_stack_passes_through(const struct call_stack *stack, const char *module)
{
	for (size_t i = 0; stack && i < stack->frames.count; i++)
		if (!strncmp(basename(stack->frames.items[i].module), module, strlen(module)))
			return true;
	return false;
}

void frame_describe(struct buf *out, const struct frame *frame)
{
	if (*frame->function)
		buf_addf(out, "%s (", frame->function);
	if (*frame->file)
		buf_addf(out, "%s:%u", basename(frame->file), frame->line);
	else
		buf_addf(out, "%s+0x%" PRIx64, basename(frame->module), frame->offset);
	if (*frame->function)
		buf_addc(out, ')');
}

/* Adds the innermost frame, and gives the program's own after it; NULL if it has none. */
static const struct frame *add_innermost(struct buf *out, const struct call_stack *stack)
{
	if (!stack || !stack->frames.count)
		return NULL;
	buf_adds(out, " in ");
	frame_describe(out, &stack->frames.items[0]);
	for (size_t i = 1; i < stack->frames.count; i++)
		if (!frame_is_in_library(&stack->frames.items[i]))
			return strcmp(stack->frames.items[i].function, "_start")
				       ? &stack->frames.items[i]
				       : NULL;
	return NULL;
}

static void add_caller(struct buf *out, const struct frame *caller)
{
	if (!caller)
		return;
	buf_adds(out, " under ");
	frame_describe(out, caller);
}

const struct frame *call_stack_own_frame(const struct call_stack *stack)
{
	for (size_t i = 0; i < stack->frames.count; i++)
		if (!frame_is_in_library(&stack->frames.items[i]) &&
		    strcmp(stack->frames.items[i].function, "_start") != 0)
			return &stack->frames.items[i];
	return stack->frames.count ? stack->frames.items : NULL;
}

bool call_stack_begins_in_library(const struct call_stack *stack)
{
	return stack && stack->frames.count && frame_is_in_library(&stack->frames.items[0]);
}

void call_stack_add_place(struct buf *out, const struct call_stack *stack)
{
	const struct frame *caller = add_innermost(out, stack);

	add_caller(out, call_stack_begins_in_library(stack) ? caller : NULL);
}

void call_stack_add_path(struct buf *out, const struct call_stack *stack)
{
	add_caller(out, add_innermost(out, stack));
}

static void free_stack(void *stack)
{
	free(((struct call_stack *)stack)->frames.items);
	free(stack);
}

void call_stacks_free(struct map *stacks)
{
	map_free(stacks, free_stack);
}
