/* Pairs a completion with its request, and records the pair if it is trouble. */
#pragma once

#include "verbs/qp.h"

/* A send that takes this long is worth writing. */
#define SLOW (10 * NS_PER_MS)

struct poll {
	const struct device *device;
	const struct ibv_cq *cq;
	uint64_t time;
	uint64_t empty_at;		    /* When the CQ was last seen empty. */
	uint64_t waited_from, waited_until; /* No request posted in between had completed. */
};

void completion_take(const struct poll *poll, const struct ibv_wc *completion);
/* The QP's sends will never complete. Records the oldest, if the program had waited for it. */
void completion_abandoned(const struct poll *poll, struct qp *qp);
