#include "verbs/post.h"

#include "verbs/events.h"
#include "verbs/notes.h"
#include "verbs/post_refusal.h"
#include "verbs/srq.h"
#include "verbs/suspects.h"

enum { REFILL_BURST = 100 };
#define REFILL_INTERVAL (250 * NS_PER_MS)

static void set_target(struct request *request, const struct ibv_send_wr *wr)
{
	switch ((int)wr->opcode) {
	case IBV_WR_RDMA_WRITE:
	case IBV_WR_RDMA_WRITE_WITH_IMM:
	case IBV_WR_RDMA_READ:
	case OPCODE_ATOMIC_WRITE:
		request->rkey = wr->wr.rdma.rkey;
		request->remote_addr = wr->wr.rdma.remote_addr;
		break;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		request->rkey = wr->wr.atomic.rkey;
		request->remote_addr = wr->wr.atomic.remote_addr;
		break;
	default:
		break;
	}
}

/* These two ignore the list, which may then be anything. */
static bool has_list(const struct ibv_send_wr *wr)
{
	return wr->opcode != IBV_WR_LOCAL_INV && wr->opcode != IBV_WR_BIND_MW;
}

/* A provider stops at a request that it refuses, so its list and its `next` may be anything. */
static bool is_past_limits(const struct queue *queue, uint64_t first, int sges)
{
	return queue->written - first > queue->mask || (unsigned)sges > queue->sge_limit;
}

/* Others it may refuse or not. Their pointers are tried before they are followed. */
static bool may_be_full(const struct queue *queue)
{
	return queue->written - load_relaxed(&queue->head) >= queue->depth;
}

