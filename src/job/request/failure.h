/* Says why a request failed. */
#pragma once

#include "model/request/request.h"

/* For any status but success and flush. */
void request_judge_failure(struct origin *origin, const struct request *request);
/* For one of several that a failed completion may be about. These are judged before it. */
void request_judge_suspect(struct origin *origin, const struct request *request);
