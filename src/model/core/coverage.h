/*
 * What a recording is known to show. A missing event proves nothing unless its kind was
 * switched on, and mostly the only sign of that is to have met it once.
 */
#pragma once

#include "base/util.h"

enum sight {
	SEES_POST = 1 << 0,
	SEES_REPLY = 1 << 1,
	SEES_REPLY_END = 1 << 2, /* where the handling of a reply ends */
	SEES_REMOTE_INVALIDATION = 1 << 3,
	SEES_LOCAL_INVALIDATION = 1 << 4,
	/* The completion of a local invalidation, by its place in the chain that was posted. */
	SEES_LINK_DONE = 1 << 5,
	SEES_LAST_DONE = 1 << 6,
	SEES_UNANSWERED_DONE = 1 << 7,
	SEES_UNMAP = 1 << 8,
	SEES_DISCONNECT = 1 << 9,
	SEES_ALLOCATION = 1 << 10,
	SEES_MAP = 1 << 11,
	SEES_USER_REGION_END = 1 << 12,
	SEES_NFS = 1 << 13, /* its events are on, whether or not one has come yet */

	SEES_RNR_RESUME = 1 << 16,
	SEES_RNR_TIMEOUT = 1 << 17,
	SEES_TIMER_EXPIRY = 1 << 18,
	SEES_TIMER_CANCEL = 1 << 19,
	SEES_QP_COMPLETION = 1 << 20,

	SEES_PIN_INSERT = 1 << 21,
	SEES_PIN_RELEASE = 1 << 22,

	SEES_CM = 1 << 23, /* what the connection manager tells its clients */
	SEES_CM_QP = 1 << 24,
	SEES_CM_END = 1 << 25,
	SEES_RPC_SEND = 1 << 26,
	SEES_RPC_END = 1 << 27,
	SEES_NVME_END = 1 << 28,
	SEES_QUEUE_RETRY = 1 << 29,
	SEES_PORTS = 1 << 30, /* their states and counters are sampled */
};

struct needs {
	uint32_t all;
	uint32_t any; /* 0 for no such need */
};

static inline bool needs_met(struct needs needs, uint32_t seen)
{
	return !(needs.all & ~seen) && (!needs.any || needs.any & seen);
}

/* In words, the first thing that is needed and not seen. */
const char *needs_lacking(struct needs needs, uint32_t seen);
