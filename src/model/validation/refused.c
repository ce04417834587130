#include "model/validation/refused.h"

#include <errno.h>

#include "base/units.h"
#include "model/core/deed.h"
#include "model/validation/checks.h"

enum { MAX_WAITING = 512 };

/* A process that ends this soon after a refusal may have ended of it. */
static const uint64_t ENDS_WITHIN = 10 * NS_PER_S;

/* Its part of a process. */
struct process_refusals {
	struct link waiting; /* the oldest first */
	size_t count;
	uint64_t steps;
	const struct call_stack *last_step;
};

enum sequel {
	SEQUEL_RETRIED,
	SEQUEL_SURVIVED,
	SEQUEL_EFFECT,
	SEQUEL_STANDS,
};

static struct process_refusals *refusals_of(struct process *process)
{
	struct process_refusals *refusals = process_state(process, MODEL_refused);

	if (!refusals->waiting.next)
		list_init(&refusals->waiting);
	return refusals;
}

static struct refused *at_link(struct link *link)
{
	return container_of(link, struct refused, in_process);
}

static void forget(struct process_refusals *refusals, struct refused *refused)
{
	list_remove(&refused->in_process);
	refusals->count--;
	evidence_free(&refused->life.evidence);
	buf_free(&refused->reason);
	buf_free(&refused->more);
	free(refused);
}

static bool ended_soon_after(const struct process *process, const struct refused *refused)
{
	const struct fate *fate = &process->fate;

	return fate_is_own_failure(fate) && !fate->failed_at &&
	       elapsed(refused->life.start_time, fate->dead_by) < ENDS_WITHIN;
}

static bool may_have_ended_of(struct process *process, const struct refused *refused)
{
	const struct process_refusals *refusals = refusals_of(process);

	return ended_soon_after(process, refused) && refusals->steps == refused->steps_before &&
	       refused->in_process.next == &refusals->waiting;
}

/* For one that was not tried again with success. docs/reference/refusals.md gives the reasons. */
static enum sequel sequel_of(struct process *process, const struct refused *refused)
{
	bool went_on = refusals_of(process)->steps != refused->steps_before;
	bool is_question = refused->is_question || refused->kind == CALL_ASKS;

	if (refused->is_effect)
		return SEQUEL_EFFECT;
	if (refused->was_passed_over)
		return ended_soon_after(process, refused) ? SEQUEL_STANDS : SEQUEL_RETRIED;
	if (refused->kind == CALL_TIDIES ||
	    (refused->is_librarys && (is_question || refused->is_search)))
		return SEQUEL_SURVIVED;
	if (refused->is_librarys || is_question || refused->is_search)
		return may_have_ended_of(process, refused) ? SEQUEL_STANDS : SEQUEL_SURVIVED;
	if (went_on && (refused->kind == CALL_MAKES || !fate_is_bad(&process->fate)))
		return SEQUEL_SURVIVED;
	return SEQUEL_STANDS;
}

static void describe(struct buf *out, struct refused *refused, enum sequel sequel)
{
	const struct refused_fact *fact = &refused->fact;

	buf_adds(out, fact->call);
	if (fact->qpn)
		buf_addf(out, " on QP 0x%x", fact->qpn);
	call_stack_add_place(out, fact->stack);
	buf_addf(out, " failed%s%s", fact->error ? " with " : "",
		 fact->error ? show_errno(fact->error).text : "");
	if (refused->cause) {
		buf_addf(out, ": %s.", buf_string(&refused->reason));
	} else {
		buf_adds(out, ". No check of rdmatrace's explains that.");
		arguments_describe(out, " Its arguments were ", fact->arguments);
		arguments_describe(out, " At the time: ", fact->known);
	}
	buf_adds(out, buf_string(&refused->more));
	if (sequel == SEQUEL_RETRIED)
		buf_adds(out, " The program tried again, with success.");
	if (sequel == SEQUEL_SURVIVED)
		buf_adds(out, " The program seems to have gone on without it.");
}

