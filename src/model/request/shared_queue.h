/* A send that found its peer's shared receive queue empty. */
#pragma once

#include "model/request/request.h"

/* Adds sentences on the peer's receive queue if that is shared, and returns where it was made. */
const struct call_stack *request_describe_shared_queue(struct buf *out,
						       const struct request *request);
