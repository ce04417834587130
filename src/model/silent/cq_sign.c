#include "model/silent/cq_sign.h"

#include <inttypes.h>

#include "base/units.h"
#include "model/resource/resource.h"
#include "model/silent/blocked.h"

enum { MAX_TROUBLES = 4096, SEARCHED = 256 };
#define SILENT ((enum level)0)

/* Of a dump's events, and of a program's teardown. */
static const uint64_t TOGETHER = 2 * NS_PER_S;

/* A full CQ that has been quiet for this long is not going to give the rest. */
static const uint64_t QUIET = 100 * NS_PER_MS;

static struct cq_sign_state *signs_in(const struct origin *origin)
{
	return origin->state[MODEL_cq_sign];
}

static bool is_about_room(enum cq_sign sign)
{
	return sign == CQ_FULL || sign == CQ_OVERRUN;
}

struct cq_trouble *cq_trouble_at(const struct origin *origin, int32_t process, uint64_t cq,
				 uint64_t time)
{
	const struct cq_sign_state *model = signs_in(origin);

	for (size_t i = model->troubles.count; i > elapsed(SEARCHED, model->troubles.count);) {
		struct cq_trouble *trouble = &model->troubles.items[--i];

		if (trouble->fact.process == process && trouble->fact.cq == cq &&
		    trouble->fact.since <= time + TOGETHER &&
		    (trouble->fact.sign == CQ_OVERRUN || time <= trouble->time + TOGETHER))
			return trouble;
	}
	return NULL;
}

bool cq_has_overrun(const struct origin *origin, int32_t process, uint64_t cq, uint64_t time)
{
	const struct cq_trouble *trouble = cq_trouble_at(origin, process, cq, time);

	return trouble && trouble->fact.sign == CQ_OVERRUN;
}

void cq_sign_seen(struct origin *origin, const struct event *event, const struct cq_sign_fact *fact)
{
	const struct resource *cq = resource_find(origin, fact->process, fact->cq);
	struct cq_trouble *trouble = cq_trouble_at(origin, fact->process, fact->cq, fact->since);

	/* Each dump has it again. */
	if (trouble && trouble->fact.since == fact->since) {
		evidence_clear(&trouble->evidence);
	} else if (signs_in(origin)->troubles.count < MAX_TROUBLES) {
		trouble = vector_push(&signs_in(origin)->troubles);
		*trouble = (struct cq_trouble){ .process = process_hold(
							process_obtain(origin, fact->process)) };
	} else {
		return;
	}
	trouble->fact = *fact;
	trouble->time = origin->now;
	if (cq) {
		trouble->device = cq->made.device;
		trouble->created_at = cq->made.stack;
		evidence_append(&trouble->evidence, &cq->life.evidence);
	}
	evidence_add(&trouble->evidence, event, "what was known of the CQ");
}

uint64_t cq_trouble_wait(const struct cq_trouble *trouble)
{
	const struct cq_sign_fact *fact = &trouble->fact;

	if (fact->waits_since)
		return elapsed(fact->waits_since, trouble->time);
	return elapsed(fact->since,
		       fact->sign == CQ_DISCARDED ? fact->polled_until : trouble->time);
}

static enum level level_of_overrun(const struct cq_trouble *trouble, bool ended_well)
{
	const struct cq_sign_fact *fact = &trouble->fact;

	if (fact->sign == CQ_FULL && elapsed(fact->since, trouble->time) < QUIET)
		return SILENT;
	/* Flushes that find no room, as the program takes its QPs down, are not missed. */
	if (fact->is_flushing && ended_well)
		return LEVEL_NOTE;
	if (fact->sign == CQ_OVERRUN || fact->sends)
		return LEVEL_ERROR;
	/* Receives may only be waiting for messages, unless the CQ was exactly full. */
	return fact->polled == fact->size && !ended_well ? LEVEL_WARNING : SILENT;
}

static enum level level_of(const struct origin *origin, const struct cq_trouble *trouble)
{
	const struct cq_sign_fact *fact = &trouble->fact;
	const struct process *process = trouble->process;
	bool ended_well = process->is_gone && !fate_is_bad(&process->fate);

	if (is_about_room(fact->sign))
		return level_of_overrun(trouble, ended_well);
	/* A reset has a rule of its own. */
	if (fact->sign == CQ_DISCARDED || (trouble->is_excused && fact->sign != CQ_UNARMED) ||
	    origin->program.hides_traffic || cq_trouble_wait(trouble) < hang_threshold(origin))
		return SILENT;
	/* It may have been busy with other things, and not waiting at all. */
	if (fact->sign == CQ_MISSED)
		return fate_is_own_failure(&process->fate) ? LEVEL_WARNING : SILENT;
	if (ended_well)
		return SILENT;
	if (fact->waits_since &&
	    (fact->has_arrival || fact->has_delivery || (fact->sign == CQ_UNARMED && fact->sends)))
		return LEVEL_ERROR;
	if (fact->sends || fact->has_arrival || (fact->sign == CQ_UNARMED && fact->receives))
		return LEVEL_WARNING;
	return fact->waits_since && fact->receives ? LEVEL_NOTE : SILENT;
}

bool cq_trouble_stands(const struct origin *origin, const struct cq_trouble *trouble)
{
	enum level level = level_of(origin, trouble);

	return level == LEVEL_ERROR || level == LEVEL_WARNING;
}

