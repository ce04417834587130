/*
 * Running figures that the verbs tracer keeps in shared memory, and `run` writes as summaries. Both
 * are of one build. Each figure has one writer at a time, or else a lost update does no harm.
 */
#pragma once

#include <stdatomic.h>

#include "base/util.h"
#include "schema/job.h"

/* The ids of their parked arrays, which no event has. */
enum { PARKED_PULSE = 1, PARKED_TRAFFIC, PARKED_CQ_RINGS, PARKED_QP_RINGS, PARKED_COMPACT };

/* A process that has not polled for this long has stopped waiting. */
#define POLLING_GAP NS_PER_S

typedef _Atomic uint64_t shared_u64;

static inline uint64_t shared_get(const shared_u64 *place)
{
	return atomic_load_explicit(place, memory_order_acquire);
}

static inline void shared_set(shared_u64 *place, uint64_t value)
{
	atomic_store_explicit(place, value, memory_order_release);
}

static inline void shared_add(shared_u64 *place, uint64_t more)
{
	shared_set(place, atomic_load_explicit(place, memory_order_relaxed) + more);
}

static inline void shared_raise(shared_u64 *place, uint64_t value)
{
	if (value > atomic_load_explicit(place, memory_order_relaxed))
		shared_set(place, value);
}

/* Of one process. A wait is a run of empty polls, or a sleep on a completion channel. */
struct shared_pulse {
	shared_u64 polled_at; /* the last empty poll, by the coarse clock */
	shared_u64 ticks;     /* of that clock in this wait; 0 if there is none */
	shared_u64 waiting_since, spent;
	shared_u64 sleepers, sleeping_since, armed_at;
	shared_u64 has_connections;
	shared_u64 waited, longest_wait, second_wait;
	/* What no live QP has: the last step of a set-up, and the last of those that are gone. */
	shared_u64 progress_at, posted_at;
};

/* Of one life of a QP. Posters and pollers have cache lines of their own. */
struct shared_traffic {
	_Alignas(64) shared_u64 requests;
	shared_u64 bytes, messages, first_message, last_message, last_post;

	_Alignas(64) shared_u64 received;
	shared_u64 first_received, last_received, waits, waited, longest_wait;

	_Alignas(64) shared_u64 last_completion;
	shared_u64 longest, busy, watched;
	shared_u64 buckets[LATENCY_BUCKETS];

	shared_u64 since; /* 0 while the record is not in use, and the rest may then change */
	uint32_t qpn;
	bool is_datagram;
	char dev[64];
};

/* A datagram may be sent again and again to a peer that hangs, so only an answer is progress. */
static inline uint64_t traffic_progress(const struct shared_traffic *qp)
{
	uint64_t sent = max_u64(shared_get(&qp->last_post), shared_get(&qp->last_completion));

	return max_u64(shared_get(&qp->last_received), qp->is_datagram ? 0 : sent);
}

struct traffic_summary {
	SCHEMA_MEMBERS(rdmatrace_traffic)
};

struct latency_summary {
	SCHEMA_MEMBERS(rdmatrace_latency)
};

/* In this order, no message seems sent later or received sooner than its count implies. */
static inline struct traffic_summary traffic_summarise(const struct shared_traffic *qp,
						       int32_t process)
{
	struct traffic_summary summary = { process, qp->dev, qp->qpn,
					   .since = shared_get(&qp->since) };

	summary.last_message = shared_get(&qp->last_message);
	summary.messages = shared_get(&qp->messages);
	summary.first_message = shared_get(&qp->first_message);
	summary.requests = shared_get(&qp->requests);
	summary.bytes = shared_get(&qp->bytes);
	summary.received = shared_get(&qp->received);
	summary.first_received = shared_get(&qp->first_received);
	summary.last_received = shared_get(&qp->last_received);
	summary.waits = shared_get(&qp->waits);
	summary.waited = shared_get(&qp->waited);
	summary.longest_wait = shared_get(&qp->longest_wait);
	return summary;
}

#define GET_BUCKET(qp, n) .b##n = shared_get(&(qp)->buckets[n]),

static inline struct latency_summary latency_summarise(const struct shared_traffic *qp,
						       int32_t process)
{
	return (struct latency_summary){ .proc = process,
					 .dev = qp->dev,
					 .qpn = qp->qpn,
					 .since = shared_get(&qp->since),
					 .longest = shared_get(&qp->longest),
					 .busy = shared_get(&qp->busy),
					 .watched = shared_get(&qp->watched),
					 EACH_BUCKET(GET_BUCKET, qp) };
}
