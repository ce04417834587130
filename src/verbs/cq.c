#include "verbs/cq.h"

#include <poll.h>

#include "verbs/completion.h"
#include "verbs/events.h"
#include "verbs/notes.h"

struct cq {
	struct pooled pooled;
	struct entry entry;
	int (*poll)(struct ibv_cq *, int, struct ibv_wc *);
	_Atomic uint64_t empty_at; /* The last empty poll since the CQ was armed, or 0. */
	_Atomic uint64_t empty_before_arming, armed_at, waited_from, waited_until;
	const struct context *_Atomic context; /* NULL while the record is free. */
	struct ibv_cq_ex provider;
};

static struct table cqs;
static struct pool pool;

static inline struct cq *cq_of(const void *verbs)
{
	return table_get(&cqs, (uintptr_t)verbs, struct cq, entry);
}

static struct cq *follow(struct ibv_cq *verbs)
{
	KEEP_ERRNO;
	struct context *context = verbs ? context_of(verbs->context) : NULL;
	struct cq *cq = context ? pool_get(&pool, sizeof(*cq)) : NULL;

	if (!cq)
		return NULL;
	cq->poll = context->ops.poll_cq;
	cq->empty_at = 0;
	cq->empty_before_arming = 0;
	cq->armed_at = 0;
	cq->waited_until = 0;
	tables_lock();
	cq->context = context;
	table_add(&cqs, &cq->entry, (uintptr_t)verbs);
	tables_unlock();
	return cq;
}

static void forget(struct cq *cq)
{
	tables_lock();
	cq->context = NULL;
	table_remove(&cqs, &cq->entry);
	pool_put(&pool, &cq->pooled);
	tables_unlock();
}

struct ibv_cq *hook_ibv_create_cq(struct ibv_context *verbs, int size, void *owner,
				  struct ibv_comp_channel *channel, int vector)
{
	struct ibv_cq *created = REAL(ibv_create_cq)(verbs, size, owner, channel, vector);

	follow(created);
	return created;
}

int hook_ibv_destroy_cq(struct ibv_cq *verbs)
{
	struct cq *cq = cq_of(verbs);
	int error = REAL(ibv_destroy_cq)(verbs);

	if (cq && !error)
		forget(cq);
	return error;
}

void cqs_close(const struct context *context)
{
	pool_for_each(&pool, struct cq, cq)
		if (cq->context == context)
			forget(cq);
}

/* Found again from the record, so that an empty poll has less to keep across its call. */
static void *verbs_of(const struct cq *cq)
{
	return (void *)(uintptr_t)load_relaxed(&cq->entry.key);
}

static struct poll poll_of(const struct cq *cq, uint64_t empty_at)
{
	return (struct poll){
		.device = load_relaxed(&cq->context)->device,
		.cq = verbs_of(cq),
		.time = rdmatrace_clock(),
		.empty_at = max_u64(empty_at, load_relaxed(&cq->empty_before_arming)),
		.waited_until = load_acquire(&cq->waited_until),
		.waited_from = load_relaxed(&cq->waited_from),
	};
}

bool cq_last_poll(const struct ibv_cq *verbs, struct poll *poll)
{
	const struct cq *cq = verbs ? cq_of(verbs) : NULL;

	if (cq)
		*poll = (struct poll){ .empty_at =
					       max_u64(load_relaxed(&cq->empty_at),
						       load_relaxed(&cq->empty_before_arming)) };
	return cq;
}

__attribute__((noinline)) static int take_all(const struct cq *cq, uint64_t empty_at,
					      const struct ibv_wc *completions, int count)
{
	struct poll poll = poll_of(cq, empty_at);

	for (int i = 0; i < count; i++)
		completion_take(&poll, &completions[i]);
	return count;
}

static inline int poll_followed(struct cq *cq, struct ibv_cq *verbs, int wanted,
				struct ibv_wc *completions)
{
	/* Both are read first: this thread may stall after the poll, while the world moves on. */
	uint64_t time = rdmatrace_coarse_clock(), empty_at = load_relaxed(&cq->empty_at);
	int count = cq->poll(verbs, wanted, completions);

	if (unlikely(count))
		return take_all(cq, empty_at, completions, count);
	if (unlikely(time != empty_at))
		store_relaxed(&cq->empty_at, time);
	return 0;
}

__attribute__((noinline)) static int poll_slowly(struct ibv_cq *verbs, int wanted,
						 struct ibv_wc *completions)
{
	struct cq *cq = cq_of(verbs);

	if (cq && wanted > 0)
		return poll_followed(cq, verbs, wanted, completions);
	if (!cq)
		note(NOTE_UNKNOWN_QUEUE);
	return context_of(verbs->context)->ops.poll_cq(verbs, wanted, completions);
}

/* Where it falls in a cache line changes the cost of an empty poll by half. */
__attribute__((aligned(64))) int traced_poll_cq(struct ibv_cq *verbs, int wanted,
						struct ibv_wc *completions)
{
	struct entry *first = table_first(&cqs, (uintptr_t)verbs);

	if (unlikely(!first || wanted <= 0))
		return poll_slowly(verbs, wanted, completions);
	return poll_followed(container_of(first, struct cq, entry), verbs, wanted, completions);
}

