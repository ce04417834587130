/* What one life of a QP has sent and received, from the tracer's summaries. */
#pragma once

#include "model/core/evidence.h"
#include "model/qp/address.h"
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

/* What else is known of counts that come from looks at its rings. Their times are the looks'. */
struct sampling {
	bool is_estimated;    /* some requests were overwritten between two looks */
	bool knows_unread;    /* the program tells the NIC what it has polled */
	uint64_t unread;      /* messages that have arrived, and have not been polled */
	struct qp_address to; /* of a DC initiator's last request; a number of 0 is none */
	bool has_many_peers;
};

struct traffic {
	struct traffic_counts counts;
	struct latencies latencies;
	struct sampling sampling;
	uint64_t sent_at_alarm, received_at_alarm, unread_at_alarm;
	struct evidence counted, timed; /* the last event of each */
};

/* Of lives that are no longer remembered. */
struct traffic_sum {
	uint64_t qps, requests, bytes;
};

struct qp;

/* These take a NULL `qp` too. */
void traffic_sampled(struct qp *qp, const struct event *event, struct traffic_counts counts,
		     struct sampling sampling);
void traffic_counted(struct qp *qp, const struct event *event, const struct traffic_counts *counts);
void traffic_timed(struct qp *qp, const struct event *event, const struct latencies *latencies);

/* Frees it; it may be NULL. */
void traffic_forget(struct traffic_sum *sum, struct traffic *traffic);

uint64_t latencies_count(const struct latencies *latencies);
void latencies_add(struct latencies *sum, const struct latencies *more);

/* Right to within a factor of two; 0 if there are none. */
uint64_t latencies_percentile(const struct latencies *latencies, unsigned percent);
