/* The completions that a CQ still owes the program. */
#pragma once

#include "verbs/cq.h"
#include "verbs/qp.h"

struct due {
	uint64_t sends; /* Signalled ones. */
	uint64_t receives;
	bool has_arrival;  /* A QP of this process has sent a message that was not polled here. */
	bool has_delivery; /* A QP of this process has polled the message of one of the sends. */
	bool is_flushing;  /* The program has stopped one of the QPs. */
	uint32_t qpn;	   /* That owes the most telling of them. */
};

/* Of the sends that were posted before `time`, and of all receives. It waits for no queue. */
struct due due_on(const struct cq *cq, uint64_t time);

/* For the holder of `polling`. */
uint32_t signalled_before(const struct queue *sends, uint64_t time);
