#include "model/rnr/rnr.h"

#include "model/completion/completion.h"
#include "model/core/origin.h"
#include "model/rnr/display.h"
#include "model/rnr/rules.h"

enum { MAX_SUMMARIES = 4096 };

/* What each timer event does to a wait. WAIT_NONE: the event is not about it. */
/* clang-format off */
static const enum wait_state after_timer_step[WAIT_STATE_COUNT][TIMER_CANCEL + 1] = {
	/*                   start       expire         cancel */
	[WAIT_ASKED]     = { WAIT_ARMED, WAIT_EXPIRING, WAIT_CANCELLED },
	[WAIT_ARMED]     = { WAIT_ARMED, WAIT_EXPIRING, WAIT_CANCELLED },
	[WAIT_CANCELLED] = { WAIT_ARMED, WAIT_EXPIRING, WAIT_NONE },
	[WAIT_EXPIRING]  = { WAIT_ARMED, WAIT_NONE,     WAIT_NONE },
};
/* clang-format on */

const char *qp_outcome_name(enum qp_outcome outcome)
{
	static const char *const names[] = { "unknown", "waiting", "recovered", "exhausted",
					     "cancelled" };

	return names[outcome];
}

static void rnr_init(struct origin *origin)
{
	list_init(&rnr_in(origin)->all);
}

static struct qp *find_qp(const struct rnr_state *model, const struct qp_fact *fact)
{
	return map_get(&model->by_number, fact->qpn, (uintptr_t)fact->device);
}

static struct qp *obtain_qp(struct origin *origin, const struct qp_fact *fact)
{
	struct rnr_state *model = rnr_in(origin);
	struct qp *qp = find_qp(model, fact);

	if (qp)
		return qp;
	qp = xcalloc(1, sizeof(*qp));
	qp->summary.object = (struct object){
		.has = HAS_QPN, .qpn = fact->qpn, .device = fact->device, .trace = origin->trace
	};
	qp->summary.first_time = origin->now;
	qp->serial = model->serial++;
	map_put(&model->by_number, fact->qpn, (uintptr_t)fact->device, qp);
	list_append(&model->all, &qp->in_model);
	return qp;
}

static void release_timer(struct rnr_state *model, const struct qp *qp)
{
	if (map_get(&model->by_timer, qp->timer, 0) == qp)
		map_remove(&model->by_timer, qp->timer, 0);
	if (map_get(&model->by_cpu, (uint32_t)qp->timer_cpu, 0) == qp)
		map_remove(&model->by_cpu, (uint32_t)qp->timer_cpu, 0);
}

static void forget_qp(struct rnr_state *model, struct qp *qp)
{
	release_timer(model, qp);
	map_remove(&model->by_number, qp->summary.object.qpn, (uintptr_t)qp->summary.object.device);
	list_remove(&qp->in_model);
	evidence_free(&qp->evidence);
	evidence_free(&qp->wait.life.evidence);
	free(qp);
}

static void set_outcome(struct qp *qp, enum qp_outcome outcome)
{
	if (qp->summary.outcome != QP_EXHAUSTED)
		qp->summary.outcome = outcome;
}

static void close_wait(struct origin *origin, struct qp *qp, uint64_t end_time, enum life_end end,
		       const char *outcome)
{
	struct rnr_totals *totals = rnr_totals(origin);
	struct qp_summary *summary = &qp->summary;
	struct wait *wait = &qp->wait;

	wait->waited = elapsed(wait->life.start_time, end_time);
	wait->life.last_time = end_time;
	wait->life.end = end;
	wait->life.outcome = outcome;
	summary->waited += wait->waited;
	totals->waited += wait->waited;
	if (wait->has_lateness) {
		summary->has_lateness = true;
		summary->worst_lateness = max_u64(summary->worst_lateness, wait->lateness);
		histogram_add(&totals->lateness, wait->lateness);
	}
	holder_measure(holder_of(origin, &wait->life), MODEL_rnr, wait->waited);
	origin_retire(origin, &wait->life);
	release_timer(rnr_in(origin), qp);
	qp->state = WAIT_NONE;
	/* Early, for a live view; then ever less often, and once more at the end. */
	if (!qp->stall_claimed || !(summary->waits & (summary->waits - 1)))
		rnr_judge_stall(origin, qp);
}

