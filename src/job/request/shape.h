/* Failures that come of a request's own length, alignment, opcode or window. */
#pragma once

#include "model/request/request.h"

struct shape_fault {
	const char *cause, *advice;    /* NULL if none was found */
	const struct call_stack *call; /* that is to blame; may be NULL */
};

/* Adds sentences on the fault, if it finds one. */
struct shape_fault request_describe_shape(struct buf *out, const struct request *request);

/* Reports a bind or an invalidation that the recording shows to be wrong. Soft-RoCE flushes it. */
bool request_blame_window(struct origin *origin, const struct request *request);