static bool may_be_illegal(const struct ibv_qp *verbs, const struct ibv_send_wr *wr)
{
	if (verbs->state != IBV_QPS_RTS)
		return true;
	if (wr->opcode == IBV_WR_SEND || wr->opcode == IBV_WR_SEND_WITH_IMM)
		return verbs->qp_type == IBV_QPT_UD && !wr->wr.ud.ah;
	if (verbs->qp_type != IBV_QPT_RC)
		return true;
	if (wr->opcode == IBV_WR_ATOMIC_CMP_AND_SWP || wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		return wr->wr.atomic.remote_addr % sizeof(uint64_t);
	return wr->opcode > IBV_WR_RDMA_READ ||
	       (wr->opcode == IBV_WR_RDMA_READ && (wr->send_flags & IBV_SEND_INLINE));
}

static bool leads_nowhere(const void *wr, const void *pointer, size_t size)
{
	enum { SMALLEST_PAGE = 4096 };
	uintptr_t own = (uintptr_t)wr, first = (uintptr_t)pointer;

	return pointer && size && ((first ^ own) | ((first + size - 1) ^ own)) >= SMALLEST_PAGE &&
	       !is_readable(pointer, size);
}

__attribute__((noinline)) static void remark_on(struct qp *qp, const struct ibv_send_wr *wr)
{
	if (wr->opcode == IBV_WR_BIND_MW)
		remark_bind(qp, wr->bind_mw.mw, wr->bind_mw.rkey, &wr->bind_mw.bind_info);
	else if (wr->opcode == IBV_WR_LOCAL_INV)
		remark_invalidation(qp, WINDOW_INVALIDATE, wr->invalidate_rkey);
	else if (wr->opcode == IBV_WR_SEND_WITH_INV)
		remark_invalidation(qp, WINDOW_SEND_INVALIDATE, wr->invalidate_rkey);
	else if (qp->is_datagram)
		remark_datagram(qp, wr->wr.ud.ah, wr->wr.ud.remote_qpn, wr->wr.ud.remote_qkey);
}

static inline const struct request *append_send(struct qp *qp, const struct ibv_send_wr *wr,
						uint64_t time)
{
	struct request *request =
		queue_append(&qp->sends, wr->wr_id, (uint8_t)wr->opcode,
			     qp->signals_all || (wr->send_flags & IBV_SEND_SIGNALED), time);

	set_target(request, wr);
	if (!has_list(wr))
		return request;
	if (wr->num_sge > 0 && wr->sg_list)
		queue_set_sges(&qp->sends, request, wr->sg_list, (size_t)wr->num_sge);
	if (wr->send_flags & IBV_SEND_INLINE) {
		request->sges = 0;
		request->sge = (struct ibv_sge){ 0 };
	}
	return request;
}

static void append_receive(struct queue *queue, const struct ibv_recv_wr *wr, uint64_t time)
{
	struct request *request = queue_append(queue, wr->wr_id, OPCODE_RECEIVE, true, time);

	if (wr->num_sge > 0 && wr->sg_list)
		queue_set_sges(queue, request, wr->sg_list, (size_t)wr->num_sge);
	if (unlikely(request->total >= queue->past_room))
		record_room(queue, request->total);
}

/* A chain of either kind, and how far it was read before the provider saw it. */
struct post {
	struct queue *queue;
	struct qp *qp; /* NULL for receives. */
	const void *list, *unread;
	uint64_t first, time;
	struct deferred deferred;
};

_Static_assert(offsetof(struct ibv_send_wr, next) == offsetof(struct ibv_recv_wr, next), "differs");

static const void *next_of(const void *wr)
{
	const void *next;

	memcpy(&next, (const char *)wr + offsetof(struct ibv_recv_wr, next), sizeof(next));
	return next;
}

static inline void begin(struct post *post, struct queue *queue, struct qp *qp, const void *list)
{
	post->queue = queue;
	post->qp = qp;
	post->list = list;
	post->first = queue->written;
	post->deferred.count = 0;
}

#define NO_SUCH_REQUEST UINT64_MAX

/*
 * Gives the place of `bad` in the chain. A provider that names no request of it is taken to have
 * refused them all.
 */
static uint64_t take_back_refused(const struct post *post, const void *bad)
{
	uint64_t read = post->queue->written - post->first, accepted = 0, times_met = 0;
	const void *wr = post->list;

	for (uint64_t i = 0; wr && i < read; i++, wr = next_of(wr))
		if (wr == bad && !times_met++)
			accepted = i;
	/* In a cycle, nothing tells on which lap it stopped. */
	if (times_met > 1 || (!times_met && bad && post->unread && post->unread != bad))
		queue_go_astray(post->queue);
	else if (times_met || !bad || !post->unread)
		queue_take_back(post->queue, read - accepted);
	return times_met ? accepted : bad && bad == post->unread ? read : NO_SUCH_REQUEST;
}

/* `verbs` is NULL for an SRQ. */
__attribute__((noinline)) static void refused(const struct post *post, const struct ibv_qp *verbs,
					      int error, const void *bad)
{
	KEEP_ERRNO;
	uint64_t accepted = take_back_refused(post, bad);
	const void *wr = accepted == NO_SUCH_REQUEST ? post->list : bad;
	struct refused_request request =
		post->qp ? refused_send(wr, post->queue->sge_limit) : refused_receive(wr);

	request.accepted = accepted == NO_SUCH_REQUEST ? 0 : accepted;
	post_attend(post->queue, post->qp, request.accepted);
	post_refused(post->qp ? "ibv_post_send"
		     : verbs  ? "ibv_post_recv"
			      : "ibv_post_srq_recv",
		     post->queue, verbs, error, request);
}

/* The provider took more than it said that it could, which proves the rest fit to read. */
static void append_unread(struct post *post)
{
	for (const void *wr = post->unread; wr; wr = next_of(wr)) {
		int sges = post->qp ? ((const struct ibv_send_wr *)wr)->num_sge
				    : ((const struct ibv_recv_wr *)wr)->num_sge;

		if (sges > 0 && (!post->qp || has_list(wr)))
			post->queue->sge_limit =
				(uint32_t)max_u64(post->queue->sge_limit, (uint64_t)sges);
		if (post->qp)
			append_send(post->qp, wr, post->time);
		else
			append_receive(post->queue, wr, post->time);
		check_and_publish(post->queue, post->qp, &post->deferred);
	}
}

void post_attend(struct queue *queue, struct qp *qp, bool was_taken)
{
	KEEP_ERRNO;

	if (was_taken && queue->refusals.awaits_retry)
		post_retried(queue);
	if (qp) {
		remarks_write(qp);
		key_uses_glean(qp);
	}
	if (!queue->refusals.awaits_retry)
		queue->attend_at = qp ? queue->written + (queue->mask + 1) / 2 : UINT64_MAX;
}

static inline int end(struct post *post, const struct ibv_qp *verbs, int error, const void *bad)
{
	if (unlikely(error))
		refused(post, verbs, error, bad);
	else if (unlikely(post->unread))
		append_unread(post);
	if (unlikely(post->queue->written >= post->queue->attend_at) && !error)
		post_attend(post->queue, post->qp, true);
	lock_drop(&post->queue->posting);
	deferred_finish(&post->deferred);
	return error;
}

int post_end_single(struct queue *queue, struct qp *qp, const struct ibv_qp *verbs, const void *wr,
		    int error, const void *bad)
{
	struct post post;

	begin(&post, queue, qp, wr);
	post.first--;
	post.unread = NULL;
	return end(&post, verbs, error, bad);
}

static const struct ibv_context_ops *unfollowed(const struct ibv_context *verbs,
						const struct queue *queue)
{
	if (!queue || !queue->requests)
		note(queue ? NOTE_INHERITED : NOTE_UNKNOWN_QUEUE);
	return &context_of(verbs)->ops;
}

#define PASS_ON(member, verbs, queue, ...)                                \
	unfollowed_post_returned("ibv_" #member, (verbs)->context, verbs, \
				 unfollowed((verbs)->context, queue)->member(verbs, __VA_ARGS__))

/* `posting` is held through the post, so that our order is the provider's. */
static inline bool enter(struct queue *queue, uint64_t *time)
{
	if (unlikely(!queue || !queue->requests || load_relaxed(&queue->astray)))
		return false;
	*time = rdmatrace_quick_clock();
	if (likely(lock_try(&queue->posting)))
		return true;
	if (!queue_lock(queue, &queue->posting))
		return false;
	*time = rdmatrace_quick_clock();
	return true;
}

/* Gives the first request that was not read, or NULL. */
static inline const void *append_sends(struct post *post, const struct ibv_qp *verbs,
				       const struct ibv_send_wr *wr)
{
	for (bool in_doubt = false; wr; wr = wr->next) {
		int sges = has_list(wr) ? wr->num_sge : 0;

		in_doubt |= may_be_full(post->queue) || may_be_illegal(verbs, wr);
		if (is_past_limits(post->queue, post->first, sges) ||
		    (unlikely(in_doubt) &&
		     leads_nowhere(wr, wr->sg_list, (size_t)sges * sizeof(*wr->sg_list))))
			return wr;
		const struct request *request = append_send(post->qp, wr, post->time);
		in_doubt |=
			(wr->send_flags & IBV_SEND_INLINE) && request->total > post->qp->max_inline;
		if (unlikely(in_doubt | post->qp->is_datagram))
			remark_on(post->qp, wr);
		if (unlikely(in_doubt) && leads_nowhere(wr, wr->next, sizeof(*wr)))
			return wr->next;
	}
	return NULL;
}

int post_any_sends(struct ibv_qp *verbs, struct ibv_send_wr *list, struct ibv_send_wr **bad)
{
	struct qp *qp = qp_of(verbs);
	struct queue *queue = qp ? &qp->sends : NULL;
	struct post post;

	if (!enter(queue, &post.time))
		return PASS_ON(post_send, verbs, queue, list, bad);
	begin(&post, queue, qp, list);
	post.unread = append_sends(&post, verbs, list);
	check_and_publish(queue, qp, &post.deferred);
	int error = load_relaxed(&qp->context)->ops.post_send(verbs, list, bad);
	return end(&post, verbs, error, unlikely(error) && bad ? *bad : NULL);
}

/* The provider makes a request of this, past our post_send. */
int traced_bind_mw(struct ibv_qp *verbs, struct ibv_mw *window, struct ibv_mw_bind *order)
{
	struct qp *qp = qp_of(verbs);
	struct queue *queue = qp ? &qp->sends : NULL;
	uint64_t time;

	if (!enter(queue, &time))
		return PASS_ON(bind_mw, verbs, queue, window, order);
	queue_append(queue, order->wr_id, IBV_WR_BIND_MW,
		     qp->signals_all || (order->send_flags & IBV_SEND_SIGNALED), time);
	remark_bind(qp, window, ibv_inc_rkey(window->rkey), &order->bind_info);
	check_and_publish(queue, qp, &(struct deferred){ 0 });
	int error = load_relaxed(&qp->context)->ops.bind_mw(verbs, window, order);
	KEEP_ERRNO;
	if (error)
		queue_take_back(queue, 1);
	post_attend(queue, qp, !error);
	if (error)
		post_refused("ibv_bind_mw", queue, verbs, error,
			     (struct refused_request){ .opcode = IBV_WR_BIND_MW, .batch = 1 });
	lock_drop(&queue->posting);
	return error;
}

static const void *append_receives(struct post *post, const struct ibv_recv_wr *wr, bool in_doubt)
{
	for (; wr; wr = wr->next) {
		in_doubt |= may_be_full(post->queue);
		if (is_past_limits(post->queue, post->first, wr->num_sge) ||
		    (unlikely(in_doubt) &&
		     leads_nowhere(wr, wr->sg_list, (size_t)wr->num_sge * sizeof(*wr->sg_list))))
			return wr;
		append_receive(post->queue, wr, post->time);
		if (unlikely(in_doubt) && leads_nowhere(wr, wr->next, sizeof(*wr)))
			return wr->next;
	}
	return NULL;
}

static void begin_receives(struct post *post, struct queue *queue, const struct ibv_recv_wr *wr,
			   bool is_reset)
{
	begin(post, queue, NULL, wr);
	if (unlikely(is_notably_empty(queue, post->time)) &&
	    ration_allows(&queue->refills, REFILL_BURST, REFILL_INTERVAL, post->time))
		record_refill(queue, load_relaxed(&queue->last_completion));
	post->unread = append_receives(post, wr, is_reset);
	check_and_publish(queue, NULL, &post->deferred);
}

static int end_receives(struct post *post, const struct ibv_qp *verbs, int error,
			struct ibv_recv_wr **bad)
{
	if (likely(!error) &&
	    ration_allows(&post->queue->summaries, 1, SUMMARY_INTERVAL, post->time))
		record_receives(post->queue);
	return end(post, verbs, error, unlikely(error) && bad ? *bad : NULL);
}

static int posted_past_srq(const struct ibv_qp *verbs, int result)
{
	struct call call = call_begin_on_qp("ibv_post_recv", verbs);

	return call_returned(&call, result, "opcode=RECV has_srq=1");
}

int post_any_receives(struct ibv_qp *verbs, struct ibv_recv_wr *list, struct ibv_recv_wr **bad)
{
	struct qp *qp = qp_of(verbs);
	struct queue *queue = qp ? &qp->receives : NULL;
	struct post post;

	if (unlikely(verbs->srq))
		return posted_past_srq(verbs,
				       context_of(verbs->context)->ops.post_recv(verbs, list, bad));
	if (!enter(queue, &post.time))
		return PASS_ON(post_recv, verbs, queue, list, bad);
	begin_receives(&post, queue, list, verbs->state == IBV_QPS_RESET);
	return end_receives(&post, verbs,
			    load_relaxed(&qp->context)->ops.post_recv(verbs, list, bad), bad);
}

int post_any_shared_receives(struct ibv_srq *verbs, struct ibv_recv_wr *list,
			     struct ibv_recv_wr **bad)
{
	struct srq *srq = srq_of(verbs);
	struct queue *queue = srq ? &srq->receives : NULL;
	struct post post;

	if (!enter(queue, &post.time))
		return PASS_ON(post_srq_recv, verbs, queue, list, bad);
	begin_receives(&post, queue, list, false);
	return end_receives(&post, NULL,
			    load_relaxed(&srq->context)->ops.post_srq_recv(verbs, list, bad), bad);
}
