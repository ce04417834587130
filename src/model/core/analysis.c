#include "model/core/analysis.h"

void analysis_init(struct analysis *analysis, const struct settings *settings,
		   struct observer observer)
{
	*analysis = (struct analysis){ .settings = *settings, .observer = observer };
	totals_init(analysis->totals);
}

void analysis_free(struct analysis *analysis)
{
	totals_free(analysis->totals);
	map_free(&analysis->interned, free);
	call_stacks_free(&analysis->stacks);
}

const char *analysis_intern(struct analysis *analysis, struct span name)
{
	uint64_t hash = hash_bytes(name.text, name.length);
	char *copy = map_get(&analysis->interned, hash, name.length);

	if (unlikely(!copy)) {
		copy = xstrndup(name.text, name.length);
		map_put(&analysis->interned, hash, name.length, copy);
	}
	return copy;
}

const char *analysis_name_place(struct analysis *analysis, const struct call_stack *stack)
{
	struct buf place = { 0 };

	if (!stack || !stack->frames.count)
		return NULL;
	frame_describe(&place, &stack->frames.items[0]);

	const char *name = analysis_intern(analysis, buf_span(&place));

	buf_free(&place);
	return name;
}
