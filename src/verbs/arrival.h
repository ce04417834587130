/* A completion on its way to its request. What completion.c and failure.c share. */
#pragma once

#include "verbs/completion.h"
#include "verbs/deferred.h"

#define NOT_FOUND UINT64_MAX

struct arrival {
	const struct poll *poll;
	const struct ibv_wc *completion;
	struct qp *qp;
	struct deferred *deferred;
};

/* The callers of these hold the queue's `polling`. */
static inline uint64_t find_request(const struct queue *queue, uint64_t wr_id, bool only_signalled)
{
	uint64_t tail = load_acquire(&queue->tail);

	for (uint64_t i = load_relaxed(&queue->head); i < tail; i++) {
		const struct request *request = queue_at(queue, i);
		if (request->wr_id == wr_id && !request->done &&
		    (request->signalled || !only_signalled))
			return i;
	}
	return NOT_FOUND;
}

void arrival_record(const struct arrival *arrival, const struct queue *queue,
		    const struct request *request, enum request_reason reason);
/* Sends complete in order, so those before `index` are done, though none of them said so. */
void retire_earlier(const struct arrival *arrival, struct queue *sends, uint64_t index,
		    bool succeeded);
void retire_receive(const struct arrival *arrival, struct queue *receives, uint64_t index);

/* A failed completion has no opcode, so both queues may be searched. Either may be NULL. */
void request_failed(const struct arrival *arrival, struct queue *sends, struct queue *receives);
/* For a QP with a queue that is astray. It needs no lock. */
void unknown_request_failed(const struct arrival *arrival);
bool only_sends_fail_with(enum ibv_wc_status status);