static void close_expired(struct origin *origin, struct qp *qp, uint64_t time)
{
	struct wait *wait = &qp->wait;

	/* After a gap, this may be the expiry of a later wait. */
	if (!loss_none_since(&origin->loss, wait->life.start_time)) {
		wait->has_lateness = false;
		time = min_u64(time, wait->life.start_time + wait->delay);
	} else if (!wait->has_lateness && !qp->timer_is_coarse) {
		wait->has_lateness = true;
		wait->lateness = elapsed(wait->life.start_time + wait->delay, time);
	}
	wait->expired_at = wait->expired_at ? wait->expired_at : time;
	rnr_judge_lateness(origin, qp);
	/* The callback found the QP no longer waiting: it was moved to the error state. */
	set_outcome(qp,
		    qp->summary.outcome == QP_CANCELLED || (!qp->resumed && !qp->timer_is_coarse &&
							    origin->seen & SEES_RNR_RESUME)
			    ? QP_CANCELLED
			    : QP_UNKNOWN);
	close_wait(origin, qp, time, LIFE_ENDED, "expired");
}

/* Ends a wait whose timeout has not been seen: something else has happened, or the trace is over.
 */
static void close_otherwise(struct origin *origin, struct qp *qp, bool at_end)
{
	struct life *life = &qp->wait.life;
	uint64_t due = life->start_time + qp->wait.delay;

	if (qp->state == WAIT_NONE)
		return;
	if (qp->state == WAIT_EXPIRING ||
	    (qp->state == WAIT_CANCELLED && qp->cancelled_at >= due)) {
		qp->resumed = true;
		close_expired(origin, qp, life->last_time);
	} else if (qp->state == WAIT_CANCELLED) {
		set_outcome(qp, QP_CANCELLED);
		close_wait(origin, qp, qp->cancelled_at, LIFE_ENDED, "cancelled");
	} else if (rnr_judge_silence(origin, qp, at_end)) {
		set_outcome(qp, at_end ? QP_WAITING : QP_UNKNOWN);
		close_wait(origin, qp, origin->now, at_end ? LIFE_OPEN : LIFE_ENDED, "lost");
	} else if (origin->now >=
		   due + (at_end ? origin_threshold(origin, MODEL_rnr, TIMER_LOST) : 0)) {
		set_outcome(qp, QP_UNKNOWN);
		close_wait(origin, qp, due, LIFE_END_LOST, "unknown");
	} else {
		set_outcome(qp, at_end ? QP_WAITING : QP_CANCELLED);
		close_wait(origin, qp, origin->now, at_end ? LIFE_OPEN : LIFE_ENDED,
			   at_end ? "waiting" : "cancelled");
	}
}

