/*
 * The rules on fast-registered regions, for the steps that the table does not simply allow.
 * Each sees the region as it was before the step. Private to the model.
 */
#pragma once

#include "model/region/fastreg_index.h"

enum fastreg_threshold { LONG_EXPOSURE };

/* Which kind of completion ends this region's local invalidation. */
uint32_t mr_completion_sight(const struct mr *mr);

void mr_judge_map(struct origin *origin, const struct mr *mr, enum mr_verdict verdict,
		  const struct mr_fact *fact);
void mr_judge_live_unmap(struct origin *origin, const struct mr *mr, const struct mr_fact *fact);
void mr_judge_dead_key(struct origin *origin, const struct mr *mr, const struct mr_fact *fact);
void mr_judge_wrong_key(struct origin *origin, const struct mr *mr, const struct mr_fact *fact);
void mr_judge_exposure(struct origin *origin, const struct mr *mr);