static const char *describe_overrun(struct buf *out, const struct cq_trouble *trouble)
{
	const struct cq_sign_fact *fact = &trouble->fact;
	uint64_t due = (uint64_t)fact->polled + fact->sends + fact->receives;

	buf_adds(out, "The CQ that was made");
	call_stack_add_path(out, trouble->created_at);
	buf_addf(out, " holds %u completions (its cqe), and %s.", fact->size,
		 fact->sign == CQ_OVERRUN ? "overran: the device raised IBV_EVENT_CQ_ERR"
		 : fact->sends		  ? "overran"
					  : "seems to have overrun");
	if (due > fact->size) {
		buf_addf(out, " Up to %" PRIu64 " were due:", due);
		if (fact->polled)
			buf_addf(out, " %u that were polled in a row, and", fact->polled);
		buf_addf(out,
			 " %u signalled send%s and %u receive%s still outstanding, on QP 0x%x "
			 "first.",
			 fact->sends, plural(fact->sends), fact->receives, plural(fact->receives),
			 fact->qpn);
	}
	if (fact->sign == CQ_FULL)
		buf_adds(out, " An asynchronous event was waiting, which the program never read.");
	return NULL;
}

static void describe_due(struct buf *out, const struct cq_sign_fact *fact)
{
	if (fact->has_arrival)
		buf_addf(out, "a message had been sent to QP 0x%x", fact->qpn);
	else if (fact->sends)
		buf_addf(out, "%u signalled send%s had been posted on QP 0x%x", fact->sends,
			 plural(fact->sends), fact->qpn);
	else
		buf_addf(out, "%u receive%s had been posted on QP 0x%x", fact->receives,
			 plural(fact->receives), fact->qpn);
}

static const char *describe_wait(struct buf *out, const struct cq_trouble *trouble)
{
	const struct cq_sign_fact *fact = &trouble->fact;
	struct shown waited = show_duration(cq_trouble_wait(trouble));

	if (fact->waits_since) {
		buf_adds(out, "ibv_get_cq_event");
		call_stack_add_place(out, fact->waits_in);
		buf_addf(out, " waited for %s. ", waited.text);
	}
	if (fact->sign == CQ_UNARMED) {
		buf_adds(out, "Its CQ had not been armed by ibv_req_notify_cq since its last "
			      "event, so no event could come, though ");
		describe_due(out, fact);
		buf_addc(out, '.');
		return "Call ibv_req_notify_cq before the first wait and again after each event, "
		       "and "
		       "then poll the CQ until it is empty.";
	}
	buf_adds(out, "The CQ was armed by ibv_req_notify_cq");
	call_stack_add_place(out, fact->armed_in);
	if (fact->sign == CQ_MISSED) {
		buf_addf(out,
			 " after a completion had come, which therefore raised no event. It was "
			 "polled only %s later.",
			 waited.text);
	} else {
		buf_adds(out, " after ");
		describe_due(out, fact);
		buf_addf(out,
			 ", and was not polled in the %s since. A completion that comes before "
			 "the arming raises no event.",
			 show_duration(elapsed(fact->since, trouble->time)).text);
	}
	if (trouble->peer_is_starved && !fact->has_delivery)
		buf_adds(out, " But the peer had no receive left, so the send may be waiting after "
			      "RNR NAKs instead.");
	return "Poll the CQ until it is empty after each ibv_req_notify_cq, before waiting.";
}

static void report(struct origin *origin, const struct cq_trouble *trouble, enum level level)
{
	const struct cq_sign_fact *fact = &trouble->fact;
	bool is_overrun = is_about_room(fact->sign);
	const struct call_stack *call = fact->waits_in ? fact->waits_in : fact->armed_in;
	const struct call_stack *site = call && !is_overrun ? call : trouble->created_at;
	struct object object = { .has = HAS_PID | (fact->qpn ? HAS_QPN : HAS_ADDR),
				 .pid = fact->process,
				 .qpn = fact->qpn,
				 .addr = fact->cq,
				 .device = trouble->device,
				 .created_at = trouble->created_at };
	struct buf text = { 0 };
	const char *advice =
		is_overrun ? describe_overrun(&text, trouble) : describe_wait(&text, trouble);

	if (!is_overrun) {
		object.call = fact->waits_in ? "ibv_get_cq_event" : "ibv_req_notify_cq";
		object.called_at = call;
	}
	claim(origin,
	      &(struct claim){ .rule = is_overrun	     ? RULE_CQ_OVERRUN
				       : level == LEVEL_NOTE ? RULE_REQUEST_OUTSTANDING
							     : RULE_HANG,
			       .level = level,
			       .cause = is_overrun ? "overrun" : "wake-up",
			       .blame = site ? site->id : (uint32_t)fact->process,
			       .is_job_wide = site,
			       .time = trouble->time,
			       .advice = advice,
			       .object = &object,
			       .evidence = &trouble->evidence },
	      "%s", buf_string(&text));
	buf_free(&text);
}

static void conclude(struct origin *origin)
{
	for (size_t i = 0; i < signs_in(origin)->troubles.count; i++) {
		const struct cq_trouble *trouble = &signs_in(origin)->troubles.items[i];

		if (level_of(origin, trouble))
			report(origin, trouble, level_of(origin, trouble));
	}
}

static void release(struct origin *origin)
{
	for (size_t i = 0; i < signs_in(origin)->troubles.count; i++) {
		evidence_free(&signs_in(origin)->troubles.items[i].evidence);
		process_release(signs_in(origin)->troubles.items[i].process);
	}
	free(signs_in(origin)->troubles.items);
}

const struct model cq_sign_model = {
	.state_size = sizeof(struct cq_sign_state),
	.reduce = model_keeps_all,
	.conclude = conclude,
	.release = release,
};
