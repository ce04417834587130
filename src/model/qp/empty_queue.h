/* Times in which a receive queue was empty, so that sends to it had to wait. */
#pragma once

#include "model/qp/qp.h"

struct empty_queue {
	uint64_t start, end;
	struct evidence evidence;
};

struct empty_queue_state {
	struct map latest; /* by queue and process */
	bool has_had_any;
};

static inline struct empty_queue_state *empty_queue_in(const struct origin *origin)
{
	return origin->state[MODEL_empty_queue];
}

/* A receive has been posted to an empty queue: a QP's, or else a shared one. */
void empty_queue_refilled(struct origin *origin, const struct event *event, int32_t process,
			  uint32_t qpn, uint64_t shared_queue, uint64_t empty_since);

/* `origin` is the QP's recording, as far as it has been read. NULL if there was none. */
const struct empty_queue *empty_queue_last(const struct origin *origin, const struct qp *qp);
