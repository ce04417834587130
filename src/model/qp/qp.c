/* Takes each queue pair through the table in table.c. */
#include "model/qp/qp.h"

#include "model/call/registration.h"
#include "model/qp/display.h"
#include "model/qp/open_key.h"

/* Ended lives that are remembered. A peer in another recording may ask about any of them. */
enum { MAX_DEAD = 1 << 14, MAX_DEAD_IN_JOB = 1 << 17 };
enum { MAX_CHANGES = 12, MAX_LIVES_SEARCHED = 64 };

static struct link *lives_of(const struct origin *origin, const char *device, uint32_t qpn)
{
	return multimap_get(&qp_in(origin)->by_number, qpn, (uintptr_t)device);
}

struct qp *qp_live(const struct origin *origin, const char *device, uint32_t qpn)
{
	struct link *head = lives_of(origin, device, qpn);
	struct qp *latest = head ? container_of(head->previous, struct qp, with_number) : NULL;

	return latest && !latest->ended_at ? latest : NULL;
}

struct qp *qp_at(const struct origin *origin, const char *device, uint32_t qpn, int32_t process,
		 uint64_t time)
{
	struct link *head = lives_of(origin, device, qpn);

	if (!head)
		return NULL;

	struct qp *qp = container_of(head->previous, struct qp, with_number);

	for (unsigned i = 0; qp->with_number.previous != head && i < MAX_LIVES_SEARCHED; i++) {
		struct qp *earlier = container_of(qp->with_number.previous, struct qp, with_number);
		bool began_later =
			time ? qp->life.start_time > time : qp->follows_reset && !qp->ready_at;

		if (!began_later || earlier->setup.process != process)
			break;
		qp = earlier;
	}
	/* The set-up of the next process to have the number may be lost. */
	return qp->owner && !(qp->ended_with && qp->setup.process != process) ? qp : NULL;
}

struct qp *qp_of_process_at(const struct origin *origin, const char *device, uint32_t qpn,
			    int32_t process, uint64_t time)
{
	struct link *head = lives_of(origin, device, qpn), *link = head ? head->previous : NULL;

	for (unsigned i = 0; link != head && i < MAX_LIVES_SEARCHED; i++, link = link->previous) {
		struct qp *qp = container_of(link, struct qp, with_number);

		if (qp->owner && qp->setup.process == process &&
		    (!time || qp->life.start_time <= time))
			return qp;
	}
	return NULL;
}

void qp_visit_all(const struct origin *origin, void (*visit)(void *context, struct qp *qp),
		  void *context)
{
	struct qp_lives *model = qp_in(origin);
	struct link *const lists[] = { &model->overdue, &model->dead, &model->live };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		list_for_each(link, lists[i])
			visit(context, container_of(link, struct qp, in_model));
}

static void forget(void *model, struct qp *qp)
{
	struct qp_lives *lives = model;
	const struct qp_setup *setup = &qp->setup;

	multimap_remove(&lives->by_number, setup->own.qpn, (uintptr_t)setup->device,
			&qp->with_number);
	if (qp->ready_at)
		multimap_remove(&lives->by_pair, setup->own.qpn, setup->peer.qpn, &qp->in_pair);
	lives->changes++;
	lives->live_count -= !qp->ended_at;
	lives->dead_count -= qp->ended_at && !qp->is_overdue;
	list_remove(&qp->in_model);
	list_remove(&qp->in_process);
	traffic_forget(&lives->forgotten, qp->traffic);
	process_release(qp->owner);
	resource_release(qp->srq);
	evidence_free(&qp->life.evidence);
	evidence_free(&qp->set_up);
	free(qp->changes.items);
	free(qp);
}

/* A life is shown late, because its last completions, and the verdicts on them, follow its end. */
static void show(void *unused, struct qp *qp)
{
	(void)unused;
	qp_in(qp->origin)->watcher->retiring(qp);
	origin_retire(qp->origin, &qp->life);
}

static void retire(struct qp *qp)
{
	show(NULL, qp);
	forget(qp_in(qp->origin), qp);
}

struct qp *qp_hold(struct qp *qp)
{
	if (qp)
		qp->holds++;
	return qp;
}

void qp_release(struct qp *qp)
{
	if (qp && !--qp->holds && qp->is_overdue)
		retire(qp);
}

