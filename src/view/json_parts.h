/* Pieces that several JSON outputs share. */
#pragma once

#include "base/histogram.h"
#include "base/json.h"
#include "model/core/cell.h"
#include "model/core/life.h"

/* Adds whichever parts are known to the open object. */
void json_object_parts(struct json *json, const struct object *object);

/* Nothing for one with no frames, or NULL. */
void json_stack(struct json *json, const char *key, const struct call_stack *stack);

/* Likewise its call stacks. */
void json_stacks(struct json *json, const struct object *object);

/* An array of event lines. */
void json_evidence(struct json *json, const char *key, const struct evidence *evidence);

void json_microseconds(struct json *json, const char *key, uint64_t ns);
void json_seconds(struct json *json, const char *key, uint64_t ns);
void json_durations(struct json *json, const char *key, const struct histogram *histogram);

void cell_json(struct json *json, const struct column *column, const struct cell *cell);
