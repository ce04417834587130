/* The ibv_wr_* interface. `posting` is held from start to completion, as a provider's lock is. */
#include "verbs/events.h"
#include "verbs/notes.h"
#include "verbs/post.h"
#include "verbs/post_refusal.h"
#include "verbs/suspects.h"

static int traced_wr_complete(struct ibv_qp_ex *verbs);

/* Any other call is the provider's to refuse. Another thread may hold `posting` by now. */
static inline bool follows_batch(const struct qp *qp)
{
	return likely(load_relaxed(&qp->in_batch) && !load_relaxed(&qp->sends.astray));
}

static inline void open_batch(struct qp *qp)
{
	qp->building = NULL;
	qp->building_to.ah = NULL;
	qp->excess_sges = 0;
	store_relaxed(&qp->in_batch, true);
}

__attribute__((noinline)) static void start_any(struct ibv_qp_ex *verbs)
{
	struct qp *qp = qp_of(verbs);

	if (unlikely(!qp->sends.requests)) {
		note(NOTE_INHERITED);
	} else if (queue_lock(&qp->sends, &qp->sends.posting)) {
		/* mlx5 replaces it on a change of state, by whichever call that is made. */
		PATCH(verbs, qp->provider, wr_complete);
		open_batch(qp);
	}
	qp->provider.wr_start(verbs);
}

/* The short ways here call nothing but the provider, and so have no registers to save. */
static void traced_wr_start(struct ibv_qp_ex *verbs)
{
	struct qp *qp = qp_at_a_glance(verbs);

	if (unlikely(!qp || !qp->sends.requests || load_relaxed(&qp->sends.astray) ||
		     verbs->wr_complete != traced_wr_complete || !lock_try(&qp->sends.posting))) {
		start_any(verbs);
		return;
	}
	open_batch(qp);
	qp->provider.wr_start(verbs);
}

static void end_batch(struct qp *qp)
{
	qp->building = NULL;
	store_relaxed(&qp->in_batch, false);
	lock_drop(&qp->sends.posting);
}

/* A datagram gets its address and its data in either order, so this waits for the next step. */
static inline void finish_request(struct qp *qp)
{
	if (likely(!qp->building_to.ah))
		return;
	remark_datagram(qp, qp->building_to.ah, qp->building_to.qpn, qp->building_to.qkey);
	qp->building_to.ah = NULL;
}

static bool is_suspect(const struct qp *qp, const struct request *request)
{
	bool is_atomic = request->opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
			 request->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;

	return (!request->sges && request->total > qp->max_inline) ||
	       (is_atomic && request->remote_addr % sizeof(uint64_t));
}

/* The provider names no request, so the first that looks wrong is given, or else the last. */
__attribute__((noinline)) static void refused(struct qp *qp, const struct ibv_qp *verbs,
					      uint64_t first, int error)
{
	KEEP_ERRNO;
	struct queue *queue = &qp->sends;
	struct refused_request found = { .opcode = UINT32_MAX };

	for (uint64_t i = first; i < queue->written; i++) {
		const struct request *request = queue_at(queue, i);

		found = (struct refused_request){ .opcode = request->opcode,
						  .sges = (int64_t)max_u64(request->sges,
									   qp->excess_sges),
						  .bytes = request->total,
						  .remote_addr = request->remote_addr,
						  .is_inline = !request->sges && request->total,
						  .batch = queue->written - first };
		if (is_suspect(qp, request))
			break;
	}
	queue_take_back(queue, queue->written - first);
	post_attend(queue, qp, false);
	post_refused("ibv_wr_complete", queue, verbs, error, found);
}

static inline void conclude(struct qp *qp, struct ibv_qp_ex *verbs, uint64_t first, int error)
{
	if (unlikely(error))
		refused(qp, &verbs->qp_base, first, error);
	else if (unlikely(qp->sends.written >= qp->sends.attend_at))
		post_attend(&qp->sends, qp, true);
	end_batch(qp);
}

