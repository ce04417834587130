/* Sends that waited for their peer to post a receive. Private to the model. */
#pragma once

#include "model/qp/request.h"

/* Fills in the request's stall. False if it is not known to have had one. */
bool request_measure_stall(struct origin *origin, struct request *request);
void request_judge_stall(struct origin *origin, const struct request *request);
void request_judge_exhaustion(struct origin *origin, const struct request *request);
