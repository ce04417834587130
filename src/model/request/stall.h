/* Sends that waited for their peer to post a receive. */
#pragma once

#include "model/request/request.h"

bool request_may_have_stalled(const struct request *request);

/*
 * Fills in the request's stall. False if it is not known to have had one. `peer_so_far` is the
 * peer's recording, read up to the request's time on the same clock; or NULL.
 */
bool request_measure_stall(struct request *request, const struct origin *peer_so_far);

void request_judge_stall(struct origin *origin, const struct request *request);
void request_judge_exhaustion(struct origin *origin, const struct request *request);
