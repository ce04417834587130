/* Both ways to poll a CQ, and what each poll shows about requests that have not completed. */
#include "verbs/call.h"
#include "verbs/completion_plain.h"
#include "verbs/cq.h"
#include "verbs/events.h"
#include "verbs/notes.h"
#include "verbs/pulse.h"
#include "verbs/windows.h"

static ALWAYS_INLINE struct poll poll_of(const struct cq *cq, uint64_t empty_at)
{
	return (struct poll){
		.device = load_relaxed(&cq->context)->device,
		.cq = cq_verbs(cq),
		.time = rdmatrace_quick_clock(),
		.empty_at = max_u64(empty_at, load_relaxed(&cq->empty_before_arming)),
		.waited_until = load_acquire(&cq->waited_until),
		.waited_from = load_relaxed(&cq->waited_from),
	};
}

bool cq_last_poll(const struct ibv_cq *verbs, struct poll *poll)
{
	const struct cq *cq = verbs ? cq_of(verbs) : NULL;

	if (cq)
		*poll = (struct poll){ .empty_at = cq_empty_at(cq) };
	return cq;
}

static inline void found_some(struct cq *cq, uint64_t time, int count)
{
	struct vigil *vigil = &cq->vigil;
	uint32_t before = load_relaxed(&vigil->burst);

	if (time > load_relaxed(&vigil->burst_until) && before >= load_relaxed(&cq->size))
		before = 0;
	store_relaxed(&vigil->burst, before + (uint32_t)count);
	store_relaxed(&vigil->burst_until, time + SLOW);
	if (unlikely(load_relaxed(&vigil->is_on)))
		vigil_found_some(cq, time);
}

static ALWAYS_INLINE void take(const struct poll *poll, const struct ibv_wc *completion)
{
	if (likely(completion_take_plain(poll, completion)))
		return;

	/* A copy, so that the short way can keep the original in registers. */
	const struct poll copy = *poll;

	completion_take(&copy, completion);
}

/* Once for each tick of the coarse clock. Returns `result`, so that a poll can end with it. */
__attribute__((noinline)) static int found_empty(struct cq *cq, uint64_t time, int result)
{
	store_relaxed(&cq->empty_at, time);
	pulse_found_empty(load_relaxed(&cq->serves_connections), time);
	if (load_relaxed(&cq->vigil.is_on) ||
	    load_relaxed(&cq->vigil.burst) >= load_relaxed(&cq->size))
		vigil_found_empty(cq, time);
	store_relaxed(&cq->vigil.burst, 0);
	return result;
}

__attribute__((noinline)) static int poll_refused(const char *name, const struct cq *cq, int result)
{
	struct call call = call_begin(name, cq_verbs(cq)->context, cq_verbs(cq));

	/* Its errno means nothing. */
	if (call_is_news(&call, EIO))
		call_record(&call, result > 0 ? result : 0, 0, "- result=%d", result);
	return result;
}

__attribute__((noinline)) static int take_all(struct cq *cq, uint64_t empty_at,
					      const struct ibv_wc *completions, int count)
{
	if (unlikely(count < 0))
		return poll_refused("ibv_poll_cq", cq, count);
	struct poll poll = poll_of(cq, empty_at);

	found_some(cq, poll.time, count);
	for (int i = 0; i < count; i++)
		take(&poll, &completions[i]);
	return count;
}

/* Without the loop, all that it needs stays in registers. */
__attribute__((noinline)) static int take_one(struct cq *cq, uint64_t empty_at,
					      const struct ibv_wc *completion)
{
	struct poll poll = poll_of(cq, empty_at);

	found_some(cq, poll.time, 1);
	take(&poll, completion);
	return 1;
}

static inline int take_some(struct cq *cq, uint64_t empty_at, const struct ibv_wc *completions,
			    int count)
{
	return count == 1 ? take_one(cq, empty_at, completions)
			  : take_all(cq, empty_at, completions, count);
}

__attribute__((noinline)) static int poll_followed(struct ibv_cq *verbs, int wanted,
						   struct ibv_wc *completions, struct cq *cq)
{
	/* Both are read first: this thread may stall after the poll, while the world moves on. */
	uint64_t time = rdmatrace_coarse_clock(), empty_at = load_relaxed(&cq->empty_at);
	int count = cq->poll(verbs, wanted, completions);

	if (count)
		return take_some(cq, empty_at, completions, count);
	return time != empty_at ? found_empty(cq, time, 0) : 0;
}

