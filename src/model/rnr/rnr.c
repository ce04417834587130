#include "model/rnr/rnr.h"

#include "model/completion/completion.h"
#include "model/core/origin.h"
#include "model/rnr/display.h"
#include "model/rnr/rules.h"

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

const char *rnr_outcome_name(enum rnr_outcome outcome)
{
	static const char *const names[] = { "unknown", "waiting", "recovered", "exhausted",
					     "cancelled" };

	return names[outcome];
}

static struct waiter *find_waiter(const struct origin *origin, const struct rnr_fact *fact)
{
	const struct qp *qp = qp_live(origin, fact->qp.device, fact->qp.qpn);

	return qp ? qp->waiter : NULL;
}

static struct waiter *obtain_waiter(struct origin *origin, struct qp *qp)
{
	struct rnr_state *model = rnr_in(origin);

	if (qp->waiter)
		return qp->waiter;

	struct waiter *waiter = qp->waiter = xcalloc(1, sizeof(*waiter));

	waiter->qp = qp;
	waiter->summary.object = (struct object){ .has = HAS_QPN,
						  .qpn = qp->setup.own.qpn,
						  .device = qp->setup.device,
						  .trace = origin->trace };
	waiter->summary.first_time = origin->now;
	waiter->serial = model->serial++;
	list_append(&model->all, &waiter->in_model);
	return waiter;
}

static void release_timer(struct rnr_state *model, const struct waiter *waiter)
{
	if (map_get(&model->by_timer, waiter->timer, 0) == waiter)
		map_remove(&model->by_timer, waiter->timer, 0);
	if (map_get(&model->by_cpu, (uint32_t)waiter->timer_cpu, 0) == waiter)
		map_remove(&model->by_cpu, (uint32_t)waiter->timer_cpu, 0);
}

static void forget_waiter(struct rnr_state *model, struct waiter *waiter)
{
	release_timer(model, waiter);
	waiter->qp->waiter = NULL;
	list_remove(&waiter->in_model);
	evidence_free(&waiter->evidence);
	evidence_free(&waiter->wait.life.evidence);
	free(waiter);
}

static void set_outcome(struct waiter *waiter, enum rnr_outcome outcome)
{
	if (waiter->summary.outcome != RNR_EXHAUSTED)
		waiter->summary.outcome = outcome;
}

static void close_wait(struct origin *origin, struct waiter *waiter, uint64_t end_time,
		       enum life_end end, const char *outcome)
{
	struct rnr_totals *totals = rnr_totals(origin);
	struct rnr_summary *summary = &waiter->summary;
	struct wait *wait = &waiter->wait;

	wait->waited = elapsed(wait->life.start_time, end_time);
	wait->life.last_time = end_time;
	wait->life.end = end;
	wait->life.outcome = outcome;
	summary->waited += wait->waited;
	waiter->qp->waits++;
	waiter->qp->waited += wait->waited;
	totals->waited += wait->waited;
	if (wait->has_lateness) {
		summary->has_lateness = true;
		summary->worst_lateness = max_u64(summary->worst_lateness, wait->lateness);
		histogram_add(&totals->lateness, wait->lateness);
	}
	holder_measure(holder_of(origin, &wait->life), MODEL_wait, wait->waited);
	origin_retire(origin, &wait->life);
	release_timer(rnr_in(origin), waiter);
	waiter->state = WAIT_NONE;
	/* Early, for a live view; then ever less often, and once more at the end. */
	if (!waiter->stall_claimed || !(summary->waits & (summary->waits - 1)))
		rnr_judge_stall(origin, waiter);
}

static void close_expired(struct origin *origin, struct waiter *waiter, uint64_t time)
{
	struct wait *wait = &waiter->wait;

	/* After a gap, this may be the expiry of a later wait. */
	if (!loss_none_since(&origin->loss, wait->life.start_time)) {
		wait->has_lateness = false;
		time = min_u64(time, wait->life.start_time + wait->delay);
	} else if (!wait->has_lateness && !waiter->timer_is_coarse) {
		wait->has_lateness = true;
		wait->lateness = elapsed(wait->life.start_time + wait->delay, time);
	}
	wait->expired_at = wait->expired_at ? wait->expired_at : time;
	rnr_judge_lateness(origin, waiter);
	/* The callback found the QP no longer waiting: it was moved to the error state. */
	set_outcome(waiter, waiter->summary.outcome == RNR_CANCELLED ||
					    (!waiter->resumed && !waiter->timer_is_coarse &&
					     origin->seen & SEES_RNR_RESUME)
				    ? RNR_CANCELLED
				    : RNR_UNKNOWN);
	close_wait(origin, waiter, time, LIFE_ENDED, "expired");
}