static void begin_wait(struct origin *origin, struct qp *qp, const struct qp_fact *fact)
{
	struct wait *wait = &qp->wait;

	close_otherwise(origin, qp, false);
	*wait = (struct wait){ .life = { .family = fact->family, .evidence = wait->life.evidence },
			       .delay = fact->delay };
	life_begin(&wait->life, &wait_class, fact->event, true);
	wait->life.is_kernels = !fact->process;
	if (fact->process) {
		object_set_owner(origin, &wait->life.object, fact->process);
		object_set_owner(origin, &qp->summary.object, fact->process);
	}
	wait->life.object.has |= HAS_QPN;
	wait->life.object.qpn = fact->qpn;
	wait->life.object.device = fact->device;
	life_note(&wait->life, fact->event, "the peer is not ready: a wait begins");
	evidence_add(&qp->evidence, fact->event, "a wait begins");
	qp->state = WAIT_ASKED;
	qp->timer = fact->timer;
	qp->timer_cpu = fact->event->cpu;
	qp->timer_is_coarse = fact->timer_is_coarse;
	qp->deadline = 0;
	qp->resumed = false;
	qp->summary.waits++;
	qp->summary.delay = fact->delay;
	qp->summary.longest_delay = max_u64(qp->summary.longest_delay, fact->delay);
	set_outcome(qp, QP_WAITING);
	rnr_totals(origin)->waits++;
	if (fact->timer)
		map_put(&rnr_in(origin)->by_timer, fact->timer, 0, qp);
	else
		map_put(&rnr_in(origin)->by_cpu, (uint32_t)qp->timer_cpu, 0, qp);
	rnr_judge_delay(origin, qp);
}

static int compare_qps(const void *left, const void *right)
{
	const struct qp_summary *a = left, *b = right;

	if ((a->outcome == QP_EXHAUSTED) != (b->outcome == QP_EXHAUSTED))
		return a->outcome == QP_EXHAUSTED ? -1 : 1;
	if (a->waited != b->waited)
		return a->waited > b->waited ? -1 : 1;
	return a->first_time < b->first_time ? -1 : a->first_time > b->first_time;
}

static void rnr_free_totals(void *totals)
{
	free(((struct rnr_totals *)totals)->qps.items);
}

static void rnr_rank(void *state)
{
	struct rnr_totals *totals = state;

	if (totals->qps.count)
		qsort(totals->qps.items, totals->qps.count, sizeof(struct qp_summary), compare_qps);
	if (totals->qps.count > MAX_SUMMARIES) {
		totals->qps_left_out += totals->qps.count - MAX_SUMMARIES;
		totals->qps.count = MAX_SUMMARIES;
	}
}

static void end_qp(struct origin *origin, struct qp *qp, bool at_end)
{
	struct rnr_totals *totals = rnr_totals(origin);

	close_otherwise(origin, qp, at_end);
	rnr_judge_stall(origin, qp);
	if (qp->summary.waits || qp->summary.outcome == QP_EXHAUSTED) {
		rnr_in(origin)->unproven_outcomes += qp->summary.outcome == QP_UNKNOWN;
		if (totals->qps.count == 2 * MAX_SUMMARIES)
			rnr_rank(totals);
		*vector_push(&totals->qps) = qp->summary;
	}
	forget_qp(rnr_in(origin), qp);
}

/* The callback of the wait before was held up by the QP's lock while this one was armed. */
static bool is_too_early(const struct origin *origin, const struct qp *qp)
{
	return qp->state != WAIT_EXPIRING &&
	       elapsed(qp->wait.life.start_time, origin->now) + 2 * NS_PER_US < qp->wait.delay / 2;
}

/* A failed QP sends nothing, so one that does has been reset, or its number reused, unseen. */
static struct qp *obtain_sending_qp(struct origin *origin, const struct qp_fact *fact)
{
	struct qp *qp = find_qp(rnr_in(origin), fact);

	if (qp && qp->failed)
		end_qp(origin, qp, false);
	return obtain_qp(origin, fact);
}

