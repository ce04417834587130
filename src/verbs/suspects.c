#include "verbs/suspects.h"

#include "verbs/events.h"
#include "verbs/regions.h"

typedef bool key_test(const struct key_use *use);

/* 0 if the request has no rkey. */
static uint32_t remote_access(uint8_t opcode)
{
	switch (opcode) {
	case IBV_WR_RDMA_READ:
		return IBV_ACCESS_REMOTE_READ;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		return IBV_ACCESS_REMOTE_ATOMIC;
	case IBV_WR_RDMA_WRITE:
	case IBV_WR_RDMA_WRITE_WITH_IMM:
	case OPCODE_ATOMIC_WRITE:
		return IBV_ACCESS_REMOTE_WRITE;
	default:
		return 0;
	}
}

static const struct ibv_sge *first_sge_that(key_test *test, const struct queue *queue,
					    const struct request *request)
{
	bool written = request->opcode == OPCODE_RECEIVE ||
		       (remote_access(request->opcode) & ~(uint32_t)IBV_ACCESS_REMOTE_WRITE);
	struct key_use use = { .device = queue->device,
			       .pd = queue->pd,
			       .access = written ? IBV_ACCESS_LOCAL_WRITE : 0 };
	size_t count;
	const struct ibv_sge *sges = queue_sges(queue, request, &count), *found = NULL;

	tables_lock();
	for (size_t i = 0; i < count && !found; i++) {
		use.key = sges[i].lkey;
		use.addr = sges[i].addr;
		use.length = sges[i].length;
		found = test(&use) ? &sges[i] : NULL;
	}
	tables_unlock();
	return found;
}

static bool test_rkey(key_test *test, const struct qp *qp, const struct request *request)
{
	struct key_use use = { .key = request->rkey,
			       .addr = request->remote_addr,
			       .length = request->total,
			       .access = remote_access(request->opcode),
			       .remote = true };

	if (!use.access)
		return false;
	tables_lock();
	const struct qp *peer = qp_peer(qp);
	if (peer) {
		use.device = peer->sends.device;
		use.pd = peer->sends.pd;
	}
	bool found = peer && test(&use);
	tables_unlock();
	return found;
}

const struct ibv_sge *wrong_sge(const struct queue *queue, const struct request *request)
{
	return first_sge_that(key_is_wrong, queue, request);
}

bool rkey_is_wrong(const struct qp *qp, const struct request *request)
{
	return test_rkey(key_is_wrong, qp, request);
}

static bool any_lkey_may_be_stale(const struct queue *queue, const struct request *request)
{
	size_t count;
	const struct ibv_sge *sges = queue_sges(queue, request, &count);

	for (size_t i = 0; i < count; i++)
		if (key_may_be_stale(sges[i].lkey))
			return true;
	return false;
}

const struct ibv_sge *sge_on_lost_pages(const struct queue *queue, const struct request *request)
{
	return any_lkey_may_be_stale(queue, request)
		       ? first_sge_that(key_first_touches_lost_pages, queue, request)
		       : NULL;
}

void check_for_lost_pages(const struct queue *queue, const struct qp *qp)
{
	const struct outcome outcome = { .reason = REASON_UNMAPPED, .qpn = queue->qpn };

	for (uint64_t i = load_relaxed(&queue->tail); i < queue->written; i++) {
		const struct request *request = queue_at(queue, i);
		const struct ibv_sge *sge;

		while ((sge = sge_on_lost_pages(queue, request)))
			trace_verbs_request(queue, request, sge, &outcome);
		if (qp && key_may_be_stale(request->rkey) &&
		    test_rkey(key_first_touches_lost_pages, qp, request))
			trace_verbs_request(queue, request, &request->sge, &outcome);
	}
}