/* Ends a wait whose timeout has not been seen: something else has happened, or the trace is over.
 */
static void close_otherwise(struct origin *origin, struct waiter *waiter, bool at_end)
{
	struct life *life = &waiter->wait.life;
	uint64_t due = life->start_time + waiter->wait.delay;

	if (waiter->state == WAIT_NONE)
		return;
	if (waiter->state == WAIT_EXPIRING ||
	    (waiter->state == WAIT_CANCELLED && waiter->cancelled_at >= due)) {
		waiter->resumed = true;
		close_expired(origin, waiter, life->last_time);
	} else if (waiter->state == WAIT_CANCELLED) {
		set_outcome(waiter, RNR_CANCELLED);
		close_wait(origin, waiter, waiter->cancelled_at, LIFE_ENDED, "cancelled");
	} else if (rnr_judge_silence(origin, waiter, at_end)) {
		set_outcome(waiter, at_end ? RNR_WAITING : RNR_UNKNOWN);
		close_wait(origin, waiter, origin->now, at_end ? LIFE_OPEN : LIFE_ENDED, "lost");
	} else if (origin->now >=
		   due + (at_end ? origin_threshold(origin, MODEL_rnr, TIMER_LOST) : 0)) {
		set_outcome(waiter, RNR_UNKNOWN);
		close_wait(origin, waiter, due, LIFE_END_LOST, "unknown");
	} else {
		set_outcome(waiter, at_end ? RNR_WAITING : RNR_CANCELLED);
		close_wait(origin, waiter, origin->now, at_end ? LIFE_OPEN : LIFE_ENDED,
			   at_end ? "waiting" : "cancelled");
	}
}

static void begin_wait(struct origin *origin, struct waiter *waiter, const struct rnr_fact *fact)
{
	struct wait *wait = &waiter->wait;

	close_otherwise(origin, waiter, false);
	*wait = (struct wait){ .life = { .family = fact->qp.family,
					 .evidence = wait->life.evidence },
			       .delay = fact->delay };
	life_begin(&wait->life, &wait_class, fact->qp.event, true);
	wait->life.is_kernels = !fact->qp.process;
	if (fact->qp.process) {
		object_set_owner(origin, &wait->life.object, fact->qp.process);
		object_set_owner(origin, &waiter->summary.object, fact->qp.process);
	}
	wait->life.object.has |= HAS_QPN;
	wait->life.object.qpn = fact->qp.qpn;
	wait->life.object.device = fact->qp.device;
	life_note(&wait->life, fact->qp.event, "the peer is not ready: a wait begins");
	evidence_add(&waiter->evidence, fact->qp.event, "a wait begins");
	waiter->state = WAIT_ASKED;
	waiter->timer = fact->timer;
	waiter->timer_cpu = fact->qp.event->cpu;
	waiter->timer_is_coarse = fact->timer_is_coarse;
	waiter->deadline = 0;
	waiter->resumed = false;
	waiter->summary.waits++;
	waiter->summary.delay = fact->delay;
	waiter->summary.longest_delay = max_u64(waiter->summary.longest_delay, fact->delay);
	set_outcome(waiter, RNR_WAITING);
	rnr_totals(origin)->waits++;
	if (fact->timer)
		map_put(&rnr_in(origin)->by_timer, fact->timer, 0, waiter);
	else
		map_put(&rnr_in(origin)->by_cpu, (uint32_t)waiter->timer_cpu, 0, waiter);
	rnr_judge_delay(origin, waiter);
}

static void end_waiter(struct origin *origin, struct waiter *waiter, bool at_end)
{
	close_otherwise(origin, waiter, at_end);
	rnr_judge_stall(origin, waiter);
	if (waiter->summary.waits || waiter->summary.outcome == RNR_EXHAUSTED) {
		rnr_in(origin)->unproven_outcomes += waiter->summary.outcome == RNR_UNKNOWN;
		rnr_totals_add(rnr_totals(origin), &waiter->summary);
	}
	forget_waiter(rnr_in(origin), waiter);
}

