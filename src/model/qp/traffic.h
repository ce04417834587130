/* What one life of a QP has sent and received, from the tracer's summaries. */
#pragma once

#include "model/core/evidence.h"
#include "schema/job.h"

/* Requests that take a receive. */
struct messages {
	uint64_t count;
	uint64_t first_at, last_at; /* 0 if unknown */
};

struct traffic_counts {
	uint64_t requests, bytes;
	struct messages sent, received;
	uint64_t waits, waited, longest_wait; /* of its process, that a receive on it ended */
};

/* From the post of each signalled request to the poll that gave its completion. */
struct latencies {
	uint64_t longest;
	uint64_t busy;	  /* with any such request under way */
	uint64_t watched; /* how many were seen to be pending for a good part of their time */
	uint64_t buckets[LATENCY_BUCKETS];
};

struct traffic {
	struct traffic_counts counts;
	struct latencies latencies;
	uint64_t sent_at_alarm, received_at_alarm;
	struct evidence counted, timed; /* the last event of each */
};

/* Of lives that are no longer remembered. */
struct traffic_sum {
	uint64_t qps, requests, bytes;
};

struct qp;

/* Both take a NULL `qp` too. */
void traffic_counted(struct qp *qp, const struct event *event, const struct traffic_counts *counts);
void traffic_timed(struct qp *qp, const struct event *event, const struct latencies *latencies);

/* Frees it; it may be NULL. */
void traffic_forget(struct traffic_sum *sum, struct traffic *traffic);

uint64_t latencies_count(const struct latencies *latencies);
void latencies_add(struct latencies *sum, const struct latencies *more);

/* Right to within a factor of two; 0 if there are none. */
uint64_t latencies_percentile(const struct latencies *latencies, unsigned percent);
