/* The life of one object, told for a person. */
#pragma once

#include "base/output.h"
#include "model/core/analysis.h"

/* What it is, each step with its time, task and event, and how it ended. */
void story_tell(struct output *out, const struct life *life);

/* Which page of the region the address reaches, or by how much it misses. */
void story_translate(struct output *out, const struct region *region, uint64_t address);

/* Such as "invalidated remotely". Not for ENDING_NONE. */
const char *story_ending(enum ending ending);

/* One line on a QP's waits. */
void story_describe_qp(struct buf *out, const struct qp_summary *qp);
