/* What each QP has sent and received, and how long its requests took. */
#pragma once

#include "verbs/completion.h"
#include "verbs/pulse.h"
#include "verbs/queue.h"

/* A record that its QP keeps for good. Never NULL. */
struct shared_traffic *traffic_take_place(void);

/* Once the life of the QP has been recorded, and before its end is. */
void traffic_begin(const struct queue *sends, bool is_datagram);
void traffic_end(const struct queue *sends);

void traffic_disown(void);

/* `pending_until` is when the request is last known not to have completed, or 0. */
static inline void traffic_completed(struct shared_traffic *traffic, uint64_t posted,
				     uint64_t pending_until, uint64_t time)
{
	uint64_t latency = elapsed(posted, time), began = shared_get(&traffic->last_completion);
	int bucket = 63 - __builtin_clzll(latency >> (LATENCY_SHIFT - 1) | 1);

	shared_add(&traffic->buckets[min_u64((unsigned)bucket, LATENCY_BUCKETS - 1)], 1);
	shared_add(&traffic->busy, elapsed(max_u64(posted, began), time));
	shared_raise(&traffic->longest, latency);
	shared_set(&traffic->last_completion, time);
	if (unlikely(pending_until) && pending_until - posted >= latency / 4)
		shared_add(&traffic->watched, 1);
	pulse_completed(NULL);
}

static inline void traffic_received(struct shared_traffic *traffic, uint64_t time)
{
	if (unlikely(!shared_get(&traffic->first_received)))
		shared_set(&traffic->first_received, time);
	shared_set(&traffic->last_received, time);
	shared_add(&traffic->received, 1);
	pulse_completed(traffic);
}
