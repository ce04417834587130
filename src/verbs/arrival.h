/* A completion on its way to its request. What the ways of success and failure share. */
#pragma once

#include "verbs/completion.h"
#include "verbs/deferred.h"
#include "verbs/publish.h"

#define NOT_FOUND UINT64_MAX

struct arrival {
	const struct poll *poll;
	const struct ibv_wc *completion;
	struct qp *qp;
	struct deferred *deferred;
};

static inline uint64_t pending_until(const struct poll *poll, const struct request *request)
{
	uint64_t until = poll->empty_at;

	if (request->posted >= poll->waited_from)
		until = max_u64(until, poll->waited_until);
	return request->posted && until > request->posted ? until : 0;
}

/* Of a success. */
static inline bool is_of_receive(const struct ibv_wc *completion)
{
	return completion->opcode == IBV_WC_RECV || completion->opcode == IBV_WC_RECV_RDMA_WITH_IMM;
}

/* The callers of these hold the queue's `polling`. */
static inline bool is_queue_of(const struct queue *queue, const struct poll *poll,
			       const struct ibv_wc *completion)
{
	return queue->device == poll->device && (queue->qpn == completion->qp_num || !queue->qpn);
}

static inline uint64_t find_request(const struct queue *queue, uint64_t wr_id, bool only_signalled)
{
	uint64_t tail = load_acquire(&queue->tail);

	for (uint64_t i = load_relaxed(&queue->head); i < tail; i++) {
		const struct request *request = queue_at(queue, i);
		if (request->wr_id == wr_id && request->is_live &&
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

static inline void retire_receive(struct queue *receives, uint64_t index, uint32_t qpn,
				  uint64_t time)
{
	uint64_t completed = load_relaxed(&receives->completed);

	if (index != NOT_FOUND)
		queue_retire(receives, index);
	uint64_t left = elapsed(completed + load_relaxed(&receives->discarded),
				load_acquire(&receives->tail));
	if (!left)
		return;
	if (unlikely(!receives->qpn) && left == 1)
		record_drought(receives, qpn, time);
	store_relaxed(&receives->last_completion, time);
	store_release(&receives->completed, completed + 1);
}

/* A failed completion has no opcode, so both queues may be searched. Either may be NULL. */
void request_failed(const struct arrival *arrival, struct queue *sends, struct queue *receives);
/* For a QP with a queue that is astray. It needs no lock. */
void unknown_request_failed(const struct arrival *arrival);
bool only_sends_fail_with(enum ibv_wc_status status);