void rnr_qp_step(struct origin *origin, enum qp_step step, const struct qp_fact *fact)
{
	struct qp *qp =
		step == QP_NAK ? obtain_sending_qp(origin, fact) : find_qp(rnr_in(origin), fact);

	origin->seen |= step == QP_RESUME    ? SEES_RNR_RESUME
			: step == QP_TIMEOUT ? SEES_RNR_TIMEOUT
					     : 0;
	if (!qp)
		return;
	if (step == QP_NAK) {
		begin_wait(origin, qp, fact);
	} else if (step == QP_NEW_LIFE || step == QP_REMOVED) {
		if (step == QP_REMOVED)
			evidence_add(&qp->evidence, fact->event, "the QP is reset or destroyed");
		end_qp(origin, qp, false);
	} else if (qp->state != WAIT_NONE && step == QP_RESUME) {
		qp->resumed = true;
		life_note(&qp->wait.life, fact->event, "the QP stops waiting");
		if (!is_too_early(origin, qp))
			qp->state = WAIT_EXPIRING;
	} else if (qp->state != WAIT_NONE) {
		life_note(&qp->wait.life, fact->event, "the timeout is handled: sending may go on");
		evidence_add(&qp->evidence, fact->event, "the wait is over");
		if (!is_too_early(origin, qp))
			close_expired(origin, qp, origin->now);
	}
}

static void note_timer_cpu(struct rnr_state *model, const struct event *event)
{
	if (event->cpu < 0)
		return;
	while (model->last_timer_event.count <= (size_t)event->cpu)
		*vector_push(&model->last_timer_event) = 0;
	model->last_timer_event.items[event->cpu] = event->time;
}

void rnr_timer_step(struct origin *origin, enum timer_step step, const struct timer_fact *fact)
{
	static const char *const meanings[] = { "its timer is armed", "its timer fires",
						"its timer is taken off the queue" };
	static const uint32_t sights[] = { 0, SEES_TIMER_EXPIRY, SEES_TIMER_CANCEL };
	struct qp *qp = NULL;

	origin->seen |= sights[step];
	note_timer_cpu(rnr_in(origin), fact->event);
	/* A timer with no address is known by following its QP's event on the same CPU. */
	if (fact->timer)
		qp = map_get(&rnr_in(origin)->by_timer, fact->timer, 0);
	else if (fact->is_rnr_timer && step == TIMER_START)
		qp = map_remove(&rnr_in(origin)->by_cpu, (uint32_t)fact->event->cpu, 0);
	if (!qp || !after_timer_step[qp->state][step])
		return;
	qp->state = after_timer_step[qp->state][step];
	life_note(&qp->wait.life, fact->event, meanings[step]);
	if (step == TIMER_START) {
		qp->deadline = fact->clock;
		qp->timer_cpu = fact->event->cpu;
		qp->wait.has_lateness = qp->wait.lateness_is_exact = false;
	} else if (step == TIMER_CANCEL) {
		qp->cancelled_at = origin->now;
	} else {
		qp->wait.expired_at = origin->now;
		qp->wait.has_lateness = qp->wait.lateness_is_exact = qp->deadline;
		qp->wait.lateness = elapsed(qp->deadline, fact->clock);
	}
}

void rnr_completion(struct origin *origin, const struct qp_fact *fact, uint32_t status)
{
	bool failure = status != WC_SUCCESS && status != WC_FLUSH;
	struct qp *qp = status == WC_RNR_RETRY_EXCEEDED ? obtain_sending_qp(origin, fact)
			: failure			? obtain_qp(origin, fact)
							: find_qp(rnr_in(origin), fact);

	origin->seen |= SEES_QP_COMPLETION;
	if (!qp || qp->failed || (status == WC_SUCCESS && qp->summary.outcome == QP_RECOVERED))
		return;

	bool pending = qp->state == WAIT_ASKED || qp->state == WAIT_ARMED;

	/* During a wait, a success is that of an earlier request; and a flush leaves the timer
	 * running. */
	if (status == WC_SUCCESS &&
	    (qp->state == WAIT_ARMED ||
	     (pending && origin->now < qp->wait.life.start_time + qp->wait.delay)))
		return;
	if (status != WC_FLUSH || !pending)
		close_otherwise(origin, qp, false);
	if (status == WC_FLUSH && qp->summary.outcome == QP_RECOVERED)
		return;
	evidence_add(&qp->evidence, fact->event,
		     status == WC_SUCCESS ? "the send succeeds" : "the request fails");
	qp->failed = status != WC_SUCCESS;
	if (status == WC_RNR_RETRY_EXCEEDED) {
		set_outcome(qp, QP_EXHAUSTED);
		rnr_report_exhausted(origin, qp);
	} else if (failure) {
		completion_failed(origin,
				  &(struct completion_fact){ .event = fact->event,
							     .work = "A work request",
							     .status = status,
							     .advice = fact->advice,
							     .object = qp->summary.object });
	} else {
		set_outcome(qp, status == WC_SUCCESS ? QP_RECOVERED : QP_CANCELLED);
	}
}

