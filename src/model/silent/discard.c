#include "model/silent/discard.h"

#include "base/units.h"
#include "model/silent/blocked.h"
#include "model/silent/cq_sign.h"

enum { MAX_DISCARDS = 1024 };

struct discard {
	struct discard_fact fact;
	uint32_t outstanding; /* at the reset */
	uint64_t time, cq;
	struct process *process;
	struct evidence evidence;
};

struct discard_state {
	VECTOR(struct discard) all;
};

static struct discard_state *discard_in(const struct origin *origin)
{
	return origin->state[MODEL_discard];
}

void discard_seen(struct origin *origin, const struct event *event, const struct discard_fact *fact)
{
	struct discard_state *model = discard_in(origin);
	const struct qp *qp = qp_live(origin, fact->device, fact->qpn);

	for (size_t i = model->all.count; !fact->stack && i--;) {
		struct discard_fact *old = &model->all.items[i].fact;

		if (old->qpn == fact->qpn && old->process == fact->process &&
		    old->device == fact->device) {
			old->sends = fact->sends;
			return;
		}
	}
	if (model->all.count == MAX_DISCARDS || !qp)
		return;

	struct discard *discard = vector_push(&model->all);

	*discard = (struct discard){ *fact,
				     fact->sends,
				     origin->now,
				     qp->setup.send_cq,
				     process_hold(process_obtain(origin, fact->process)),
				     { { 0 }, 0, 0 } };
	evidence_append(&discard->evidence, &qp->set_up);
	evidence_add(&discard->evidence, event, "the QP is reset");
}

/* The recording may show that the program went on to poll for them. */
static const struct cq_trouble *wait_after(const struct origin *origin,
					   const struct discard *discard)
{
	const struct cq_trouble *wait =
		cq_trouble_at(origin, discard->fact.process, discard->cq, discard->time);

	return wait && wait->fact.sign == CQ_DISCARDED &&
			       cq_trouble_wait(wait) >= hang_threshold(origin)
		       ? wait
		       : NULL;
}

static void report(struct origin *origin, struct discard *discard)
{
	const struct discard_fact *fact = &discard->fact;
	const struct fate *fate = &discard->process->fate;
	const struct cq_trouble *wait = wait_after(origin, discard);
	bool is_librarys = call_stack_begins_in_library(fact->stack);
	bool ended_well = discard->process->is_gone && !fate_is_bad(fate);
	struct buf place = { 0 }, more = { 0 };

	/* A library that resets a QP keeps its own account of what was on it. */
	if (!fact->sends || fact->was_given_up || (is_librarys && !fate_is_own_failure(fate)))
		return;
	call_stack_add_place(&place, fact->stack);
	if (fact->sends != discard->outstanding)
		buf_addf(&more,
			 " Of the %u that were outstanding, the others had completed already.",
			 discard->outstanding);
	if (wait) {
		buf_addf(&more, " The program then waited on its CQ for %s, in vain.",
			 show_duration(cq_trouble_wait(wait)).text);
		evidence_append(&discard->evidence, &wait->evidence);
	}
	claim(origin,
	      &(struct claim){ .rule = wait && !ended_well ? RULE_HANG : RULE_REQUESTS_DISCARDED,
			       .level = (ended_well && !wait) || is_librarys ? LEVEL_NOTE
									     : LEVEL_WARNING,
			       .cause = "reset",
			       .blame = fact->stack ? fact->stack->id : (uint32_t)fact->process,
			       .is_job_wide = fact->stack,
			       .time = discard->time,
			       .advice = rule_texts[RULE_REQUESTS_DISCARDED].advice,
			       .object = &(struct object){ .has = HAS_QPN | HAS_PID,
							   .qpn = fact->qpn,
							   .pid = fact->process,
							   .device = fact->device,
							   .call = "ibv_modify_qp",
							   .called_at = fact->stack },
			       .evidence = &discard->evidence },
	      "ibv_modify_qp%s moved QP 0x%x to RESET, which discarded %u signalled send%s with no "
	      "completion.%s",
	      buf_string(&place), fact->qpn, fact->sends, plural(fact->sends), buf_string(&more));
	buf_free(&place);
	buf_free(&more);
}

static void conclude(struct origin *origin)
{
	for (size_t i = 0; i < discard_in(origin)->all.count; i++)
		report(origin, &discard_in(origin)->all.items[i]);
}

static void release(struct origin *origin)
{
	for (size_t i = 0; i < discard_in(origin)->all.count; i++) {
		evidence_free(&discard_in(origin)->all.items[i].evidence);
		process_release(discard_in(origin)->all.items[i].process);
	}
	free(discard_in(origin)->all.items);
}

const struct model discard_model = {
	.state_size = sizeof(struct discard_state),
	.reduce = model_keeps_all,
	.conclude = conclude,
	.release = release,
};
