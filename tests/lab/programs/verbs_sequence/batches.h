/* The ibv_wr_* interface. */
#pragma once

#include "requests.h"

/* All that Soft-RoCE offers to this type of QP, on every kernel. */
uint64_t builders_for(enum ibv_qp_type type);
/* Starts a batch, and builds the requests in it. */
void start_batch(struct ibv_qp *qp, const struct sends *sends);
int post_as_batch(struct ibv_qp *qp, const struct sends *sends);
