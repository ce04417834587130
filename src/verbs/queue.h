/*
 * The outstanding requests of a send queue, a receive queue or an SRQ, oldest first.
 *
 * Posters and pollers have a lock each, so a poll never waits for a post that is in the kernel.
 * A poster writes past `tail` and publishes before the provider sees the request, because another
 * thread may poll its completion before the post returns.
 *
 * A queue whose requests can no longer be told, or whose lock cannot be had, goes astray for good.
 * Its calls are then passed through, and its failures are recorded with no request.
 */
#pragma once

#include "schema/enums.h"
#include "tracepoint/compact.h"
#include "verbs/device.h"
#include "verbs/domain.h"
#include "verbs/ration.h"

struct request {
	uint64_t wr_id, posted, total, remote_addr;
	struct ibv_sge sge; /* The first. */
	uint32_t rkey;
	uint16_t sges;
	uint8_t opcode;
	bool signalled;
	bool is_live; /* From when it is published until it is retired. */
};

static inline bool takes_receive(const struct request *request)
{
	return request->opcode == IBV_WR_SEND || request->opcode == IBV_WR_SEND_WITH_IMM ||
	       request->opcode == IBV_WR_SEND_WITH_INV ||
	       request->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

struct refusals {
	struct ration of_room, of_others;
	uint64_t skipped;
	bool awaits_retry;
};

struct queue {
	struct device *device;
	struct domain domain;
	uint64_t srq;
	uint32_t qpn;
	uint32_t depth, stated_sges; /* As the provider stated them. */
	/* The provider may refuse a longer list unread, so we do not read it. */
	uint32_t sge_limit;
	uint32_t max_sges;	  /* That are kept. */
	uint32_t short_way_depth; /* With fewer outstanding, a post may go by post_single.c. */
	atomic_bool astray;
	uint64_t mask;
	struct request *requests;	/* NULL if the queue is not followed. */
	struct ibv_sge *more_sges;	/* max_sges for each request, used by those with several. */
	struct compact_pattern *parked; /* NULL if `run` cannot see the requests. */
	struct seal *seals;		/* One for each send, under --check-buffers. */
	struct shared_traffic *traffic; /* NULL but for sends. */

	struct lock posting;
	uint64_t written; /* Ahead of `tail` while a post is being made. */
	_Atomic uint64_t tail;
	uint64_t attend_at; /* Once `written` gets here, a post has more to do after it returns. */
	uint64_t past_room; /* One more than the longest receive so far. */
	struct ration refills, summaries, growths;
	struct refusals refusals;

	struct lock polling;
	_Atomic uint64_t head;
	uint64_t forgotten; /* Signalled requests that were pushed out of a full ring. */
	_Atomic uint64_t completed, discarded, last_completion; /* Of receives. */
	struct ration droughts;
};

struct queue_setup {
	struct device *device;
	struct domain domain;
	uint64_t srq;
	uint32_t qpn, max_requests, max_sges;
	bool is_sealed;
	bool is_absent; /* As are the receives of a QP that has an SRQ. */
};

void queue_open(struct queue *queue, const struct queue_setup *setup);
/* False if an interrupted call may still be using it. It can then never be opened again. */
bool queue_close(struct queue *queue);
/* A reset QP drops its requests with no completion. */
void queue_discard(struct queue *queue);
void queue_disown(struct queue *queue);

void queue_go_astray(struct queue *queue);

/* Takes `posting` or `polling`. False if the queue is astray. */
static inline bool queue_lock(struct queue *queue, struct lock *lock)
{
	if (unlikely(load_relaxed(&queue->astray)))
		return false;
	if (likely(lock_take(lock)))
		return true;
	queue_go_astray(queue);
	return false;
}

static inline struct request *queue_at(const struct queue *queue, uint64_t index)
{
	return &queue->requests[index & queue->mask];
}

/* A lock waits for every store before it, so the lines that are next must be in the cache by then.
 */
static inline void queue_fetch_ahead(const struct queue *queue, uint64_t index)
{
	__builtin_prefetch(queue_at(queue, index + 4), 1);
}

/* For the holder of `posting`. */
static inline void queue_ask_attention(struct queue *queue)
{
	queue->attend_at = 0;
}

void queue_make_room(struct queue *queue);
void queue_set_sge_list(struct queue *queue, struct request *request, const struct ibv_sge *list,
			size_t count);
void queue_take_back(struct queue *queue, uint64_t count);

static inline bool queue_is_full(const struct queue *queue)
{
	return queue->written - load_acquire(&queue->head) > queue->mask;
}

static inline struct request *queue_append_with_room(struct queue *queue, uint64_t wr_id,
						     uint8_t opcode, bool signalled, uint64_t time)
{
	queue_fetch_ahead(queue, queue->written);
	struct request *slot = queue_at(queue, queue->written++);
	*slot = (struct request){
		.wr_id = wr_id, .posted = time, .opcode = opcode, .signalled = signalled
	};
	return slot;
}

static inline struct request *queue_append(struct queue *queue, uint64_t wr_id, uint8_t opcode,
					   bool signalled, uint64_t time)
{
	if (unlikely(queue_is_full(queue)))
		queue_make_room(queue);
	return queue_append_with_room(queue, wr_id, opcode, signalled, time);
}

static inline void queue_set_sges(struct queue *queue, struct request *request,
				  const struct ibv_sge *list, size_t count)
{
	if (likely(count == 1)) {
		/* Field by field: a wide load stalls behind the narrow stores that made it. */
		request->sge.addr = list->addr;
		request->sge.length = list->length;
		request->sge.lkey = list->lkey;
		request->total = list->length;
		request->sges = 1;
	} else if (count && count <= queue->sge_limit) {
		queue_set_sge_list(queue, request, list, count);
	}
}

/* A request's SGEs, and how many of them were kept. */
const struct ibv_sge *queue_sges(const struct queue *queue, const struct request *request,
				 size_t *count);

/* What a verbs_request event says beyond the request itself. */
struct outcome {
	enum request_reason reason;
	uint32_t qpn, status, vendor_err;
	uint64_t pending_until;
	int64_t rnr_naks;
};
