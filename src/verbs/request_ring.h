/* The memory for a queue's requests. It is parked, so that `run` has them if the program dies. */
#pragma once

#include "verbs/queue.h"

/* Both are NULL if memory ran out. A ring that could not be parked has no pattern. */
struct request_ring {
	struct request *requests;
	struct compact_pattern *pattern;
};

struct request_ring request_ring_new(const struct queue_setup *setup, size_t size);
void request_ring_free(struct request_ring ring);
