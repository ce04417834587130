/* What the user has chosen for the rules. */
#pragma once

#include "base/units.h"
#include "model/core/model.h"

struct chosen {
	bool is_given;
	uint64_t value;
};

struct settings {
	uint64_t ignored_rules; /* a bit for each enum rule */
	uint64_t clock_skew;	/* between two hosts' real-time clocks, at most */
	uint64_t page_size;	/* for text, which does not state it; 0 if unknown */
	struct chosen thresholds[MODEL_COUNT][MAX_THRESHOLDS];
};

extern const struct settings default_settings;

/* `which` is its place in the model's list. */
static inline uint64_t settings_threshold(const struct settings *settings, enum model_id id,
					  size_t which)
{
	const struct chosen *chosen = &settings->thresholds[id][which];

	return chosen->is_given ? chosen->value : models[id]->thresholds[which].usual;
}

/* As its option takes it, such as "100ms". */
struct shown threshold_show(const struct threshold *threshold, uint64_t value);
