/* The first datagram that a QP sent to each destination. The job compares it with the receiver. */
#pragma once

#include "model/qp/qp.h"

struct datagram {
	struct qp *from;
	struct qp_address to;
	uint32_t qkey;
	uint64_t length, time;
	const struct call_stack *stack;
	struct evidence evidence;
	struct qp *receiver; /* NULL until the job has found it */
};

struct datagram_state {
	VECTOR(struct datagram) all;
};

static inline struct datagram_state *datagram_in(const struct origin *origin)
{
	return origin->state[MODEL_datagram];
}

/* Takes the time and the evidence from the event. */
void datagram_sent(struct origin *origin, const struct event *event, struct datagram datagram);