__attribute__((noinline)) static int poll_slowly(struct ibv_cq *verbs, int wanted,
						 struct ibv_wc *completions)
{
	struct cq *cq = cq_of(verbs);

	if (cq && wanted > 0)
		return poll_followed(verbs, wanted, completions, cq);
	if (!cq)
		note(NOTE_UNKNOWN_QUEUE);
	return context_of(verbs->context)->ops.poll_cq(verbs, wanted, completions);
}

/* Then one more empty poll is no news. */
static inline bool was_empty_in_this_tick(uint64_t empty_at)
{
	return likely(empty_at == rdmatrace_kept_time() && empty_at);
}

/* Where it falls in a cache line changes the cost of an empty poll by half. */
__attribute__((aligned(64))) int traced_poll_cq(struct ibv_cq *verbs, int wanted,
						struct ibv_wc *completions)
{
	struct entry *first = table_first(&cqs, (uintptr_t)verbs);

	if (unlikely(!first || wanted <= 0))
		return poll_slowly(verbs, wanted, completions);

	struct cq *cq = container_of(first, struct cq, entry);
	uint64_t empty_at = load_relaxed(&cq->empty_at);

	if (!was_empty_in_this_tick(empty_at))
		return poll_followed(verbs, wanted, completions, cq);

	int count = cq->poll(verbs, wanted, completions);

	return unlikely(count) ? take_some(cq, empty_at, completions, count) : 0;
}

__attribute__((noinline)) static int take_current(struct cq *cq, uint64_t empty_at)
{
	struct ibv_cq_ex *verbs = (struct ibv_cq_ex *)cq_verbs(cq);
	struct poll poll = poll_of(cq, empty_at);
	struct ibv_wc completion = { .wr_id = verbs->wr_id,
				     .status = verbs->status,
				     .qp_num = verbs->read_qp_num(verbs) };

	if (completion.status == IBV_WC_SUCCESS)
		completion.opcode = verbs->read_opcode(verbs);
	else if (verbs->read_vendor_err)
		completion.vendor_err = verbs->read_vendor_err(verbs);
	if (unlikely(load_relaxed(&has_windows)) && completion.opcode == IBV_WC_RECV &&
	    verbs->read_wc_flags && verbs->read_imm_data) {
		completion.wc_flags = verbs->read_wc_flags(verbs);
		completion.imm_data = verbs->read_imm_data(verbs);
	}
	found_some(cq, poll.time, 1);
	take(&poll, &completion);
	return 0;
}

__attribute__((noinline)) static int started(struct cq *cq, uint64_t empty_at, int result)
{
	return result ? poll_refused("ibv_start_poll", cq, result) : take_current(cq, empty_at);
}

__attribute__((noinline)) static int start_slowly(struct ibv_cq_ex *verbs,
						  struct ibv_poll_cq_attr *attr)
{
	struct cq *cq = cq_of(verbs);

	if (!cq)
		return EINVAL;

	uint64_t time = rdmatrace_coarse_clock(), empty_at = load_relaxed(&cq->empty_at);
	int result = cq->provider.start_poll(verbs, attr);

	if (result != ENOENT)
		return started(cq, empty_at, result);
	return time != empty_at ? found_empty(cq, time, ENOENT) : ENOENT;
}

__attribute__((aligned(64))) static int traced_start_poll(struct ibv_cq_ex *verbs,
							  struct ibv_poll_cq_attr *attr)
{
	struct entry *first = table_first(&cqs, (uintptr_t)verbs);

	if (unlikely(!first))
		return start_slowly(verbs, attr);

	struct cq *cq = container_of(first, struct cq, entry);
	uint64_t empty_at = load_relaxed(&cq->empty_at);

	if (!was_empty_in_this_tick(empty_at))
		return start_slowly(verbs, attr);

	int result = cq->provider.start_poll(verbs, attr);

	return likely(result == ENOENT) ? ENOENT : started(cq, empty_at, result);
}

static int traced_next_poll(struct ibv_cq_ex *verbs)
{
	struct cq *cq = cq_of(verbs);
	uint64_t empty_at = load_relaxed(&cq->empty_at);
	int result = cq->provider.next_poll(verbs);

	if (result == 0)
		return take_current(cq, empty_at);
	return likely(result == ENOENT) ? result : poll_refused("ibv_next_poll", cq, result);
}

void patch_polls(struct cq *cq, struct ibv_cq_ex *verbs)
{
	PATCH(verbs, cq->provider, start_poll);
	PATCH(verbs, cq->provider, next_poll);
}
