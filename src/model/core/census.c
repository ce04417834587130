#include "model/core/census.h"

#include <inttypes.h>

#include "base/units.h"

enum { NAMED = 3 };

struct share {
	const struct call_stack *stack;
	uint64_t count, bytes;
};

void census_add(struct census *census, const struct call_stack *stack, uint64_t bytes)
{
	struct share *share = map_get(&census->by_stack, call_stack_id(stack), 0);

	if (!share) {
		share = xcalloc(1, sizeof(*share));
		share->stack = stack;
		map_put(&census->by_stack, call_stack_id(stack), 0, share);
	}
	share->count++;
	share->bytes += bytes;
	census->count++;
}

static int by_most(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	if (a->bytes != b->bytes)
		return a->bytes > b->bytes ? -1 : 1;
	if (a->count != b->count)
		return a->count > b->count ? -1 : 1;
	return a->stack->id < b->stack->id ? -1 : 1;
}

void census_describe(const struct census *census, const char *noun, struct buf *out)
{
	VECTOR(struct share) shares = { 0 };
	const struct share *share;

	map_for_each(share, &census->by_stack)
		if (share->stack && share->stack->frames.count)
			*vector_push(&shares) = *share;
	if (!shares.count)
		return;
	qsort(shares.items, shares.count, sizeof(*shares.items), by_most);
	buf_addf(out, " The process holds %" PRIu64 " %s%s. The most", census->count, noun,
		 plural(census->count));
	for (size_t i = 0; i < min_u64(shares.count, NAMED); i++) {
		share = &shares.items[i];
		buf_addf(out, "%s %" PRIu64, i ? ";" : " are", share->count);
		if (share->bytes)
			buf_addf(out, " of %s in all", show_bytes(share->bytes).text);
		buf_adds(out, ", made");
		call_stack_add_path(out, share->stack);
	}
	buf_addc(out, '.');
	free(shares.items);
}

void census_free(struct census *census)
{
	map_free(&census->by_stack, free);
}
