/* The regions, QPs and connections that exist now, as RDMA netlink lists them. */
#pragma once

#include "capture/kernel/capture.h"

/*
 * Adds a FACT_REGION for each, dated `time`, and describes their owners. `time` is from before
 * the call, so that whatever happens to a region meanwhile comes after its fact.
 */
int inventory_take(struct capture *capture, uint64_t time, struct error *error);

/* Likewise a FACT_QP for each QP, and a FACT_CONNECTION for each rdma_cm id. */
int inventory_take_connections(struct capture *capture, uint64_t time, struct error *error);

/* Whether devices belong to one network namespace each, so that we may not see them all. */
bool inventory_may_be_partial(void);
