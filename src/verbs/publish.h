/* Shows the requests that a post has written to the pollers and to `run`, until they are retired.
 */
#pragma once

#include "verbs/events.h"
#include "verbs/queue.h"

static inline void set_live(struct request *request, bool is_live)
{
	__atomic_store_n(&request->is_live, is_live, __ATOMIC_RELEASE);
}

static inline void show_tail(struct queue *queue, uint64_t tail)
{
	if (likely(queue->parked))
		rdmatrace_set_tally(queue->parked, tail);
	store_release(&queue->tail, tail);
}

static inline void count_send(struct shared_traffic *traffic, const struct request *request)
{
	shared_add(&traffic->requests, 1);
	shared_add(&traffic->bytes, request->total);
	shared_set(&traffic->last_post, request->posted);
	if (!takes_receive(request))
		return;
	if (unlikely(!shared_get(&traffic->messages)))
		shared_set(&traffic->first_message, request->posted);
	shared_add(&traffic->messages, 1);
	shared_set(&traffic->last_message, request->posted);
}

/* For the only request that is not yet published, once it is counted. */
static inline void queue_publish_last(struct queue *queue, struct request *request)
{
	uint64_t tail = queue->written;

	set_live(request, true);
	show_tail(queue, tail);
}

static inline void queue_publish(struct queue *queue)
{
	struct shared_traffic *traffic = queue->traffic;
	uint64_t end = queue->written;

	for (uint64_t i = load_relaxed(&queue->tail); i < end; i++) {
		struct request *request = queue_at(queue, i);

		if (traffic)
			count_send(traffic, request);
		set_live(request, true);
	}
	show_tail(queue, end);
}

/* For the holder of `polling`. */
static inline void queue_retire(struct queue *queue, uint64_t index)
{
	uint64_t head = load_relaxed(&queue->head), tail = load_acquire(&queue->tail);

	set_live(queue_at(queue, index), false);
	if (head == index)
		head++;
	/* An SRQ's requests complete in any order. */
	while (head < tail && !queue_at(queue, head)->is_live)
		head++;
	store_release(&queue->head, head);
}
