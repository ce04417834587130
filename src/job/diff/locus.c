#include "job/diff/locus.h"

enum { INNER_FRAMES = 3 };

static uint64_t mix(uint64_t hash, uint64_t more)
{
	return hash_bytes((uint64_t[]){ hash, more }, 2 * sizeof(uint64_t));
}

/* The program's own file may have any name, and compilers add endings such as ".isra.0". */
static uint64_t key_of(const struct frame *frame)
{
	const char *name = *frame->function		? frame->function
			   : frame_is_in_library(frame) ? basename(frame->module)
							: "";

	return hash_bytes(name, strcspn(name, "."));
}

/* How a thread starts depends on the C library, and on whether that has symbols. */
static bool is_start_up(const struct frame *frame)
{
	const char *module = basename(frame->module);

	return !strncmp(module, "libc.so", strlen("libc.so")) ||
	       !strncmp(module, "libpthread.so", strlen("libpthread.so")) ||
	       !strcmp(frame->function, "_start");
}

static void take_keys(struct locus *locus, const struct call_stack *stack)
{
	const struct frame *own = call_stack_own_frame(stack);
	uint64_t last = 0;

	for (size_t i = stack->frames.count; i--;) {
		const struct frame *frame = &stack->frames.items[i];
		bool is_opaque = frame_is_in_library(frame) && !*frame->file;

		/* Another version of a library has other offsets, and another depth of calls. */
		if (is_start_up(frame) || (is_opaque && key_of(frame) == last))
			continue;
		last = key_of(frame);
		locus->keys[LIKE_PATH] = mix(locus->keys[LIKE_PATH], last);
		if (!is_opaque)
			*vector_push(&locus->position) = *frame->file ? frame->line : frame->offset;
	}
	locus->keys[LIKE_ENDS] = own ? mix(key_of(stack->frames.items), key_of(own)) : 0;
	for (size_t i = 0; i < stack->frames.count && i < INNER_FRAMES; i++)
		locus->inner_key = mix(locus->inner_key, key_of(&stack->frames.items[i]));
	locus->is_nameless = !own || !*own->function;
	locus->is_librarys = call_stack_begins_in_library(stack);
}

static void copy_frames(struct call_stack *to, const struct call_stack *from,
			struct lexicon *lexicon)
{
	for (size_t i = 0; i < from->frames.count; i++) {
		struct frame *frame = vector_push(&to->frames);

		*frame = from->frames.items[i];
		frame->function = lexicon_text(lexicon, frame->function);
		frame->file = lexicon_text(lexicon, frame->file);
		frame->module = lexicon_text(lexicon, frame->module);
	}
}

static void free_locus(void *it)
{
	struct locus *locus = it;

	free(locus->stack.frames.items);
	free(locus->position.items);
	free(locus);
}

const struct locus *locus_of(struct loci *loci, struct lexicon *lexicon,
			     const struct call_stack *stack)
{
	static const struct call_stack none;
	struct locus *known = map_get(&loci->by_stack, (uintptr_t)stack, 0);

	if (known)
		return known;

	struct locus *locus = xcalloc(1, sizeof(*locus));
	uint64_t position = 0;

	take_keys(locus, stack ? stack : &none);
	for (size_t i = 0; i < locus->position.count; i++)
		position = mix(position, locus->position.items[i]);
	known = map_get(&loci->by_content, locus->keys[LIKE_PATH], position);
	if (known) {
		free_locus(locus);
		locus = known;
	} else {
		copy_frames(&locus->stack, stack ? stack : &none, lexicon);
		map_put(&loci->by_content, locus->keys[LIKE_PATH], position, locus);
	}
	map_put(&loci->by_stack, (uintptr_t)stack, 0, locus);
	return locus;
}

int locus_compare_positions(const struct locus *a, const struct locus *b)
{
	for (size_t i = 0; i < a->position.count && i < b->position.count; i++)
		if (a->position.items[i] != b->position.items[i])
			return compare_u64(a->position.items[i], b->position.items[i]);
	return compare_u64(a->position.count, b->position.count);
}

void loci_free(struct loci *loci)
{
	map_free(&loci->by_content, free_locus);
	map_free(&loci->by_stack, NULL);
}
