/* Follows the regions of processes by asking RDMA netlink, where no probe can tell of their end. */
#pragma once

#include "capture/kernel/capture.h"

/* Zeroed is ready. */
struct roll_call {
	struct map regions; /* by device and id */
	uint64_t round;
	uint64_t due;
};

/*
 * Adds facts, dated `time`, on the regions that have come or gone since the last call. With
 * `lists_all`, those that stayed are listed again.
 */
int roll_call_take(struct roll_call *roll, struct capture *capture, uint64_t time, bool lists_all,
		   struct error *error);

/* So that many regions do not keep a CPU busy. */
bool roll_call_is_due(const struct roll_call *roll, uint64_t now);

/* For when all regions are known to have gone. */
void roll_call_dismiss(struct roll_call *roll, struct capture *capture, uint64_t time);

void roll_call_free(struct roll_call *roll);
