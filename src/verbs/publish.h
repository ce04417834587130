/* Shows the requests that a post has written to the pollers and to `run`, until they are retired. */
#pragma once

#include "verbs/events.h"
#include "verbs/queue.h"

static inline request_record *parked_at(const struct queue *queue, uint64_t index)
{
	return (request_record *)queue->parked + (index & queue->mask);
}

static inline void park_request(request_record *record, const struct request *request)
{
	describe_request(record, request, &request->sge);
	rdmatrace_set_live(record, true);
}

static inline void unpark_request(const struct queue *queue, uint64_t index)
{
	if (queue->parked)
		rdmatrace_set_live(parked_at(queue, index), false);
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

void queue_publish_each(struct queue *queue);

/* Most posts are of one request. */
static inline void queue_publish(struct queue *queue)
{
	uint64_t index = load_relaxed(&queue->tail);
	void *parked = queue->parked;
	struct shared_traffic *traffic = queue->traffic;

	if (unlikely(queue->written != index + 1 || !parked || load_relaxed(&queue->astray) ||
		     !parked_at(queue, index)->proc)) {
		queue_publish_each(queue);
		return;
	}

	const struct request *request = queue_at(queue, index);

	park_request(parked_at(queue, index), request);
	if (traffic)
		count_send(traffic, request);
	rdmatrace_set_tally(parked, index + 1);
	store_release(&queue->tail, index + 1);
}

/* For the holder of `polling`. */
static inline void queue_retire(struct queue *queue, uint64_t index)
{
	uint64_t head = load_relaxed(&queue->head), tail = load_acquire(&queue->tail);

	queue_at(queue, index)->done = true;
	unpark_request(queue, index);
	/* An SRQ's requests complete in any order. */
	while (head < tail && queue_at(queue, head)->done)
		head++;
	store_release(&queue->head, head);
}