static void make_room(const struct origin *origin)
{
	struct qp_lives *model = qp_in(origin);

	if (model->dead_count <=
	    (origin->analysis->has_several_recordings ? MAX_DEAD_IN_JOB : MAX_DEAD))
		return;

	struct qp *oldest = container_of(model->dead.next, struct qp, in_model);

	if (!oldest->holds) {
		retire(oldest);
		return;
	}
	oldest->is_overdue = true;
	model->dead_count--;
	list_remove(&oldest->in_model);
	list_append(&model->overdue, &oldest->in_model);
}

/* `event` is for the watcher, and may be NULL. */
static void bury(struct qp *qp, const struct event *event)
{
	struct origin *origin = qp->origin;
	struct qp_lives *model = qp_in(origin);

	qp->ended_at = max_u64(origin->now, 1);
	if (qp->owner)
		qp->owner->live_qps--;
	list_remove(&qp->in_process);
	list_remove(&qp->in_model);
	list_append(&model->dead, &qp->in_model);
	model->changes++;
	model->live_count--;
	model->dead_count++;
	model->watcher->ended(qp, event);
	make_room(origin);
}

static void end(struct qp *qp, const struct event *event, const char *outcome, const char *meaning)
{
	qp->life.end = LIFE_ENDED;
	qp->life.outcome = outcome;
	life_note(&qp->life, event, meaning);
	bury(qp, event);
}

static void end_unseen(struct qp *qp)
{
	qp->life.end = LIFE_END_LOST;
	qp->life.outcome = "unknown";
	bury(qp, NULL);
}

/* No request can be about a QP that the tracer did not see, so only a view needs its ended life. */
static void retire_if_unwanted(struct qp *qp)
{
	if (!qp->owner && !qp->origin->observer->life)
		retire(qp);
}

static struct qp *begin(struct origin *origin, const struct qp_sighting *sighting, bool start_seen)
{
	struct qp_lives *model = qp_in(origin);
	struct qp *qp = xcalloc(1, sizeof(*qp));
	struct object *object = &qp->life.object;

	life_begin(&qp->life, &qp_class, sighting->event, start_seen);
	qp->life.family = sighting->family;
	qp->life.outcome = "live";
	qp->life.is_kernels = !sighting->process;
	object->has |= HAS_QPN;
	object->qpn = qp->setup.own.qpn = sighting->qpn;
	object->device = qp->setup.device = sighting->device;
	if (sighting->process)
		object_set_owner(origin, object, sighting->process);
	qp->origin = origin;
	model->changes++;
	list_init(&qp->in_process);
	multimap_add(&model->by_number, sighting->qpn, (uintptr_t)sighting->device,
		     &qp->with_number);
	list_append(&model->live, &qp->in_model);
	origin_check_limit(origin, LIMIT_QPS, ++model->live_count);
	return qp;
}

static void enter(struct qp *qp, enum qp_step step)
{
	qp->state = qp_transitions[qp->state][step].next;
	if (qp->origin->observer->life && qp->changes.count < MAX_CHANGES)
		*vector_push(&qp->changes) =
			(struct qp_change){ qp->origin->now, qp->state, qp->setup };
}

struct link *qps_of(struct process *process)
{
	struct process_qps *qps = process_state(process, MODEL_qp);

	if (!qps->live.next)
		list_init(&qps->live);
	return &qps->live;
}

/* Only a QP that drains may be given another path, and none another peer. */
static bool has_other_peer(const struct qp *qp, const struct qp_setup *setup)
{
	const struct qp_address *was = &qp->setup.peer, *is = &setup->peer;

	return is->qpn != was->qpn || is->psn != was->psn ||
	       (qp->state != QP_DRAINING && (is->gid != was->gid || is->lid != was->lid));
}

static bool connects(enum qp_step step)
{
	return step == QP_TO_RTR || step == QP_TO_RTS || step == QP_TO_DRAINING;
}

/* The table's answer, corrected for what the attributes show beyond the step. */
static enum qp_effect effect_of(const struct qp *qp, enum qp_step step,
				const struct qp_setup *setup)
{
	if (!qp->owner || qp->setup.process != setup->process ||
	    (qp->ready_at && connects(step) && has_other_peer(qp, setup)))
		return QP_RESET_MISSED;
	return qp_transitions[qp->state][step].effect;
}

static void close_on_purpose(struct qp *qp, const struct event *event)
{
	if (qp->closed.time)
		return;
	qp->closed.time = max_u64(qp->origin->now, 1);
	qp->closed.task = task_of(event);
}

static void stop(struct qp *qp, const struct event *event)
{
	close_on_purpose(qp, event);
	if (qp->ready_at && !qp->stopped_at)
		qp->stopped_at = max_u64(qp->origin->now, 1);
}

