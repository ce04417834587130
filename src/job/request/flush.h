/* A flush that no first error comes with. */
#pragma once

#include "model/request/request.h"

/* Makes a note, unless the program closed the QP or something else says why it failed. */
void request_judge_flush(struct origin *origin, const struct request *request);

/* A NIC fails each QP of a CQ that overruns. */
bool qp_had_overrun(const struct qp *qp, uint64_t time);
