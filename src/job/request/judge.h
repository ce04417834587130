/* The verdicts on requests that waited for their peer's side. */
#pragma once

#include "model/request/request.h"

/* Once the peers are found. Call each for every recording in turn, in this order. */
void request_judge_causes(struct origin *origin);
void request_judge_effects(struct origin *origin);
void request_judge_device_errors(struct origin *origin);

/* In the middle of a recording: judges the older half of those that need no other. */
void request_relieve(struct origin *origin);
