#include "verbs/vigil.h"

#include "verbs/async.h"
#include "verbs/cq.h"
#include "verbs/due.h"
#include "verbs/events.h"
#include "verbs/proc.h"
#include "verbs/unwinding.h"

enum { PARKED_SIGNS = 1024, COUNT_BURST = 16, FEW_QPS = 64 };
#define COUNT_INTERVAL (100 * NS_PER_MS)
#define LONG_ENOUGH (100 * NS_PER_MS)

typedef RDMATRACE_ENTRY(verbs, verbs_cq) sign_record;

/* A record of the pool keeps its place for good. */
static sign_record *take_place(void)
{
	static sign_record *_Atomic places;
	static atomic_uint taken;
	unsigned place = taken++;

	if (place == 0)
		places = rdmatrace_park(RDMATRACE_ID(verbs, verbs_cq), sizeof(sign_record),
					PARKED_SIGNS);
	return places && place < PARKED_SIGNS ? &places[place] : NULL;
}

#define COPY_FIELD(type, name, ...) record->name = vigil->sign.name;

/* For the holder of the lock, which this drops. */
static void publish(struct cq *cq)
{
	struct vigil *vigil = &cq->vigil;
	bool is_on = vigil->sign.sign != CQ_QUIET;

	if (is_on && !vigil->parked)
		vigil->parked = take_place();
	sign_record *record = vigil->parked;
	if (record)
		rdmatrace_set_live(record, false);
	if (record && is_on) {
		FIELDS_verbs_cq(COPY_FIELD, );
		rdmatrace_set_live(record, true);
	}
	store_relaxed(&vigil->is_on, is_on);
	lock_drop(&vigil->lock);
}

static struct verbs_cq new_sign(const struct cq *cq, enum cq_sign sign, uint64_t time)
{
	return (struct verbs_cq){ .proc = rdmatrace_pid(),
				  .cq = (uintptr_t)cq_verbs(cq),
				  .sign = sign,
				  .size = load_relaxed(&cq->size),
				  .since = time };
}

static bool is_about_waking(const struct vigil *vigil)
{
	return vigil->sign.sign == CQ_ARMED || vigil->sign.sign == CQ_UNARMED;
}

static bool enter(struct cq *cq)
{
	return cq && !cq->is_inherited && !cq->is_exposed && trace_verbs_cq_enabled() &&
	       lock_try(&cq->vigil.lock);
}

/* Counting takes a look at every QP. What is left of those that have ended stays counted. */
static void count(struct cq *cq, struct verbs_cq *sign)
{
	if (qps_ever() > FEW_QPS &&
	    !ration_allows(&cq->vigil.counts, COUNT_BURST, COUNT_INTERVAL, rdmatrace_clock()))
		return;
	struct due due = due_on(cq, sign->sign == CQ_ARMED ? sign->since : UINT64_MAX);

	sign->sends = (uint32_t)max_u64(sign->sends, due.sends);
	sign->receives = (uint32_t)max_u64(sign->receives, due.receives);
	sign->arrived |= due.has_arrival;
	sign->delivered |= due.has_delivery;
	sign->flushing |= due.is_flushing;
	sign->qpn = sign->qpn ? sign->qpn : due.qpn;
}

/* An overrun raises an event, which most programs never read. */
static bool may_have_overrun(struct cq *cq, bool has_event)
{
	struct vigil *vigil = &cq->vigil;
	struct verbs_cq full = new_sign(cq, CQ_FULL, rdmatrace_clock());

	if (!has_event && !async_is_waiting(cq->async_fd))
		return false;
	full.polled = load_relaxed(&vigil->burst);
	count(cq, &full);
	uint64_t due = (uint64_t)full.sends + full.receives;
	if (!due || due + full.polled <= full.size)
		return false;
	if (vigil->fullest.sign == CQ_QUIET || full.polled >= full.size)
		vigil->fullest = full;
	return true;
}

void vigil_begin(struct cq *cq)
{
	struct vigil *vigil = &cq->vigil;

	if (!lock_take(&vigil->lock))
		return;
	vigil->burst = 0;
	vigil->fullest = vigil->sign = (struct verbs_cq){ 0 };
	vigil->counts = (struct ration){ 0 };
	vigil->armed_from = NULL;
	vigil->has_overrun = false;
	publish(cq);
}

static void write_sign(struct cq *cq)
{
	const struct verbs_cq *sign = &cq->vigil.sign;

	if (sign->sign != CQ_QUIET && elapsed(sign->since, rdmatrace_clock()) >= LONG_ENOUGH &&
	    (sign->sends || sign->arrived || (sign->receives && sign->sign != CQ_ARMED)))
		trace_verbs_cq(sign);
	cq->vigil.sign.sign = CQ_QUIET;
}

static void write_overrun(struct cq *cq)
{
	struct vigil *vigil = &cq->vigil;
	struct verbs_cq sign = vigil->fullest.sign ? vigil->fullest : new_sign(cq, CQ_OVERRUN, 0);

	sign.sign = CQ_OVERRUN;
	if (!vigil->has_overrun)
		trace_verbs_cq(&sign);
	vigil->has_overrun = true;
	vigil->sign.sign = CQ_QUIET;
}

