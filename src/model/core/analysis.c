#include "model/core/analysis.h"

void analysis_init(struct analysis *analysis, const struct settings *settings,
		   struct observer observer)
{
	*analysis = (struct analysis){ .settings = *settings, .observer = observer };
	analysis->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	totals_init(analysis->totals);
}

void analysis_free(struct analysis *analysis)
{
	totals_free(analysis->totals);
	pthread_mutex_destroy(&analysis->lock);
	map_free(&analysis->interned, analysis->principal ? NULL : free);
	call_stacks_free(&analysis->stacks);
	map_free(&analysis->clock_pairs, free);
}

void analysis_init_aide(struct analysis *aide, struct analysis *principal)
{
	analysis_init(aide, &principal->settings, (struct observer){ 0 });
	aide->principal = principal;
	aide->recording_advice = principal->recording_advice;
	aide->has_several_recordings = principal->has_several_recordings;
	aide->relieve = principal->relieve;
}

void analysis_dismiss(struct analysis *aide, bool with_totals)
{
	struct analysis *principal = aide->principal;
	struct call_stack *stack;

	for_each_model(id)
		if (with_totals && models[id]->add_totals)
			models[id]->add_totals(principal->totals[id], aide->totals[id]);
	/* Objects point at them, so they are kept beside any of the same id. */
	map_for_each(stack, &aide->stacks)
		map_put(&principal->stacks, stack->id, (uintptr_t)stack, stack);
	map_free(&aide->stacks, NULL);
	analysis_free(aide);
}

static char *intern_new(struct analysis *analysis, struct span name, uint64_t hash)
{
	struct analysis *owner = analysis->principal ? analysis->principal : analysis;

	pthread_mutex_lock(&owner->lock);

	char *copy = map_get(&owner->interned, hash, name.length);

	if (!copy) {
		copy = xstrndup(name.text, name.length);
		map_put(&owner->interned, hash, name.length, copy);
	}
	pthread_mutex_unlock(&owner->lock);
	if (owner != analysis)
		map_put(&analysis->interned, hash, name.length, copy);
	return copy;
}

const char *analysis_intern(struct analysis *analysis, struct span name)
{
	uint64_t hash = hash_bytes(name.text, name.length);
	const char *copy = map_get(&analysis->interned, hash, name.length);

	return likely(copy) ? copy : intern_new(analysis, name, hash);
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
