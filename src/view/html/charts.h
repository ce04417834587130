/* Every life, summed over equal steps of time, in the charts that its kind declares. */
#pragma once

#include "base/json.h"
#include "model/core/model.h"

struct charts {
	uint64_t start, step;
	VECTOR(struct plot *) plots;
};

void charts_init(struct charts *charts, struct stretch time);
void charts_add(struct charts *charts, const struct life *life);

/* Adds "charts", with the values by key, and "chartKinds", which says how to draw them. */
void charts_json(struct json *json, const struct charts *charts);
void charts_free(struct charts *charts);
