#include "verbs/queue.h"

#include <stdlib.h>

#include "verbs/notes.h"
#include "verbs/publish.h"
#include "verbs/request_ring.h"
#include "verbs/seals.h"

enum { SMALLEST_RING = 16, LARGEST_RING = 1 << 20, MOST_SGES = 64 };

void queue_open(struct queue *queue, const struct queue_setup *setup)
{
	size_t size = SMALLEST_RING;
	uint32_t max_sges = setup->max_sges > 1 ? (uint32_t)min_u64(setup->max_sges, MOST_SGES) : 0;
	struct request_ring ring = { 0 };
	struct ibv_sge *more_sges = NULL;
	struct seal *seals = NULL;

	/* Some providers take new requests in place of those that completed but were not polled. */
	while (size < (size_t)setup->max_requests + setup->max_requests / 2 && size < LARGEST_RING)
		size *= 2;
	if (!setup->is_absent && max_sges &&
	    !(more_sges = malloc(size * max_sges * sizeof(*more_sges))))
		note(NOTE_NO_MEMORY);
	else if (!setup->is_absent)
		ring = request_ring_new(setup, size);
	if (ring.requests && setup->is_sealed && !(seals = calloc(size, sizeof(*seals))))
		note(NOTE_NO_MEMORY);

	/* A poll may have found this record while it was another QP's. */
	while (!lock_take(&queue->polling))
		continue;
	queue->device = setup->device;
	queue->domain = setup->domain;
	queue->srq = setup->srq;
	queue->qpn = setup->qpn;
	queue->depth = setup->max_requests;
	queue->short_way_depth =
		ring.pattern && !seals ? (uint32_t)min_u64(setup->max_requests, size) : 0;
	queue->requests = ring.requests;
	queue->more_sges = more_sges;
	queue->parked = ring.pattern;
	queue->seals = seals;
	queue->stated_sges = setup->max_sges;
	queue->sge_limit = (uint32_t)max_u64(setup->max_sges, 1);
	queue->max_sges = max_sges;
	queue->astray = false;
	queue->mask = size - 1;
	queue->written = 0;
	queue->forgotten = 0;
	queue->head = 0;
	queue->tail = 0;
	queue->completed = 0;
	queue->discarded = 0;
	queue->attend_at = queue->past_room = 0;
	queue->refills = queue->summaries = queue->growths = queue->droughts = (struct ration){ 0 };
	queue->refusals = (struct refusals){ 0 };
	queue->last_completion = rdmatrace_clock();
	lock_drop(&queue->polling);
}

bool queue_close(struct queue *queue)
{
	if (load_relaxed(&queue->posting.holder) || !lock_take(&queue->polling)) {
		queue_go_astray(queue);
		return false;
	}
	struct request_ring ring = { queue->requests, queue->parked };
	struct ibv_sge *more_sges = queue->more_sges;
	struct seal *seals = queue->seals;
	queue->more_sges = NULL;
	queue->short_way_depth = 0;
	queue->seals = NULL;
	queue->requests = NULL;
	queue->parked = NULL;
	lock_drop(&queue->polling);
	request_ring_free(ring);
	free(more_sges);
	free(seals);
	return true;
}

void queue_go_astray(struct queue *queue)
{
	if (atomic_exchange(&queue->astray, true))
		return;
	note(NOTE_ASTRAY);
	if (queue->parked)
		queue->parked->record_size = 0;
}

void queue_discard(struct queue *queue)
{
	if (!queue_lock(queue, &queue->polling))
		return;
	uint64_t tail = load_acquire(&queue->tail);
	while (queue->requests && queue->head < tail)
		queue_retire(queue, queue->head);
	queue->forgotten = 0;
	queue->discarded = tail - queue->completed;
	queue->last_completion = rdmatrace_clock();
	lock_drop(&queue->polling);
}

void queue_disown(struct queue *queue)
{
	queue->more_sges = NULL;
	queue->short_way_depth = 0;
	queue->seals = NULL;
	queue->requests = NULL;
	queue->parked = NULL;
	lock_drop(&queue->posting);
	lock_drop(&queue->polling);
}

void queue_make_room(struct queue *queue)
{
	if (!queue_lock(queue, &queue->polling))
		return;
	uint64_t head = load_relaxed(&queue->head);
	if (head == load_relaxed(&queue->tail) && queue->written - head > queue->mask) {
		/* One batch has filled the ring. The provider will refuse this end of it. */
		queue->written--;
	} else if (queue->written - head > queue->mask) {
		if (queue->depth > LARGEST_RING)
			note(NOTE_DEEP_QUEUE);
		queue->forgotten += queue_at(queue, head)->signalled;
		queue_retire(queue, head);
	}
	lock_drop(&queue->polling);
}

static struct ibv_sge *sge_store(const struct queue *queue, const struct request *request)
{
	return queue->more_sges + (size_t)(request - queue->requests) * queue->max_sges;
}

void queue_set_sge_list(struct queue *queue, struct request *request, const struct ibv_sge *list,
			size_t count)
{
	struct ibv_sge *store = sge_store(queue, request);

	if (count > MOST_SGES)
		note(NOTE_LONG_LIST);
	request->sge = list[0];
	request->sges = (uint16_t)count;
	for (size_t i = 0; i < count; i++) {
		request->total += list[i].length;
		if (i < queue->max_sges)
			store[i] = list[i];
	}
}

const struct ibv_sge *queue_sges(const struct queue *queue, const struct request *request,
				 size_t *count)
{
	bool stored = request->sges > 1 && queue->max_sges;

	*count = min_u64(request->sges, stored ? queue->max_sges : 1);
	return stored ? sge_store(queue, request) : &request->sge;
}

static void uncount_send(struct shared_traffic *traffic, const struct request *request)
{
	shared_add(&traffic->requests, UINT64_MAX);
	shared_add(&traffic->bytes, -request->total);
	if (!takes_receive(request))
		return;
	shared_set(&traffic->last_message, 0);
	shared_add(&traffic->messages, UINT64_MAX);
}

void queue_take_back(struct queue *queue, uint64_t count)
{
	if (!queue_lock(queue, &queue->polling))
		return;
	for (; count && queue->written > queue->head; count--) {
		set_live(queue_at(queue, --queue->written), false);
		if (queue->traffic && queue->written < queue->tail)
			uncount_send(queue->traffic, queue_at(queue, queue->written));
	}
	show_tail(queue, queue->written);
	lock_drop(&queue->polling);
}