static struct qp *begin_in_program(struct origin *origin, const struct event *event,
				   enum qp_step step, const struct qp_setup *setup,
				   bool follows_reset)
{
	/* The connection manager hands over its QPs in INIT. */
	struct qp *qp = begin(origin,
			      &(struct qp_sighting){ event, "verbs", setup->device, setup->own.qpn,
						     setup->process },
			      step == QP_TO_RESET || step == QP_TO_INIT);

	qp->state = QP_RESET;
	qp->follows_reset = follows_reset;
	qp->owner = process_hold(process_obtain(origin, setup->process));
	qp->owner->live_qps++;
	program_enlist(origin, qp->owner);
	list_append(qps_of(qp->owner), &qp->in_process);
	qp->srq = resource_hold(resource_find(origin, setup->process, setup->shared_queue));
	origin->program.qps += !follows_reset;
	return qp;
}

static void connect_to_peer(struct qp *qp)
{
	const struct qp_address *peer = &qp->setup.peer;
	struct origin *origin = qp->origin;

	qp->ready_at = max_u64(origin->now, 1);
	qp->calls.to_rtr = qp->setup.call;
	multimap_add(&qp_in(origin)->by_pair, qp->setup.own.qpn, peer->qpn, &qp->in_pair);
	/* A reset that only comes before a destroy is no further QP to a person. */
	origin->program.qps += qp->follows_reset;
	if (peer->gid || peer->lid)
		qp->life.object.peer =
			peer->gid ? peer->gid
				  : analysis_intern(origin->analysis,
						    span_of(show_as("LID %u", peer->lid).text));
}

void qp_changed(struct origin *origin, const struct event *event, enum qp_step step,
		const struct qp_setup *setup)
{
	static const char *const meanings[QP_STEP_COUNT] = {
		[QP_TO_RESET] = "created, or reset",
		[QP_TO_INIT] = "in INIT: receives may be posted",
		[QP_TO_RTR] = "in RTR: ready to receive",
		[QP_TO_RTS] = "in RTS: ready to send",
		[QP_TO_DRAINING] = "its send queue drains",
		[QP_TO_ERROR] = "the program moves it to the error state",
	};
	struct qp *qp = qp_live(origin, setup->device, setup->own.qpn);
	enum qp_effect effect = qp ? effect_of(qp, step, setup) : QP_RESET_MISSED;
	/* A reset leaves the same QP, and the tracer's count of its longest receive. */
	const struct call_stack *created_at =
		effect == QP_NEW_LIFE ? qp->life.object.created_at : setup->call;
	const struct room room = effect == QP_NEW_LIFE ? qp->room : (struct room){ 0 };
	const struct qp_sizes sizes = effect == QP_NEW_LIFE ? qp->sizes : (struct qp_sizes){ 0 };

	qp_in(origin)->changes++;
	if (effect == QP_NEW_LIFE) {
		stop(qp, event);
		end(qp, event, "reset", "reset, which begins another life");
	} else if (effect == QP_RESET_MISSED && qp) {
		end_unseen(qp);
	}
	if (effect != QP_SAME_LIFE) {
		qp = begin_in_program(origin, event, step, setup, effect == QP_NEW_LIFE);
		qp->life.object.created_at = created_at;
		qp->room = room;
		qp->sizes = sizes;
	}
	life_note(&qp->life, event, meanings[step]);
	/* What follows a connection says nothing of how it was set up. */
	if (qp->ready_at && !connects(step)) {
		stop(qp, event);
	} else {
		qp->qkey_has_changed |= qp->ready_at && qp->setup.qkey != setup->qkey;
		qp->setup = *setup;
		evidence_clear(&qp->set_up);
		evidence_add(&qp->set_up, event, "the QP is set up");
		refusal_survived(origin, setup->process);
	}
	if (connects(step) && !qp->ready_at)
		connect_to_peer(qp);
	if (step == QP_TO_RTS && !qp->can_send) {
		qp->can_send = true;
		qp->calls.to_rts = setup->call;
	}
	enter(qp, step);
}

struct qp *qp_seen(struct origin *origin, const struct qp_sighting *sighting, enum qp_step step)
{
	struct qp *qp = qp_live(origin, sighting->device, sighting->qpn);
	bool is_new = !qp || qp_transitions[qp->state][step].effect != QP_SAME_LIFE;

	if (is_new && qp) {
		end_unseen(qp);
		retire_if_unwanted(qp);
	}
	if (is_new) {
		qp = begin(origin, sighting, step == QP_LEAVES_RESET);
		life_note(&qp->life, sighting->event,
			  step == QP_LEAVES_RESET ? "taken into use"
						  : "first seen, already in use");
	}
	if (step == QP_SENDS && qp->state != qp_transitions[qp->state][step].next)
		enter(qp, step);
	return qp;
}