__attribute__((noinline)) static int complete_any(struct ibv_qp_ex *verbs, struct qp *qp,
						  uint64_t time)
{
	struct queue *queue = &qp->sends;
	struct deferred deferred;

	if (!follows_batch(qp))
		return unfollowed_post_returned("ibv_wr_complete", verbs->qp_base.context, verbs,
						qp->provider.wr_complete(verbs));
	finish_request(qp);
	uint64_t before = load_relaxed(&queue->tail);
	for (uint64_t i = before; i < queue->written; i++)
		queue_at(queue, i)->posted = time;
	deferred.count = 0;
	check_and_publish(queue, qp, &deferred);
	int error = qp->provider.wr_complete(verbs);
	conclude(qp, verbs, before, error);
	deferred_finish(&deferred);
	return error;
}

/* Most batches are of one request that has nothing to report. */
static int traced_wr_complete(struct ibv_qp_ex *verbs)
{
	uint64_t time = rdmatrace_quick_clock();
	struct qp *qp = qp_of(verbs);
	struct queue *queue = &qp->sends;
	uint64_t index = load_relaxed(&queue->tail);

	if (unlikely(!follows_batch(qp) || queue->written != index + 1 || !queue->short_way_depth ||
		     qp->building_to.ah || load_relaxed(&stale_regions)))
		return complete_any(verbs, qp, time);

	struct request *request = queue_at(queue, index);

	request->posted = time;
	count_send(queue->traffic, request);
	queue_publish_last(queue, request);

	int error = qp->provider.wr_complete(verbs);

	conclude(qp, verbs, index, error);
	return error;
}

void abandon_batch(struct qp *qp)
{
	if (!load_relaxed(&qp->in_batch))
		return;
	qp->sends.written = load_relaxed(&qp->sends.tail);
	qp->remarks.count = 0;
	end_batch(qp);
}

static void traced_wr_abort(struct ibv_qp_ex *verbs)
{
	struct qp *qp = qp_of(verbs);

	qp->provider.wr_abort(verbs);
	if (follows_batch(qp))
		abandon_batch(qp);
}

/* Returns the provider's functions. */
static const struct ibv_qp_ex *begin(struct ibv_qp_ex *verbs, uint8_t opcode, uint32_t rkey,
				     uint64_t remote_addr)
{
	struct qp *qp = qp_of(verbs);
	bool signalled = qp->signals_all || (verbs->wr_flags & IBV_SEND_SIGNALED);

	if (follows_batch(qp)) {
		finish_request(qp);
		qp->building = queue_append(&qp->sends, verbs->wr_id, opcode, signalled, 0);
		qp->building->rkey = rkey;
		qp->building->remote_addr = remote_addr;
	}
	return &qp->provider;
}

/* The short way for begin(). NULL, with nothing changed, if it does not apply. */
static ALWAYS_INLINE const struct ibv_qp_ex *begin_plainly(struct ibv_qp_ex *verbs, uint8_t opcode,
							   uint32_t rkey, uint64_t remote_addr)
{
	struct qp *qp = qp_at_a_glance(verbs);

	if (unlikely(!qp || !follows_batch(qp) || qp->building_to.ah || queue_is_full(&qp->sends)))
		return NULL;
	qp->building = queue_append_with_room(
		&qp->sends, verbs->wr_id, opcode,
		qp->signals_all | !!(verbs->wr_flags & IBV_SEND_SIGNALED), 0);
	qp->building->rkey = rkey;
	qp->building->remote_addr = remote_addr;
	return &qp->provider;
}

static void traced_wr_atomic_cmp_swp(struct ibv_qp_ex *verbs, uint32_t rkey, uint64_t addr,
				     uint64_t compare, uint64_t swap)
{
	begin(verbs, IBV_WR_ATOMIC_CMP_AND_SWP, rkey, addr)
		->wr_atomic_cmp_swp(verbs, rkey, addr, compare, swap);
}

static void traced_wr_atomic_fetch_add(struct ibv_qp_ex *verbs, uint32_t rkey, uint64_t addr,
				       uint64_t add)
{
	begin(verbs, IBV_WR_ATOMIC_FETCH_AND_ADD, rkey, addr)
		->wr_atomic_fetch_add(verbs, rkey, addr, add);
}

static void traced_wr_bind_mw(struct ibv_qp_ex *verbs, struct ibv_mw *window, uint32_t rkey,
			      const struct ibv_mw_bind_info *info)
{
	struct qp *qp = qp_of(verbs);

	begin(verbs, IBV_WR_BIND_MW, 0, 0)->wr_bind_mw(verbs, window, rkey, info);
	if (follows_batch(qp))
		remark_bind(qp, window, rkey, info);
}

