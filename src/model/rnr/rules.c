#include "model/rnr/rules.h"

#include "base/units.h"
#include "model/core/origin.h"

enum { DELAY_CODES = 32 };

const struct threshold rnr_thresholds[] = {
	[RNR_STALL] = { "rnr-stall", "how much one QP may lose in RNR waits", 100 * NS_PER_MS,
			false },
	[TIMER_LATE] = { "timer-late", "when an RNR timer is late", 10 * NS_PER_MS, false },
	[TIMER_LOST] = { "timer-lost", "when it is lost: the grace after its deadline",
			 100 * NS_PER_MS, false },
	{ 0 },
};

/* After 10 us, each is a half or a third more than the one before; 0 stands for 32. */
uint64_t rnr_delay_of_code(unsigned code)
{
	code = code % DELAY_CODES ? code % DELAY_CODES : DELAY_CODES;
	if (code == 1)
		return 10 * NS_PER_US;
	return (code % 2 ? 15 : 10) * NS_PER_US << code / 2;
}

int rnr_code_of_delay(uint64_t delay)
{
	for (unsigned code = 0; code < DELAY_CODES; code++)
		if (rnr_delay_of_code(code) == delay)
			return (int)code;
	return -1;
}

static struct claim claim_on_wait(const struct waiter *waiter, enum rule rule,
				  const struct absence *absence)
{
	return (struct claim){ .rule = rule,
			       .cause = "wait",
			       .blame = waiter->serial,
			       .object = &waiter->summary.object,
			       .evidence = &waiter->wait.life.evidence,
			       .absence = absence };
}

void rnr_judge_delay(struct origin *origin, const struct waiter *waiter)
{
	const struct claim odd = claim_on_wait(waiter, RULE_RNR_BAD_DELAY, NULL);

	if (!waiter->timer_is_coarse && rnr_code_of_delay(waiter->wait.delay) < 0)
		claim(origin, &odd,
		      "QP 0x%x was told to wait %s, which no min_rnr_timer stands for.",
		      waiter->summary.object.qpn, show_duration(waiter->wait.delay).text);
}

void rnr_judge_lateness(struct origin *origin, const struct waiter *waiter)
{
	const struct wait *wait = &waiter->wait;
	const struct absence absence = { .since = wait->life.start_time };
	const struct claim late = claim_on_wait(waiter, RULE_TIMER_LATE, &absence);

	if (wait->has_lateness && wait->lateness >= origin_threshold(origin, MODEL_rnr, TIMER_LATE))
		claim(origin, &late, "The RNR timer of QP 0x%x, set for %s, fired %s%s late.",
		      waiter->summary.object.qpn, show_duration(wait->delay).text,
		      wait->lateness_is_exact ? "" : "about ", show_duration(wait->lateness).text);
}

/* Text with no header may stop inside a gap, before the marker that would say so. */
static bool may_end_in_gap(const struct origin *origin, int32_t cpu, uint64_t due)
{
	const struct rnr_state *model = rnr_in(origin);

	return origin->trace->unaccounted && (size_t)cpu < model->last_timer_event.count &&
	       model->last_timer_event.items[cpu] <= due;
}

bool rnr_judge_silence(struct origin *origin, const struct waiter *waiter, bool at_end)
{
	const struct wait *wait = &waiter->wait;
	uint64_t due = wait->life.last_time + wait->delay, overdue = elapsed(due, origin->now);
	const struct absence absence = {
		.since = wait->life.start_time,
		.needs = { SEES_TIMER_CANCEL, SEES_TIMER_EXPIRY | SEES_RNR_TIMEOUT },
		.has_witness = true,
		.witness_cpu = waiter->timer_cpu,
		.witness_time = due,
	};
	const struct claim lost = claim_on_wait(waiter, RULE_TIMER_LOST, &absence);

	if (overdue < origin_threshold(origin, MODEL_rnr, TIMER_LOST) || waiter->timer_is_coarse)
		return false;
	/* With no address to go by, a cancel cannot be ruled out. */
	if (waiter->state != WAIT_ARMED || !waiter->timer) {
		rnr_in(origin)->untimed_waits +=
			loss_none_since(&origin->loss, wait->life.start_time);
		return false;
	}
	if (at_end && may_end_in_gap(origin, waiter->timer_cpu, due)) {
		claim(origin,
		      &(struct claim){ .rule = RULE_NOT_VISIBLE,
				       .cause = "silent cpu",
				       .object = &waiter->summary.object,
				       .evidence = &wait->life.evidence,
				       .advice = "Give the trace.dat, or text with its header." },
		      "The RNR timer of QP 0x%x is overdue, but its CPU shows no later timer "
		      "event, and the text may stop inside a gap.",
		      waiter->summary.object.qpn);
		return false;
	}
	claim(origin, &lost,
	      "The RNR timer of QP 0x%x was armed for %s, and %s past its deadline had neither "
	      "fired nor been cancelled.",
	      waiter->summary.object.qpn, show_duration(wait->delay).text,
	      show_duration(overdue).text);
	return loss_none_since(&origin->loss, absence.since) &&
	       needs_met(absence.needs, origin->seen);
}

