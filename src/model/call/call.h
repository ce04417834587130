/* Calls that returned an error. */
#pragma once

#include "model/core/origin.h"

enum failed_call {
	FAILED_ALLOCATION,
	FAILED_POOL_REFILL,
	FAILED_DMA_MAP,
	FAILED_PAGE_LIST,
	FAILED_POST_SEND,
	FAILED_POST_INVALIDATION,
	FAILED_DESTRUCTION,
	FAILED_DEREGISTRATION,
};

struct failure_fact {
	const struct event *event;
	enum failed_call call;
	int32_t error; /* an errno of either sign; 0 if the event has none */
	struct object object;
};

void call_failed(struct origin *origin, const struct failure_fact *fact);