void qp_listed(struct origin *origin, const struct qp_sighting *sighting, enum qp_state state,
	       const struct qp_setup *setup)
{
	/* No rule needs it, and most drivers do not trace its end. */
	if (!origin->observer->life || qp_live(origin, sighting->device, sighting->qpn))
		return;

	struct qp *qp = begin(origin, sighting, false);

	qp->life.is_vouched = true;
	if (!sighting->process)
		qp->life.object.has &= ~(unsigned)HAS_PID;
	qp->state = state;
	qp->setup.type = setup->type;
	qp->setup.port = setup->port;
	qp->setup.peer.qpn = setup->peer.qpn;
	life_note(&qp->life, sighting->event, "it was there before");
}

void qp_failed(struct qp *qp, const struct event *event, uint32_t status)
{
	const char *meaning = status ? "a request fails" : "the device reports that it has failed";

	if (qp->first_failure || (qp->state == QP_FAILED && !status))
		return;
	qp->first_failure = status;
	/* A life that begins with this event has it already. */
	if (qp->life.start_seen || qp->life.start_time != event->time || qp->owner)
		evidence_add(&qp->life.evidence, event, meaning);
	if (!qp->ended_at)
		qp->life.last_time = event->time;
	/* A QP that is not reliable outlives a failed request. */
	if (qp->setup.reliable || !qp->owner || !status)
		enter(qp, QP_FAILS);
}

void qp_disconnected(struct origin *origin, const struct event *event, const char *device,
		     uint32_t qpn)
{
	struct qp *qp = qp_live(origin, device, qpn);

	if (!qp)
		return;
	close_on_purpose(qp, event);
	qp->closed.by_cm = true;
}

void qp_ended(struct origin *origin, const struct event *event, const char *device, uint32_t qpn,
	      enum qp_ending how)
{
	struct qp *qp = qp_live(origin, device, qpn);

	if (!qp)
		return;
	close_on_purpose(qp, event);
	if (how == QP_DESTROYED)
		end(qp, event, "destroyed", "destroyed");
	else
		end(qp, event, "removed", "reset or destroyed");
	retire_if_unwanted(qp);
}

static void process_ended(struct origin *origin, struct process *process, const struct event *event)
{
	(void)origin;
	list_for_each(link, qps_of(process)) {
		struct qp *qp = container_of(link, struct qp, in_process);

		qp->ended_with = &process->fate;
		end(qp, event, "process-ended", "its process ends");
	}
}

static void init(struct origin *origin)
{
	struct qp_lives *model = qp_in(origin);

	list_init(&model->live);
	list_init(&model->dead);
	list_init(&model->overdue);
	user_region_in(origin)->on_end = open_key_check;
}

static void finish(struct origin *origin)
{
	list_for_each(link, &qp_in(origin)->live) {
		struct life *life = &container_of(link, struct qp, in_model)->life;

		if (life->is_vouched && life->evidence.count == 1) {
			life->end = LIFE_END_UNTRACED;
			life->outcome = "untraced";
		}
		if (loss_none_since(&origin->loss, life->last_time))
			continue;
		life->end = LIFE_END_LOST;
		life->outcome = "unknown";
	}
}

static void keep_what_peers_need(void *unused, struct qp *qp)
{
	(void)unused;
	/* A peer may name one that was never connected. A second reading is only for regions. */
	bool may_be_named = qp->ready_at || (qp->owner && (!qp->follows_reset || qp->setup.port));

	if ((may_be_named && !qp->origin->is_recalled) || qp->holds)
		evidence_free(&qp->life.evidence);
	else
		retire(qp);
}

static void reduce(struct origin *origin)
{
	if (!origin->observer->life)
		qp_visit_all(origin, keep_what_peers_need, NULL);
}

static void conclude(struct origin *origin)
{
	qp_visit_all(origin, show, NULL);
}

static void release(struct origin *origin)
{
	struct qp_lives *model = qp_in(origin);

	qp_visit_all(origin, forget, model);
	map_free(&model->by_number, free);
	map_free(&model->by_pair, free);
}

const struct model qp_model = {
	.state_size = sizeof(struct qp_lives),
	.process_size = sizeof(struct process_qps),
	.init = init,
	.process_ended = process_ended,
	.finish = finish,
	.reduce = reduce,
	.conclude = conclude,
	.release = release,
	.life = &qp_class,
};