static void describe_delay(struct buf *out, const struct rnr_summary *summary)
{
	int code = rnr_code_of_delay(summary->longest_delay);

	if (summary->more)
		buf_adds(out, summary->more);
	if (summary->from_counters_alone)
		buf_adds(out,
			 " That is inferred from the port's RNR counters, which other QPs share.");
	if (!summary->longest_delay) {
		buf_adds(out, " The delay is the peer's min_rnr_timer, and the peer is not in the "
			      "trace; 0 there means 655 ms.");
		return;
	}
	buf_addf(out, " The peer asked for %s%s each time",
		 summary->delay < summary->longest_delay ? "up to " : "",
		 show_duration(summary->longest_delay).text);
	if (code > 0)
		buf_addf(out, " (min_rnr_timer %d)", code);
	buf_adds(out, code ? "."
			   : ": its min_rnr_timer is 0, which means the longest delay, 655 ms, and "
			     "not none.");
}

void rnr_judge_stall(struct origin *origin, struct waiter *waiter)
{
	const struct rnr_summary *summary = &waiter->summary;
	struct buf delay = { 0 };

	if (summary->inferred && summary->outcome == RNR_EXHAUSTED)
		return;
	if (!summary->waits || summary->waited < origin_threshold(origin, MODEL_rnr, RNR_STALL))
		return;
	describe_delay(&delay, summary);
	claim(origin,
	      &(struct claim){ .rule = RULE_RNR_STALL,
			       .cause = "stall",
			       .blame = waiter->serial,
			       .amends = waiter->stall_claimed,
			       .object = &summary->object,
			       .evidence = &waiter->evidence },
	      "QP 0x%x lost %s in %s wait%s, because its peer had no receive posted.%s",
	      summary->object.qpn, show_duration(summary->waited).text,
	      show_count(summary->waits).text, plural(summary->waits), buf_string(&delay));
	waiter->stall_claimed = true;
	buf_free(&delay);
}

void rnr_report_exhausted(struct origin *origin, const struct waiter *waiter)
{
	const struct rnr_summary *summary = &waiter->summary;
	struct buf waits = { 0 };

	if (summary->inferred) {
		if (summary->retries >= 0)
			buf_addf(&waits, " Its rnr_retry is %d.", summary->retries);
		describe_delay(&waits, summary);
	} else if (summary->waits) {
		buf_addf(&waits, " It had waited %s time%s, %s in all.",
			 show_count(summary->waits).text, plural(summary->waits),
			 show_duration(summary->waited).text);
		describe_delay(&waits, summary);
	} else {
		buf_adds(&waits, " The trace shows no wait before it, as with an rnr_retry of 0.");
	}
	claim(origin,
	      &(struct claim){ .rule = RULE_RNR_EXHAUSTED,
			       .cause = "exhausted",
			       .blame = waiter->serial,
			       .object = &summary->object,
			       .evidence = &waiter->evidence },
	      "A send on QP 0x%x failed with RNR_RETRY_EXC_ERR (status 13): its peer had no "
	      "receive posted, and the retries ran out.%s",
	      summary->object.qpn, buf_string(&waits));
	buf_free(&waits);
}

void rnr_note_limits(struct origin *origin)
{
	const struct rnr_state *model = rnr_in(origin);
	const char *advice = origin->analysis->recording_advice;

	if (model->unproven_outcomes && !(origin->seen & SEES_QP_COMPLETION))
		claim(origin,
		      &(struct claim){
			      .rule = RULE_NOT_VISIBLE, .cause = "rnr outcome", .advice = advice },
		      "The trace has no completions, so it cannot tell whether the waits of %s "
		      "QP%s ended in success or ran out of retries.",
		      show_count(model->unproven_outcomes).text, plural(model->unproven_outcomes));
	if (model->untimed_waits)
		claim(origin,
		      &(struct claim){
			      .rule = RULE_NOT_VISIBLE, .cause = "rnr timers", .advice = advice },
		      "%s RNR wait%s ended with no expiry. With no timer events, or with their "
		      "addresses hidden, a cancel cannot be told from a lost timer.",
		      show_count(model->untimed_waits).text, plural(model->untimed_waits));
}