static void invalidates(const struct ibv_qp_ex *verbs, enum window_step step, uint32_t rkey)
{
	struct qp *qp = qp_of(verbs);

	if (follows_batch(qp))
		remark_invalidation(qp, step, rkey);
}

static void traced_wr_local_inv(struct ibv_qp_ex *verbs, uint32_t rkey)
{
	begin(verbs, IBV_WR_LOCAL_INV, 0, 0)->wr_local_inv(verbs, rkey);
	invalidates(verbs, WINDOW_INVALIDATE, rkey);
}

__attribute__((noinline)) static void read_any(struct ibv_qp_ex *verbs, uint32_t rkey,
					       uint64_t addr)
{
	begin(verbs, IBV_WR_RDMA_READ, rkey, addr)->wr_rdma_read(verbs, rkey, addr);
}

static void traced_wr_rdma_read(struct ibv_qp_ex *verbs, uint32_t rkey, uint64_t addr)
{
	const struct ibv_qp_ex *provider = begin_plainly(verbs, IBV_WR_RDMA_READ, rkey, addr);

	(provider ? provider->wr_rdma_read : read_any)(verbs, rkey, addr);
}

__attribute__((noinline)) static void write_any(struct ibv_qp_ex *verbs, uint32_t rkey,
						uint64_t addr)
{
	begin(verbs, IBV_WR_RDMA_WRITE, rkey, addr)->wr_rdma_write(verbs, rkey, addr);
}

static void traced_wr_rdma_write(struct ibv_qp_ex *verbs, uint32_t rkey, uint64_t addr)
{
	const struct ibv_qp_ex *provider = begin_plainly(verbs, IBV_WR_RDMA_WRITE, rkey, addr);

	(provider ? provider->wr_rdma_write : write_any)(verbs, rkey, addr);
}

static void traced_wr_rdma_write_imm(struct ibv_qp_ex *verbs, uint32_t rkey, uint64_t addr,
				     __be32 data)
{
	begin(verbs, IBV_WR_RDMA_WRITE_WITH_IMM, rkey, addr)
		->wr_rdma_write_imm(verbs, rkey, addr, data);
}

__attribute__((noinline)) static void send_any(struct ibv_qp_ex *verbs)
{
	begin(verbs, IBV_WR_SEND, 0, 0)->wr_send(verbs);
}

static void traced_wr_send(struct ibv_qp_ex *verbs)
{
	const struct ibv_qp_ex *provider = begin_plainly(verbs, IBV_WR_SEND, 0, 0);

	(provider ? provider->wr_send : send_any)(verbs);
}

static void traced_wr_send_imm(struct ibv_qp_ex *verbs, __be32 data)
{
	begin(verbs, IBV_WR_SEND_WITH_IMM, 0, 0)->wr_send_imm(verbs, data);
}

static void traced_wr_send_inv(struct ibv_qp_ex *verbs, uint32_t rkey)
{
	begin(verbs, IBV_WR_SEND_WITH_INV, 0, 0)->wr_send_inv(verbs, rkey);
	invalidates(verbs, WINDOW_SEND_INVALIDATE, rkey);
}

static void traced_wr_set_ud_addr(struct ibv_qp_ex *verbs, struct ibv_ah *ah, uint32_t qpn,
				  uint32_t qkey)
{
	struct qp *qp = qp_of(verbs);

	if (qp->is_datagram && follows_batch(qp) &&
	    qp->sends.written > load_relaxed(&qp->sends.tail)) {
		qp->building_to.ah = ah;
		qp->building_to.qpn = qpn;
		qp->building_to.qkey = qkey;
	}
	qp->provider.wr_set_ud_addr(verbs, ah, qpn, qkey);
}

static void traced_wr_send_tso(struct ibv_qp_ex *verbs, void *header, uint16_t size, uint16_t mss)
{
	begin(verbs, IBV_WR_TSO, 0, 0)->wr_send_tso(verbs, header, size, mss);
}

/* A request has its data set once. Any more belongs to a direct verb, which we did not see begin.
 */
