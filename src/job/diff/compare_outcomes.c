/* What one run has and the other has not: findings and refusals. Also the verdict and the size. */
#include "job/diff/compare.h"

/* One that both runs have must come this many more times in one of them. */
enum { LEAST_MORE_TIMES = 20 };

/* The run that has far more of it, or SIDES. */
static enum diff_side side_with_more(const struct batch_sum *sums, const struct diff *diff)
{
	bool are_counts_alike = diff_runs_are_alike(diff) && !diff->runs[GOOD].is_window &&
				diff->runs[GOOD].processes == diff->runs[BAD].processes;

	for (enum diff_side side = GOOD; side < SIDES; side++)
		if (!sums[!side].count ||
		    (are_counts_alike && is_far_more((double)sums[side].count,
						     (double)sums[!side].count, LEAST_MORE_TIMES)))
			return side;
	return SIDES;
}

static struct change *add_presence(struct diff *diff, enum attribute attribute, struct batch batch,
				   const struct batch_sum *sums, enum diff_side side)
{
	struct change *change =
		changes_obtain(&diff->changes,
			       &(struct change){ attribute,
						 { sums[GOOD].count, sums[BAD].count },
						 .subject = batch.first->name,
						 .weight = side },
			       batch.first->site);

	for_each_sample(sample, batch)
		if (sample->side == side)
			change_involve(change, sample);
	return change;
}

static bool needs_later_release(enum rule rule)
{
	return rule == RULE_QP_MISMATCH || rule == RULE_CONNECT_FAILED || rule == RULE_HANG ||
	       rule == RULE_FORK_HAZARD || rule == RULE_REQUESTS_DISCARDED ||
	       rule == RULE_SLOW_PEER || rule == RULE_LINK_TROUBLE;
}

static uint32_t sight_for(enum rule rule)
{
	return rule == RULE_LINK_TROUBLE ? SEES_PORTS
	       : rule == RULE_PIN_LEAK	 ? SEES_PIN_RELEASE
					 : 0;
}

/* Whether the run that lacks a warning may have had it unseen. */
static bool may_have_missed(const struct diff *diff, enum diff_side side, enum rule rule)
{
	const struct diff_run *run = &diff->runs[side], *other = &diff->runs[!side];

	if ((diff_run_is_older(diff, side) && needs_later_release(rule)) ||
	    sight_for(rule) & other->seen & ~run->seen)
		return true;
	/* A mere gap in the good run is too little reason to keep quiet about the bad one. */
	return side == BAD && (run->partial.list.count || run->sorts != other->sorts);
}

static void compare_finding(struct diff *diff, struct batch batch)
{
	const struct batch_sum sums[] = { batch_add_up(batch, GOOD), batch_add_up(batch, BAD) };
	enum diff_side side = side_with_more(sums, diff);

	if (side == SIDES)
		return;

	enum rule rule = batch.first->finding.rule;

	if (batch.first->finding.level != LEVEL_ERROR && may_have_missed(diff, !side, rule)) {
		diff_leave_out(diff, "%s has the warning %s, which %s may be unable to show.",
			       diff->runs[side].name, rule_texts[rule].name,
			       diff->runs[!side].name);
		return;
	}

	struct change *change = add_presence(diff, ATTRIBUTE_FINDINGS, batch, sums, side);

	for_each_sample(sample, batch) {
		if (sample->side != side)
			continue;
		if (!change->finding)
			change->finding = sample;
		for (size_t i = 0; i < sample->finding.range_count; i++)
			ranges_add_range(&change->ranks, sample->finding.ranks[i]);
	}
	/* The new ones first, and each run's as its report has them. */
	change->weight = side + 1 / (1.0 + change->finding->order);
}

/* A verdict that only says how little was seen is no difference. */
static bool is_known_to_be_worse(const struct diff *diff, enum diff_side side)
{
	const struct diff_run *run = &diff->runs[side], *other = &diff->runs[!side];

	return run->result == RESULT_FAULTS ||
	       (run->result == RESULT_INCONCLUSIVE && run->doubt >= DOUBT_UNFINISHED &&
		other->result == RESULT_CLEAN && diff_runs_are_alike(diff) &&
		!diff_run_is_older(diff, !side));
}

static struct change *add_whole(struct diff *diff, enum attribute attribute, uint64_t good,
				uint64_t bad)
{
	return changes_obtain(&diff->changes,
			      &(struct change){ attribute, .values = { good, bad } }, 0);
}

static void compare_jobs(struct diff *diff)
{
	const struct diff_run *good = &diff->runs[GOOD], *bad = &diff->runs[BAD];
	uint64_t missing[] = { ranges_count(&good->missing), ranges_count(&bad->missing) };

	if (good->result != bad->result &&
	    (is_known_to_be_worse(diff, GOOD) || is_known_to_be_worse(diff, BAD)))
		add_whole(diff, ATTRIBUTE_RESULT, (uintptr_t)result_name(good->result),
			  (uintptr_t)result_name(bad->result));
	if (good->size && bad->size && good->size != bad->size)
		add_whole(diff, ATTRIBUTE_RANKS, good->size, bad->size);
	/* A rank that leaves no file has often crashed, or never started. */
	if (missing[BAD] > missing[GOOD] && good->files > 1)
		ranges_add_all(
			&add_whole(diff, ATTRIBUTE_MISSING_RANKS, missing[GOOD], missing[BAD])
				 ->ranks,
			&bad->missing);
}

void compare_outcomes(struct diff *diff)
{
	struct batch all = batch_of(&diff->samples[TOPIC_FINDING]);

	for_each_batch(batch, all, SAME_SITE)
		compare_finding(diff, batch);
	compare_jobs(diff);
}

/* More ranks may be just why a call is refused. */
static bool has_grown(const struct diff *diff, enum diff_side side)
{
	return diff->runs[side].size > diff->runs[!side].size;
}

/* Whether the other run has recorded a rank on which this one has the refusal. */
static bool is_on_common_rank(const struct diff *diff, struct batch batch, enum diff_side side)
{
	for_each_sample(sample, batch)
		if (sample->side == side && is_role_of_both(diff, sample->role))
			return true;
	return false;
}

void compare_refusals(struct diff *diff)
{
	struct batch all = batch_of(&diff->samples[TOPIC_REFUSAL]);

	for_each_batch(batch, all, SAME_SITE) {
		const struct batch_sum sums[] = { batch_add_up(batch, GOOD),
						  batch_add_up(batch, BAD) };
		enum diff_side side = side_with_more(sums, diff);

		if (side != SIDES && !diff_run_is_older(diff, !side) &&
		    !diff->runs[!side].partial.list.count &&
		    (has_grown(diff, side) || is_on_common_rank(diff, batch, side)))
			add_presence(diff, ATTRIBUTE_REFUSALS, batch, sums, side);
	}
}
