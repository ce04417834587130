#include "verbs/suspects.h"

#include "verbs/events.h"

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

static struct key_use local_use(const struct queue *queue, const struct request *request,
				const struct ibv_sge *sge)
{
	bool written = request->opcode == OPCODE_RECEIVE ||
		       (remote_access(request->opcode) & ~(uint32_t)IBV_ACCESS_REMOTE_WRITE);

	return (struct key_use){ .device = queue->device,
				 .domain = queue->domain,
				 .addr = sge->addr,
				 .length = sge->length,
				 .key = sge->lkey,
				 .access = written ? IBV_ACCESS_LOCAL_WRITE : 0 };
}

/* False if it has no rkey, or the other end is not in this process. Needs the tables' lock. */
static bool find_remote_use(const struct qp *qp, const struct request *request, struct key_use *use)
{
	const struct qp *peer = remote_access(request->opcode) ? qp_peer(qp) : NULL;

	if (peer)
		*use = (struct key_use){ .device = peer->sends.device,
					 .domain = peer->sends.domain,
					 .addr = request->remote_addr,
					 .length = request->total,
					 .key = request->rkey,
					 .access = remote_access(request->opcode),
					 .remote = true };
	return peer;
}

const struct ibv_sge *wrong_sge(const struct queue *queue, const struct request *request)
{
	size_t count;
	const struct ibv_sge *sges = queue_sges(queue, request, &count), *found = NULL;

	tables_lock();
	for (size_t i = 0; i < count && !found; i++) {
		struct key_use use = local_use(queue, request, &sges[i]);

		found = key_is_wrong(&use) ? &sges[i] : NULL;
	}
	tables_unlock();
	return found;
}

const struct ibv_sge *telling_sge(const struct queue *queue, const struct request *request)
{
	size_t count;
	const struct ibv_sge *sges = queue_sges(queue, request, &count);
	const struct ibv_sge *found = count ? wrong_sge(queue, request) : NULL;

	for (size_t i = 0; i < count && !found; i++)
		if (sges[i].length && !is_null_key(queue->device, sges[i].lkey))
			found = &sges[i];
	return found ? found : &request->sge;
}

bool rkey_is_wrong(const struct qp *qp, const struct request *request)
{
	struct key_use use;

	tables_lock();
	bool is_wrong = find_remote_use(qp, request, &use) && key_is_wrong(&use);
	tables_unlock();
	return is_wrong;
}

static void record_lost(const struct sighting *sighting, struct deferred *deferred)
{
	if (sighting->loss.region)
		deferred->items[deferred->count++] = *sighting;
	else
		trace_verbs_request(sighting->device, &sighting->request, &sighting->sge,
				    &sighting->outcome);
}

/* With no room to defer it, a region is left for its next use. */
void check_sges_for_lost_pages(const struct queue *queue, const struct request *request,
			       const struct outcome *outcome, struct deferred *deferred)
{
	size_t count;
	const struct ibv_sge *sges = queue_sges(queue, request, &count);

	for (size_t i = 0; i < count && deferred_has_room(deferred); i++) {
		if (!key_may_be_stale(sges[i].lkey))
			continue;
		struct key_use use = local_use(queue, request, &sges[i]);
		struct sighting sighting = { queue->device, *request, sges[i],
					     .outcome = *outcome };
		tables_lock();
		bool is_lost = key_first_touches_lost_pages(&use, &sighting.loss);
		tables_unlock();
		if (is_lost)
			record_lost(&sighting, deferred);
	}
}

static void check_rkey_for_lost_pages(const struct qp *qp, const struct request *request,
				      const struct outcome *outcome, struct deferred *deferred)
{
	struct sighting sighting = { qp->sends.device, *request, request->sge,
				     .outcome = *outcome };
	struct key_use use;

	tables_lock();
	bool is_lost = find_remote_use(qp, request, &use) &&
		       key_first_touches_lost_pages(&use, &sighting.loss);
	tables_unlock();
	if (is_lost)
		record_lost(&sighting, deferred);
}

void check_for_lost_pages(const struct queue *queue, const struct qp *qp, struct deferred *deferred)
{
	const struct outcome outcome = { .reason = REQUEST_UNMAPPED, .qpn = queue->qpn };

	for (uint64_t i = load_relaxed(&queue->tail); i < queue->written; i++) {
		const struct request *request = queue_at(queue, i);

		check_sges_for_lost_pages(queue, request, &outcome, deferred);
		if (qp && key_may_be_stale(request->rkey) && deferred_has_room(deferred))
			check_rkey_for_lost_pages(qp, request, &outcome, deferred);
	}
}
