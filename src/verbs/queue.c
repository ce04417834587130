#include "verbs/queue.h"

#include <stdlib.h>

#include "verbs/events.h"
#include "verbs/notes.h"
#include "verbs/publish.h"
#include "verbs/seals.h"

enum { SMALLEST_RING = 16, LARGEST_RING = 1 << 20, MOST_SGES = 64 };

/* Each is a mapping, of which a process has only so many. */
enum { MOST_PARKED_ARRAYS = 4096 };
static atomic_uint parked_arrays;

static void *park(size_t count)
{
	void *records = NULL;

	if (parked_arrays++ < MOST_PARKED_ARRAYS)
		records = rdmatrace_park(RDMATRACE_ID(verbs, verbs_request), sizeof(request_record),
					 count);
	if (!records)
		parked_arrays--;
	return records;
}

static void prepare_and_park(const struct queue *queue, uint64_t index)
{
	request_record *record = parked_at(queue, index);

	/* What is the same for all requests is written when a record is first used. */
	if (!record->proc)
		describe_outcome(
			record, queue->device,
			&(struct outcome){ .reason = REQUEST_OUTSTANDING, .qpn = queue->qpn });
	park_request(record, queue_at(queue, index));
}

void queue_open(struct queue *queue, const struct queue_setup *setup)
{
	size_t size = SMALLEST_RING;
	uint32_t max_sges = setup->max_sges > 1 ? (uint32_t)min_u64(setup->max_sges, MOST_SGES) : 0;
	struct request *requests = NULL;
	void *parked = NULL;
	struct seal *seals = NULL;

	/* Some providers take new requests in place of those that completed but were not polled. */
	while (size < (size_t)setup->max_requests + setup->max_requests / 2 && size < LARGEST_RING)
		size *= 2;
	if (!setup->is_absent) {
		requests =
			calloc(1, size * (sizeof(*requests) + max_sges * sizeof(struct ibv_sge)));
		parked = requests ? park(size) : NULL;
		if (!parked)
			note(requests ? NOTE_NOT_PARKED : NOTE_NO_MEMORY);
	}
	if (requests && setup->is_sealed && !(seals = calloc(size, sizeof(*seals))))
		note(NOTE_NO_MEMORY);

	/* A poll may have found this record while it was another QP's. */
	while (!lock_take(&queue->polling))
		continue;
	queue->device = setup->device;
	queue->domain = setup->domain;
	queue->srq = setup->srq;
	queue->qpn = setup->qpn;
	queue->depth = setup->max_requests;
	queue->requests = requests;
	queue->more_sges = requests ? (struct ibv_sge *)(requests + size) : NULL;
	queue->parked = parked;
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
	struct request *requests = queue->requests;
	void *parked = queue->parked;
	struct seal *seals = queue->seals;
	queue->seals = NULL;
	queue->requests = NULL;
	queue->parked = NULL;
	lock_drop(&queue->polling);
	if (parked)
		parked_arrays--;
	rdmatrace_unpark(parked);
	free(seals);
	free(requests);
	return true;
}

void queue_go_astray(struct queue *queue)
{
	if (atomic_exchange(&queue->astray, true))
		return;
	note(NOTE_ASTRAY);
	for (uint64_t i = load_relaxed(&queue->head); i < load_relaxed(&queue->tail); i++)
		unpark_request(queue, i);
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

void queue_publish_each(struct queue *queue)
{
	bool parks = queue->parked && !load_relaxed(&queue->astray);

	for (uint64_t i = load_relaxed(&queue->tail); i < queue->written; i++) {
		if (queue->traffic)
			count_send(queue->traffic, queue_at(queue, i));
		if (parks)
			prepare_and_park(queue, i);
	}
	if (parks)
		rdmatrace_set_tally(queue->parked, queue->written);
	store_release(&queue->tail, queue->written);
}

void queue_take_back(struct queue *queue, uint64_t count)
{
	if (!queue_lock(queue, &queue->polling))
		return;
	for (; count && queue->written > queue->head; count--) {
		unpark_request(queue, --queue->written);
		if (queue->traffic && queue->written < queue->tail)
			uncount_send(queue->traffic, queue_at(queue, queue->written));
	}
	if (queue->parked)
		rdmatrace_set_tally(queue->parked, queue->written);
	store_release(&queue->tail, queue->written);
	lock_drop(&queue->polling);
}