void vigil_overrun(struct cq *cq)
{
	if (!enter(cq))
		return;
	if (may_have_overrun(cq, true) || cq->vigil.fullest.sign)
		write_overrun(cq);
	publish(cq);
}

void vigil_end(struct cq *cq, bool had_error)
{
	if (!enter(cq))
		return;
	if (had_error)
		write_overrun(cq);
	write_sign(cq);
	publish(cq);
}

static void take_stock(struct cq *cq)
{
	struct vigil *vigil = &cq->vigil;

	if (is_about_waking(vigil) && elapsed(vigil->sign.since, rdmatrace_clock()) >= LONG_ENOUGH)
		count(cq, &vigil->sign);
	if (vigil->sign.sign != CQ_FULL && !vigil->has_overrun && may_have_overrun(cq, false) &&
	    vigil->burst >= cq->size)
		vigil->sign = vigil->fullest;
}

void vigil_write(struct cq *cq)
{
	if (!enter(cq))
		return;
	take_stock(cq);
	write_sign(cq);
	publish(cq);
}

void vigil_qp_ending(const struct qp *qp)
{
	const struct qp *peer = qp_local_peer(qp);
	const struct ibv_cq *const all[] = { qp->send_cq, qp->recv_cq,
					     peer ? peer->recv_cq : NULL };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		struct cq *cq = all[i] && (!i || all[i] != all[0]) ? cq_of(all[i]) : NULL;

		if (enter(cq)) {
			take_stock(cq);
			publish(cq);
		}
	}
}

void vigil_discarded(const struct qp *qp, uint32_t sends)
{
	struct cq *cq = qp->send_cq ? cq_of(qp->send_cq) : NULL;

	if (!enter(cq))
		return;
	if (cq->vigil.sign.sign != CQ_FULL) {
		cq->vigil.sign = new_sign(cq, sends ? CQ_DISCARDED : CQ_QUIET, rdmatrace_clock());
		cq->vigil.sign.sends = sends;
		cq->vigil.sign.qpn = qp->sends.qpn;
	}
	publish(cq);
}

void vigil_armed(struct cq *cq, const void *caller)
{
	struct vigil *vigil = &cq->vigil;

	if (!enter(cq))
		return;
	if (vigil->armed_from != caller) {
		vigil->armed_from = caller;
		vigil->armed_in = stack_in_any_context();
	}
	/* To arm it again changes nothing. */
	if (vigil->sign.sign == CQ_QUIET || vigil->sign.sign == CQ_UNARMED) {
		vigil->sign = new_sign(cq, CQ_ARMED, rdmatrace_clock());
		vigil->sign.stack = vigil->armed_in;
	}
	publish(cq);
}

void vigil_waiting(struct cq *cq)
{
	struct verbs_cq *sign = &cq->vigil.sign;
	uint64_t time = rdmatrace_clock();

	if (!enter(cq))
		return;
	if (sign->sign == CQ_QUIET && cq->armings <= cq->events_taken)
		*sign = new_sign(cq, CQ_UNARMED, time);
	if (is_about_waking(&cq->vigil))
		count(cq, sign);
	if (sign->sign != CQ_QUIET && !sign->waits_since) {
		sign->waits_since = time;
		if (sign->sends || sign->arrived || sign->sign != CQ_ARMED)
			sign->waits_in = stack_in_any_context();
	}
	publish(cq);
}

void vigil_woken(struct cq *cq)
{
	if (!load_relaxed(&cq->vigil.is_on) || !enter(cq))
		return;
	if (is_about_waking(&cq->vigil))
		cq->vigil.sign.sign = CQ_QUIET;
	cq->vigil.sign.waits_since = 0;
	publish(cq);
}

void vigil_found_empty(struct cq *cq, uint64_t time)
{
	struct vigil *vigil = &cq->vigil;
	KEEP_ERRNO;

	if (!enter(cq))
		return;
	if (is_about_waking(vigil))
		vigil->sign.sign = CQ_QUIET;
	if (vigil->burst >= cq->size && !vigil->has_overrun && may_have_overrun(cq, false))
		vigil->sign = vigil->fullest;
	vigil->sign.polled_until = time;
	publish(cq);
}

/* A completion that came after the arming would have raised an event. */
static bool raised_no_event(const struct cq *cq)
{
	return cq->vigil.sign.sign == CQ_ARMED && !has_input(cq->channel_fd);
}

void vigil_found_some(struct cq *cq, uint64_t time)
{
	struct verbs_cq *sign = &cq->vigil.sign;
	KEEP_ERRNO;

	if (!enter(cq))
		return;
	if (elapsed(sign->since, time) >= LONG_ENOUGH && !sign->waits_since &&
	    raised_no_event(cq)) {
		sign->sign = CQ_MISSED;
		trace_verbs_cq(sign);
	}
	sign->sign = CQ_QUIET;
	publish(cq);
}