/* A library's probes are many, and tell nothing about a run that went well. */
static bool is_worth_a_note(const struct process *process, const struct refused *refused)
{
	bool is_probe = !refused->cause || refused->is_question || refused->is_search ||
			refused->kind == CALL_TIDIES;

	return !refused->is_librarys || !is_probe ||
	       (fate_is_own_failure(&process->fate) && refused->cause != CAUSE_UNSUPPORTED);
}

/* A full queue, or a peer that is not there yet, comes and goes between good runs. */
static bool is_by_chance(const struct refused *refused, enum sequel sequel)
{
	bool awaits_peer = !strncmp(refused->fact.call, "rdma_", strlen("rdma_"));

	if (sequel == SEQUEL_STANDS)
		return false;
	return sequel == SEQUEL_EFFECT || refused->kind == CALL_TIDIES ||
	       (refused->is_post && refused->fact.error == ENOMEM) ||
	       (sequel == SEQUEL_RETRIED && (awaits_peer || refused->fact.error == EBUSY)) ||
	       refused->fact.error == EAGAIN || refused->fact.error == EINTR;
}

static void judge(struct origin *origin, struct process *process, struct refused *refused,
		  enum sequel sequel)
{
	static const char *const outcomes[] = { "retried", "survived", "effect", "failed" };
	const struct refused_fact *fact = &refused->fact;
	const char *advice = refused->advice;
	struct buf text = { 0 }, cause = { 0 };

	if (sequel != SEQUEL_STANDS)
		advice = "Nothing, unless the program needs what it asked for.";
	else if (!refused->cause)
		advice = "Compare the arguments with the call's manual page and with `ibv_devinfo "
			 "-v`. Some drivers give their reason in dmesg.";
	buf_addf(&cause, "%s %s %d", fact->call, refused->cause ? refused->cause : "", fact->error);
	describe(&text, refused, sequel);
	if (sequel == SEQUEL_STANDS ||
	    (sequel != SEQUEL_EFFECT && is_worth_a_note(process, refused)))
		claim(origin,
		      &(struct claim){ .rule = refused->rule,
				       .level = sequel == SEQUEL_STANDS ? 0 : LEVEL_NOTE,
				       .cause = buf_string(&cause),
				       .blame = fact->stack ? fact->stack->id
							    : (uint32_t)fact->process,
				       .is_job_wide = fact->stack,
				       .count = 1 + fact->skipped,
				       .time = refused->life.start_time,
				       .advice = advice,
				       .object = &refused->life.object,
				       .evidence = &refused->life.evidence },
		      "%s", buf_string(&text));
	if (!is_by_chance(refused, sequel))
		deed_done(origin, &refused->life.object, DEED_REFUSAL, (uint32_t)fact->error);
	refused->life.outcome = outcomes[sequel];
	origin_retire(origin, &refused->life);
	forget(refusals_of(process), refused);
	buf_free(&text);
	buf_free(&cause);
}

/* Once one step of a QP's set-up is refused, each later step and post is too. */
static bool follows_refused_step(struct process_refusals *refusals, const struct refused *refused)
{
	list_for_each(link, &refusals->waiting)
		if (refused->cause == CAUSE_STATE && at_link(link)->fact.qpn == refused->fact.qpn &&
		    at_link(link)->fact.aim != refused->fact.aim &&
		    strstr(at_link(link)->fact.call, "_modify"))
			return true;
	return false;
}

static void begin_life(struct origin *origin, struct refused *refused, const struct event *event)
{
	const struct refused_fact *fact = &refused->fact;
	struct life *life = &refused->life;

	life_begin(life, &refused_class, event, true);
	life->family = "verbs";
	life->end = LIFE_ENDED;
	life->object.has |= fact->qpn ? HAS_QPN : 0;
	life->object.qpn = fact->qpn;
	life->object.device = fact->device;
	life->object.call = fact->call;
	life->object.called_at = fact->stack;
	object_set_owner(origin, &life->object, fact->process);
}