/* The callback of the wait before was held up by the QP's lock while this one was armed. */
static bool is_too_early(const struct origin *origin, const struct waiter *waiter)
{
	return waiter->state != WAIT_EXPIRING &&
	       elapsed(waiter->wait.life.start_time, origin->now) + 2 * NS_PER_US <
		       waiter->wait.delay / 2;
}

/* The verdicts that infer waits come after a QP's end, so theirs are added up as it retires. */
static void on_qp_ended(struct qp *qp, const struct event *event)
{
	if (!qp->waiter || qp->waiter->summary.inferred)
		return;
	if (event)
		evidence_add(&qp->waiter->evidence, event, "the QP is reset or destroyed");
	end_waiter(qp->origin, qp->waiter, false);
}

static void on_qp_retiring(struct qp *qp)
{
	if (qp->waiter)
		end_waiter(qp->origin, qp->waiter, true);
}

static void rnr_init(struct origin *origin)
{
	static const struct qp_watcher watcher = { on_qp_ended, on_qp_retiring };

	list_init(&rnr_in(origin)->all);
	qp_in(origin)->watcher = &watcher;
}

/* Takes the QP through a step first, which may begin another life. */
static struct waiter *waiter_after(struct origin *origin, const struct rnr_fact *fact,
				   enum qp_step step)
{
	return obtain_waiter(origin, qp_seen(origin, &fact->qp, step));
}