static inline const struct ibv_qp_ex *set_data(struct ibv_qp_ex *verbs, const struct ibv_sge *list,
					       size_t count, uint64_t inline_bytes)
{
	struct qp *qp = qp_of(verbs);

	if (follows_batch(qp) && likely(qp->building)) {
		qp->building->total = inline_bytes;
		queue_set_sges(&qp->sends, qp->building, list, count);
		qp->building = NULL;
		if (unlikely(count > qp->sends.sge_limit))
			qp->excess_sges = count;
	}
	return &qp->provider;
}

#ifdef HAVE_WR_ATOMIC_WRITE
static void traced_wr_atomic_write(struct ibv_qp_ex *verbs, uint32_t rkey, uint64_t addr,
				   const void *value)
{
	begin(verbs, OPCODE_ATOMIC_WRITE, rkey, addr);
	set_data(verbs, NULL, 0, sizeof(uint64_t))->wr_atomic_write(verbs, rkey, addr, value);
}
#endif

__attribute__((noinline)) static void set_sge_any(struct ibv_qp_ex *verbs, uint32_t lkey,
						  uint64_t addr, uint32_t length)
{
	const struct ibv_sge sge = { .addr = addr, .length = length, .lkey = lkey };

	set_data(verbs, &sge, 1, 0)->wr_set_sge(verbs, lkey, addr, length);
}

static void traced_wr_set_sge(struct ibv_qp_ex *verbs, uint32_t lkey, uint64_t addr,
			      uint32_t length)
{
	struct qp *qp = qp_at_a_glance(verbs);

	if (unlikely(!qp || !follows_batch(qp) || !qp->building)) {
		set_sge_any(verbs, lkey, addr, length);
		return;
	}
	queue_set_sges(&qp->sends, qp->building, &(struct ibv_sge){ addr, length, lkey }, 1);
	qp->building = NULL;
	qp->provider.wr_set_sge(verbs, lkey, addr, length);
}

static void traced_wr_set_sge_list(struct ibv_qp_ex *verbs, size_t count,
				   const struct ibv_sge *list)
{
	set_data(verbs, list, count, 0)->wr_set_sge_list(verbs, count, list);
}

static void traced_wr_set_inline_data(struct ibv_qp_ex *verbs, void *addr, size_t length)
{
	set_data(verbs, NULL, 0, length)->wr_set_inline_data(verbs, addr, length);
}

static void traced_wr_set_inline_data_list(struct ibv_qp_ex *verbs, size_t count,
					   const struct ibv_data_buf *list)
{
	uint64_t total = 0, limit = qp_of(verbs)->max_inline;

	/* The provider may read no further. */
	for (size_t i = 0; i < count && total <= limit; i++)
		total += list[i].length;
	set_data(verbs, NULL, 0, total)->wr_set_inline_data_list(verbs, count, list);
}

void patch_builders(struct qp *qp, struct ibv_qp_ex *verbs)
{
	PATCH(verbs, qp->provider, wr_start);
	PATCH(verbs, qp->provider, wr_complete);
	PATCH(verbs, qp->provider, wr_abort);
	PATCH(verbs, qp->provider, wr_atomic_cmp_swp);
	PATCH(verbs, qp->provider, wr_atomic_fetch_add);
	PATCH(verbs, qp->provider, wr_bind_mw);
	PATCH(verbs, qp->provider, wr_local_inv);
	PATCH(verbs, qp->provider, wr_rdma_read);
	PATCH(verbs, qp->provider, wr_rdma_write);
	PATCH(verbs, qp->provider, wr_rdma_write_imm);
	PATCH(verbs, qp->provider, wr_send);
	PATCH(verbs, qp->provider, wr_send_imm);
	PATCH(verbs, qp->provider, wr_send_inv);
	PATCH(verbs, qp->provider, wr_send_tso);
	PATCH(verbs, qp->provider, wr_set_ud_addr);
	PATCH(verbs, qp->provider, wr_set_sge);
	PATCH(verbs, qp->provider, wr_set_sge_list);
	PATCH(verbs, qp->provider, wr_set_inline_data);
	PATCH(verbs, qp->provider, wr_set_inline_data_list);
#ifdef HAVE_WR_ATOMIC_WRITE
	/* An older provider's structure ends before this member. */
	if (qp->send_ops & IBV_QP_EX_WITH_ATOMIC_WRITE)
		PATCH(verbs, qp->provider, wr_atomic_write);
#endif
}