int traced_req_notify_cq(struct ibv_cq *verbs, int solicited_only)
{
	struct cq *cq = cq_of(verbs);
	int error = context_of(verbs->context)->ops.req_notify_cq(verbs, solicited_only);

	if (cq && !error) {
		uint64_t empty_at = atomic_exchange(&cq->empty_at, 0);
		if (empty_at)
			store_relaxed(&cq->empty_before_arming, empty_at);
		store_relaxed(&cq->armed_at, solicited_only ? 0 : rdmatrace_clock());
	}
	return error;
}

static bool event_is_waiting(const struct ibv_comp_channel *channel)
{
	KEEP_ERRNO;
	struct pollfd fd = { .fd = channel->fd, .events = POLLIN };

	return poll(&fd, 1, 0) != 0;
}

/*
 * A wait shows that nothing completed since the CQ was armed. It says nothing of a request from
 * before that, unless a poll has found the CQ empty since.
 */
int hook_ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **verbs, void **owner)
{
	bool waits = !event_is_waiting(channel);
	int result = REAL(ibv_get_cq_event)(channel, verbs, owner);
	struct cq *cq = result == 0 ? cq_of(*verbs) : NULL;
	uint64_t armed_at = cq ? atomic_exchange(&cq->armed_at, 0) : 0;

	if (waits && armed_at) {
		store_relaxed(&cq->waited_from, load_relaxed(&cq->empty_at) ? 0 : armed_at);
		store_release(&cq->waited_until, rdmatrace_clock());
	}
	return result;
}

__attribute__((noinline)) static int take_current(const struct cq *cq, uint64_t empty_at)
{
	struct ibv_cq_ex *verbs = verbs_of(cq);
	struct poll poll = poll_of(cq, empty_at);
	struct ibv_wc completion = { .wr_id = verbs->wr_id,
				     .status = verbs->status,
				     .qp_num = verbs->read_qp_num(verbs) };

	if (completion.status == IBV_WC_SUCCESS)
		completion.opcode = verbs->read_opcode(verbs);
	else if (verbs->read_vendor_err)
		completion.vendor_err = verbs->read_vendor_err(verbs);
	completion_take(&poll, &completion);
	return 0;
}

static inline int start_followed(struct cq *cq, struct ibv_cq_ex *verbs,
				 struct ibv_poll_cq_attr *attr)
{
	uint64_t time = rdmatrace_coarse_clock(), empty_at = load_relaxed(&cq->empty_at);
	int result = cq->provider.start_poll(verbs, attr);

	if (unlikely(result == 0))
		return take_current(cq, empty_at);
	if (unlikely(time != empty_at) && result == ENOENT)
		store_relaxed(&cq->empty_at, time);
	return result;
}

__attribute__((noinline)) static int start_slowly(struct ibv_cq_ex *verbs,
						  struct ibv_poll_cq_attr *attr)
{
	struct cq *cq = cq_of(verbs);

	return cq ? start_followed(cq, verbs, attr) : EINVAL;
}

static int traced_start_poll(struct ibv_cq_ex *verbs, struct ibv_poll_cq_attr *attr)
{
	struct entry *first = table_first(&cqs, (uintptr_t)verbs);

	if (unlikely(!first))
		return start_slowly(verbs, attr);
	return start_followed(container_of(first, struct cq, entry), verbs, attr);
}

static int traced_next_poll(struct ibv_cq_ex *verbs)
{
	struct cq *cq = cq_of(verbs);
	uint64_t empty_at = load_relaxed(&cq->empty_at);
	int result = cq->provider.next_poll(verbs);

	return result == 0 ? take_current(cq, empty_at) : result;
}

static struct ibv_cq_ex *follow_extended(struct ibv_cq_ex *verbs, bool has_qp_numbers)
{
	struct cq *cq = follow(ibv_cq_ex_to_cq(verbs));

	if (cq && has_qp_numbers && verbs->read_qp_num) {
		PATCH(verbs, cq->provider, start_poll);
		PATCH(verbs, cq->provider, next_poll);
	} else if (cq) {
		note(NOTE_NO_QP_NUMBER);
	}
	return verbs;
}

struct ibv_cq_ex *cq_create_extended(const struct cq_order *order, struct ibv_cq_init_attr_ex *attr)
{
	enum { KNOWN_MEMBERS = IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD };
	bool has_qp_numbers = attr->wc_flags & IBV_WC_EX_WITH_QP_NUM;

	/* A program built with newer headers may have more members than a copy would. */
	if (!has_qp_numbers && !(attr->comp_mask & ~(uint32_t)KNOWN_MEMBERS)) {
		struct ibv_cq_init_attr_ex wider = *attr;
		int before = errno;

		wider.wc_flags |= IBV_WC_EX_WITH_QP_NUM;
		struct ibv_cq_ex *created = order->create(order, &wider);
		/* Some providers round the size up in place. */
		if (created && attr->cqe != wider.cqe)
			attr->cqe = wider.cqe;
		if (created)
			return follow_extended(created, true);
		errno = before;
	}
	return follow_extended(order->create(order, attr), has_qp_numbers);
}

static struct ibv_cq_ex *create_by_context(const struct cq_order *order,
					   struct ibv_cq_init_attr_ex *attr)
{
	return context_of(order->verbs)->extended.create_cq_ex(order->verbs, attr);
}

struct ibv_cq_ex *traced_create_cq_ex(struct ibv_context *verbs, struct ibv_cq_init_attr_ex *attr)
{
	return cq_create_extended(&(struct cq_order){ create_by_context, .verbs = verbs }, attr);
}