void rnr_step(struct origin *origin, enum rnr_step step, const struct rnr_fact *fact)
{
	struct waiter *waiter =
		step == RNR_NAK ? waiter_after(origin, fact, QP_SENDS) : find_waiter(origin, fact);

	origin->seen |= step == RNR_RESUME    ? SEES_RNR_RESUME
			: step == RNR_TIMEOUT ? SEES_RNR_TIMEOUT
					      : 0;
	if (!waiter)
		return;
	if (step == RNR_NAK) {
		begin_wait(origin, waiter, fact);
	} else if (waiter->state != WAIT_NONE && step == RNR_RESUME) {
		waiter->resumed = true;
		life_note(&waiter->wait.life, fact->qp.event, "the QP stops waiting");
		if (!is_too_early(origin, waiter))
			waiter->state = WAIT_EXPIRING;
	} else if (waiter->state != WAIT_NONE) {
		life_note(&waiter->wait.life, fact->qp.event,
			  "the timeout is handled: sending may go on");
		evidence_add(&waiter->evidence, fact->qp.event, "the wait is over");
		if (!is_too_early(origin, waiter))
			close_expired(origin, waiter, origin->now);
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
	struct waiter *waiter = NULL;

	origin->seen |= sights[step];
	note_timer_cpu(rnr_in(origin), fact->event);
	/* A timer with no address is known by following its QP's event on the same CPU. */
	if (fact->timer)
		waiter = map_get(&rnr_in(origin)->by_timer, fact->timer, 0);
	else if (fact->is_rnr_timer && step == TIMER_START)
		waiter = map_remove(&rnr_in(origin)->by_cpu, (uint32_t)fact->event->cpu, 0);
	if (!waiter || !after_timer_step[waiter->state][step])
		return;
	waiter->state = after_timer_step[waiter->state][step];
	life_note(&waiter->wait.life, fact->event, meanings[step]);
	if (step == TIMER_START) {
		waiter->deadline = fact->clock;
		waiter->timer_cpu = fact->event->cpu;
		waiter->wait.has_lateness = waiter->wait.lateness_is_exact = false;
	} else if (step == TIMER_CANCEL) {
		waiter->cancelled_at = origin->now;
	} else {
		waiter->wait.expired_at = origin->now;
		waiter->wait.has_lateness = waiter->wait.lateness_is_exact = waiter->deadline;
		waiter->wait.lateness = elapsed(waiter->deadline, fact->clock);
	}
}

void rnr_completion(struct origin *origin, const struct rnr_fact *fact, uint32_t status)
{
	bool failure = status != WC_SUCCESS && status != WC_FLUSH;
	struct waiter *waiter = status == WC_RNR_RETRY_EXCEEDED
					? waiter_after(origin, fact, QP_SENDS)
				: failure ? waiter_after(origin, fact, QP_FAILS)
					  : find_waiter(origin, fact);

	origin->seen |= SEES_QP_COMPLETION;
	if (!waiter || waiter->qp->state == QP_FAILED ||
	    (status == WC_SUCCESS && waiter->summary.outcome == RNR_RECOVERED))
		return;

	bool pending = waiter->state == WAIT_ASKED || waiter->state == WAIT_ARMED;

	/* During a wait, a success is that of an earlier request; and a flush leaves the timer
	 * running. */
	if (status == WC_SUCCESS &&
	    (waiter->state == WAIT_ARMED ||
	     (pending && origin->now < waiter->wait.life.start_time + waiter->wait.delay)))
		return;
	if (status != WC_FLUSH || !pending)
		close_otherwise(origin, waiter, false);
	if (status == WC_FLUSH && waiter->summary.outcome == RNR_RECOVERED)
		return;
	evidence_add(&waiter->evidence, fact->qp.event,
		     status == WC_SUCCESS ? "the send succeeds" : "the request fails");
	if (status != WC_SUCCESS)
		qp_failed(waiter->qp, fact->qp.event, status);
	if (status == WC_RNR_RETRY_EXCEEDED) {
		set_outcome(waiter, RNR_EXHAUSTED);
		rnr_report_exhausted(origin, waiter);
	} else if (failure) {
		completion_failed(origin,
				  &(struct completion_fact){ .event = fact->qp.event,
							     .work = "A work request",
							     .status = status,
							     .advice = fact->advice,
							     .object = waiter->summary.object });
	} else {
		set_outcome(waiter, status == WC_SUCCESS ? RNR_RECOVERED : RNR_CANCELLED);
	}
}

static struct qp *unseen_qp(struct origin *origin, const struct inferred_wait *inferred)
{
	const struct object *object = &inferred->object;
	struct exhibit request;

	evidence_next(inferred->evidence, &(size_t){ 0 }, &request);
	return qp_seen(origin,
		       &(struct qp_sighting){ &request.event, inferred->family, object->device,
					      object->qpn, object->pid },
		       QP_FAILS);
}

void rnr_inferred_wait(struct origin *origin, const struct inferred_wait *inferred)
{
	struct waiter *waiter =
		obtain_waiter(origin, inferred->qp ? inferred->qp : unseen_qp(origin, inferred));
	struct rnr_summary *summary = &waiter->summary;
	struct life *life = &waiter->wait.life;
	uint64_t end = origin->now;

	summary->from_counters_alone = inferred->from_counters_alone &&
				       (summary->from_counters_alone || !summary->inferred);
	summary->inferred = true;
	summary->retries = inferred->retries;
	summary->more = inferred->more;
	summary->object = inferred->object;
	summary->object.trace = origin->trace;
	summary->delay = summary->longest_delay = inferred->delay;
	summary->waits++;
	rnr_totals(origin)->waits++;
	evidence_append(&waiter->evidence, inferred->evidence);
	evidence_clear(&life->evidence);
	waiter->wait = (struct wait){ .life = { .kind = &wait_class,
						.family = inferred->family,
						.start_seen = true,
						.start_time = inferred->start,
						.object = summary->object,
						.evidence = life->evidence },
				      .delay = inferred->delay };
	evidence_append(&life->evidence, inferred->evidence);
	set_outcome(waiter, inferred->outcome);
	origin->now = inferred->start + inferred->waited;
	close_wait(origin, waiter, origin->now, LIFE_ENDED, "inferred");
	if (inferred->outcome == RNR_EXHAUSTED)
		rnr_report_exhausted(origin, waiter);
	origin->now = end;
}

static void rnr_judge_open(struct origin *origin)
{
	list_for_each(link, &rnr_in(origin)->all) {
		const struct waiter *waiter = container_of(link, struct waiter, in_model);

		/* A timer that is only late may yet fire, so give it longer than a recording's end
		 * does. */
		if (waiter->state == WAIT_ARMED && waiter->timer &&
		    elapsed(waiter->wait.life.last_time + waiter->wait.delay, origin->now) >=
			    NS_PER_S)
			rnr_judge_silence(origin, waiter, false);
	}
}

static void rnr_finish(struct origin *origin)
{
	list_for_each(link, &rnr_in(origin)->all) {
		struct waiter *waiter = container_of(link, struct waiter, in_model);

		if (!waiter->summary.inferred)
			end_waiter(origin, waiter, true);
	}
	rnr_note_limits(origin);
}

static void rnr_free(struct origin *origin)
{
	struct rnr_state *model = rnr_in(origin);

	list_for_each(link, &model->all)
		forget_waiter(model, container_of(link, struct waiter, in_model));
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
	.release = rnr_free,
	.thresholds = rnr_thresholds,
};
