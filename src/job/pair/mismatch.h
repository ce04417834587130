/* The rule qp-mismatch for connected QPs. */
#pragma once

#include "model/request/request.h"

/*
 * Reports a difference between the two ends that explains why the request failed or never
 * completed. False if there is none.
 */
bool mismatch_explains(struct origin *origin, const struct request *request);

/* Whether the MTUs explain a failure of a message of this length. */
bool mismatch_fits_mtu(const struct qp *qp, const struct qp *peer, uint64_t length);

/* After the requests: the differences that no failure has shown yet. */
void mismatches_report(struct origin *origin);
