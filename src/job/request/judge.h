/* The verdicts on requests that waited for their peer's side. */
#pragma once

#include "model/request/request.h"

/* Once the peers are found: first the causes, then what may only be their effects. */
void requests_judge(struct origin *const *origins, size_t count);

/* In the middle of a recording: judges those that later events will not explain. */
void request_relieve(struct origin *origin);
