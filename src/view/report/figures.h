/* The models' figures as JSON, each under the path that is its key. */
#pragma once

#include "base/json.h"
#include "model/core/model.h"

/* Both add to the open object: the figures under "timing", and all the others. */
void json_timing(struct json *json, void *const totals[MODEL_COUNT]);
void json_totals(struct json *json, void *const totals[MODEL_COUNT]);