void rnr_inferred_wait(struct origin *origin, const struct inferred_wait *inferred)
{
	struct qp *qp = obtain_qp(origin, &(struct qp_fact){ .device = inferred->object.device,
							     .qpn = inferred->object.qpn });
	struct qp_summary *summary = &qp->summary;
	struct life *life = &qp->wait.life;
	uint64_t end = origin->now;

	summary->from_counters_alone = inferred->from_counters_alone &&
				       (summary->from_counters_alone || !summary->inferred);
	summary->inferred = true;
	summary->retries = inferred->retries;
	summary->object = inferred->object;
	summary->object.trace = origin->trace;
	summary->delay = summary->longest_delay = inferred->delay;
	summary->waits++;
	rnr_totals(origin)->waits++;
	evidence_append(&qp->evidence, inferred->evidence);
	evidence_clear(&life->evidence);
	qp->wait = (struct wait){ .life = { .kind = &wait_class,
					    .family = inferred->family,
					    .start_seen = true,
					    .start_time = inferred->start,
					    .object = summary->object,
					    .evidence = life->evidence },
				  .delay = inferred->delay };
	evidence_append(&life->evidence, inferred->evidence);
	set_outcome(qp, inferred->outcome);
	origin->now = inferred->start + inferred->waited;
	close_wait(origin, qp, origin->now, LIFE_ENDED, "inferred");
	if (inferred->outcome == QP_EXHAUSTED)
		rnr_report_exhausted(origin, qp);
	origin->now = end;
}

static void rnr_judge_open(struct origin *origin)
{
	list_for_each(link, &rnr_in(origin)->all) {
		const struct qp *qp = container_of(link, struct qp, in_model);

		/* A timer that is only late may yet fire, so give it longer than a recording's end
		 * does. */
		if (qp->state == WAIT_ARMED && qp->timer &&
		    elapsed(qp->wait.life.last_time + qp->wait.delay, origin->now) >= NS_PER_S)
			rnr_judge_silence(origin, qp, false);
	}
}

static void end_all(struct origin *origin)
{
	list_for_each(link, &rnr_in(origin)->all)
		end_qp(origin, container_of(link, struct qp, in_model), true);
}

static void rnr_finish(struct origin *origin)
{
	end_all(origin);
	rnr_note_limits(origin);
}

static void rnr_free(struct origin *origin)
{
	struct rnr_state *model = rnr_in(origin);

	list_for_each(link, &model->all)
		forget_qp(model, container_of(link, struct qp, in_model));
	map_free(&model->by_number, NULL);
	map_free(&model->by_timer, NULL);
	map_free(&model->by_cpu, NULL);
	free(model->last_timer_event.items);
}

const struct model rnr_model = {
	.state_size = sizeof(struct rnr_state),
	.init = rnr_init,
	.judge_open = rnr_judge_open,
	.finish = rnr_finish,
	.reduce = model_keeps_all,
	.conclude = end_all,
	.release = rnr_free,
	.totals_size = sizeof(struct rnr_totals),
	.arrange_totals = rnr_rank,
	.release_totals = rnr_free_totals,
	.life = &wait_class,
	.thresholds = rnr_thresholds,
	.figures = rnr_figures,
	.meter = &rnr_meter,
	.heading = "RNR waits",
	.summarise = rnr_summarise,
};