/* What librdmacm did for its caller is the caller's. */
static void pass_to_caller(struct refused *inner, const struct refused *echo)
{
	if (inner->fact.error == echo->fact.error)
		inner->is_librarys &= echo->is_librarys;
}

void refused_add(struct origin *origin, const struct event *event, const struct refused_fact *fact)
{
	struct process *process = process_obtain(origin, fact->process);
	struct process_refusals *refusals = refusals_of(process);
	struct refused *refused = xcalloc(1, sizeof(*refused));

	refused_in(origin)->has_had_any = true;
	*refused = (struct refused){ .fact = *fact,
				     .analysis = origin->analysis,
				     .rule = RULE_OPERATION_FAILED,
				     .is_librarys = call_stack_begins_in_library(fact->stack),
				     .is_search = fact->stack && fact->stack == refusals->last_step,
				     .steps_before = refusals->steps };
	begin_life(origin, refused, event);
	checks_run(origin, process, refused);
	life_note(&refused->life, event, "the call is refused");
	refused->is_effect |= fact->is_echo || follows_refused_step(refusals, refused);
	if (fact->is_echo && refusals->count)
		pass_to_caller(at_link(refusals->waiting.previous), refused);
	list_append(&refusals->waiting, &refused->in_process);
	refusals->count++;
	if (refused->is_effect) {
		judge(origin, process, refused, SEQUEL_EFFECT);
	} else if (refusals->count > MAX_WAITING) {
		refused = at_link(refusals->waiting.next);
		judge(origin, process, refused, SEQUEL_SURVIVED);
	}
}

void refused_retried(struct origin *origin, const struct event *event, int32_t pid, uint32_t aim)
{
	struct process *process = process_obtain(origin, pid);

	list_for_each(link, &refusals_of(process)->waiting) {
		struct refused *refused = at_link(link);

		if (refused->fact.aim != aim || refused->was_passed_over)
			continue;
		life_note(&refused->life, event, "a later try succeeds");
		/* Any post counts as a retry, though the program may have dropped the request. */
		refused->was_passed_over = refused->is_post && !refused->is_librarys &&
					   refused->cause && !refused->is_question &&
					   refused->cause != CAUSE_STATE;
		if (!refused->was_passed_over)
			judge(origin, process, refused, SEQUEL_RETRIED);
	}
}

void refused_went_on(struct origin *origin, int32_t process, const struct call_stack *stack)
{
	struct process_refusals *refusals = refusals_of(process_obtain(origin, process));

	refusals->steps++;
	refusals->last_step = stack;
}

static void judge_all(struct origin *origin, struct process *process)
{
	if (!process->state[MODEL_refused])
		return;
	list_for_each(link, &refusals_of(process)->waiting) {
		struct refused *refused = at_link(link);
		/* The retry may be in the gap. */
		bool is_unsure = !loss_none_since(&origin->loss, refused->life.start_time) &&
				 !fate_is_bad(&process->fate);

		judge(origin, process, refused,
		      is_unsure ? SEQUEL_SURVIVED : sequel_of(process, refused));
	}
}

static void process_ended(struct origin *origin, struct process *process, const struct event *event)
{
	(void)event;
	judge_all(origin, process);
}

static void finish(struct origin *origin)
{
	struct process *process;

	map_for_each(process, &origin->processes.by_pid)
		judge_all(origin, process);
}

static void release_process(void *state)
{
	struct process_refusals *refusals = state;

	list_for_each(link, &refusals->waiting)
		forget(refusals, at_link(link));
}

const struct model refused_model = {
	.state_size = sizeof(struct refused_state),
	.process_size = sizeof(struct process_refusals),
	.process_ended = process_ended,
	.finish = finish,
	.release_process = release_process,
	.life = &refused_class,
};
