/* Every life, summed over equal steps of time, in the charts that its kind declares. */
#pragma once

#include "base/json.h"
#include "model/core/model.h"

struct charts {
	uint64_t start, step;
	VECTOR(struct plot *) plots;
};

void charts_init(struct charts *charts, struct stretch time);

/* The page can count a life that it draws exactly, at any zoom. Returns a bit for each such chart.
 */
unsigned charts_add(struct charts *charts, const struct life *life, bool is_drawn);

/* Each chart comes with the sums of the lives that were not left to the page. */
void charts_json(struct json *json, const struct charts *charts);
void charts_free(struct charts *charts);
