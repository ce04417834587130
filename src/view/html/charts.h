/* Every life, summed over equal steps of time. */
#pragma once

#include "base/json.h"
#include "model/core/life.h"
#include "model/core/loss.h"

enum { CHART_STEPS = 1000 };

enum chart { CHART_REGISTERED, CHART_PINNED, CHART_REGISTRATIONS, CHART_RNR, CHART_COUNT };

struct charts {
	uint64_t start, step;
	bool used[CHART_COUNT];
	double parts[CHART_COUNT][CHART_STEPS]; /* from lives that begin or end in a step */
	double changes[CHART_COUNT]
		      [CHART_STEPS + 1]; /* in the sum of those that span whole steps */
};

void charts_init(struct charts *charts, struct stretch time);
void charts_add(struct charts *charts, const struct life *life);
void charts_json(struct json *json, const char *key, const struct charts *charts);
