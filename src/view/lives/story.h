/* The life of one object, told for a person. */
#pragma once

#include "base/output.h"
#include "model/core/life_class.h"

/* What it is, each step with its time, task and event, and how it ended. */
void story_tell(struct output *out, const struct life *life);

/* Where the address lies in the life, if its kind can say. */
void story_locate(struct output *out, const struct life *life, uint64_t address);
