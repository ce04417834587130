/* What the page's script is told of the models, so that it names none. */
#pragma once

#include "base/json.h"
#include "model/core/model.h"

/* The phases of all kinds of life, one of each name. */
struct legend {
	VECTOR(const struct phase_kind *) phases;
};

void legend_init(struct legend *legend);
size_t legend_find(const struct legend *legend, const struct phase_kind *phase);

/* Adds "phases", and "figures": those to show, whose values are in the report. */
void legend_json(struct json *json, const struct legend *legend, void *const totals[MODEL_COUNT]);
