/* Decides what the two runs can be compared in, gives the samples their roles, and compares. */
#include "job/diff/compare.h"
#include "job/diff/match.h"

static const struct match_rules match_rules[TOPIC_COUNT] = {
	[TOPIC_FINDING] = { .pools_libraries = true, .is_strict = true },
	[TOPIC_REFUSAL] = { .pools_libraries = true, .is_strict = true },
	[TOPIC_SETUP] = { .adopts_strays = true },
	[TOPIC_QP] = { .pools_libraries = true },
	[TOPIC_FLOW] = { .pools_libraries = true },
};

void diff_leave_out(struct diff *diff, const char *format, ...)
{
	struct buf text = { 0 };
	va_list args;

	va_start(args, format);
	buf_addv(&text, format, args);
	va_end(args);

	const char *sentence = lexicon_text(&diff->lexicon, buf_string(&text));

	buf_free(&text);
	for (size_t i = 0; i < diff->not_compared.count; i++)
		if (diff->not_compared.items[i] == sentence)
			return;
	*vector_push(&diff->not_compared) = sentence;
}

static void find_common_ranks(struct diff *diff)
{
	const struct ranges *good = &diff->runs[GOOD].ranks, *bad = &diff->runs[BAD].ranks;

	for (size_t i = 0, k = 0; i < good->list.count && k < bad->list.count;) {
		struct range a = good->list.items[i], b = bad->list.items[k];
		struct range both = { (uint32_t)max_u64(a.first, b.first),
				      (uint32_t)min_u64(a.last, b.last) };

		if (both.first <= both.last)
			ranges_add_range(&diff->common_ranks, both);
		i += a.last <= b.last;
		k += b.last <= a.last;
	}
}

/* A rank's flows are told apart by their peers only if both runs know all of those. */
static void forget_doubtful_peers(struct batch flows)
{
	struct map doubtful = { 0 };

	for_each_sample(sample, flows)
		if (sample->flow.lacks_peer)
			map_put(&doubtful, sample->role, 0, sample);
	for_each_sample(sample, flows)
		if (map_get(&doubtful, sample->role, 0))
			sample->peer_role = NO_RANK;
	map_free(&doubtful, NULL);
}

/* Hosts differ in what they do not use. But a program that got no port may have wanted any. */
static void drop_spares(struct diff *diff)
{
	struct sample_list *setups = &diff->samples[TOPIC_SETUP];
	struct batch all = batch_of(setups);

	setups->list.count = 0;
	for_each_sample(sample, all) {
		uint32_t role = diff->common_ranks.list.count ? sample->rank : NO_RANK;

		if (!sample->is_spare || ranks_cover(&diff->runs[GOOD].portless, role) ||
		    ranks_cover(&diff->runs[BAD].portless, role))
			setups->list.items[setups->list.count++] = *sample;
	}
}

/* Two programs that both go on can be compared by their rates. */
static void weigh_unfinished(struct diff_run *run, const struct diff_run *other)
{
	if (run->unfinished.list.count && other->unfinished.list.count)
		run->is_window = true;
	else
		ranges_add_all(&run->partial, &run->unfinished);
}

static void give_roles(struct diff *diff, enum topic topic)
{
	struct batch all = batch_of(&diff->samples[topic]);
	bool has_ranks = diff->common_ranks.list.count;
	/* In a job of another size, a rank has other neighbours. */
	bool has_peers = has_ranks && diff->runs[GOOD].size == diff->runs[BAD].size;

	match_sites(&diff->samples[topic], match_rules[topic]);
	for_each_sample(sample, all) {
		sample->role = has_ranks ? sample->rank : NO_RANK;
		sample->peer_role = has_peers ? sample->peer : NO_RANK;
	}
	if (topic == TOPIC_FLOW)
		forget_doubtful_peers(all);
	samples_sort(&diff->samples[topic]);
}

static const char *sort_words(unsigned sorts)
{
	if (sorts & SORT_PROGRAM)
		return sorts & SORT_KERNEL ? "has recordings of programs and of the kernel"
					   : "is a recording of a program";
	return sorts & SORT_KERNEL ? "is a recording of the kernel" : "is a log";
}

static void tell_of_sorts(struct diff *diff)
{
	const struct diff_run *good = &diff->runs[GOOD], *bad = &diff->runs[BAD];

	if ((good->sorts | bad->sorts) == SORT_LOG)
		diff_leave_out(diff, "Logs show only failures, so only findings were compared.");
	else
		diff_leave_out(
			diff, "%s %s, and %s %s, so calls, amounts and times were not compared.",
			good->name, sort_words(good->sorts), bad->name, sort_words(bad->sorts));
}

static void tell_of_run(struct diff *diff, enum diff_side side)
{
	const struct diff_run *run = &diff->runs[side];

	if (diff_run_is_older(diff, side))
		diff_leave_out(
			diff,
			"%s is from an earlier release, which did not record devices, traffic, "
			"refused calls or all attributes of QPs.",
			run->name);
	if (run->partial.list.count)
		diff_leave_out(diff,
			       "%s is incomplete, so what it has less of is not a difference.",
			       run->name);
	else if (run->partial_traffic.list.count)
		diff_leave_out(
			diff,
			"%s does not show all traffic, so less traffic there is not a difference.",
			run->name);
}

/* One rank's file against a whole job must not pass for a comparison of the job. */
static void tell_of_unrecorded(struct diff *diff, enum diff_side side)
{
	const struct diff_run *run = &diff->runs[side];
	const struct ranges *others = &diff->runs[!side].ranks;
	struct ranges lacking = { 0 };
	struct buf words = { 0 };

	for (size_t i = 0; i < others->list.count; i++)
		for (uint64_t rank = others->list.items[i].first;
		     rank <= others->list.items[i].last && rank < run->size; rank++)
			if (!ranges_have(&run->ranks, (uint32_t)rank))
				ranges_add(&lacking, (uint32_t)rank);
	if (lacking.list.count && diff->common_ranks.list.count) {
		ranges_describe(&words, "rank", &lacking);
		diff_leave_out(diff,
			       "%s has no recording of %s, so settings, amounts and times were not "
			       "compared there.",
			       run->name, buf_string(&words));
	}
	ranges_free(&lacking);
	buf_free(&words);
}

/* With no ranks in common, each run's processes are taken together. */
static bool can_add_up(const struct diff *diff)
{
	const struct diff_run *good = &diff->runs[GOOD], *bad = &diff->runs[BAD];

	return diff->common_ranks.list.count || good->processes == bad->processes ||
	       (!good->size && !bad->size && good->files == bad->files);
}

static void compare_work(struct diff *diff)
{
	const struct diff_run *good = &diff->runs[GOOD], *bad = &diff->runs[BAD];

	compare_refusals(diff);
	compare_flow_times(diff);
	compare_timings(diff);
	if (!can_add_up(diff)) {
		diff_leave_out(diff, "The runs have other numbers of processes and no rank in "
				     "common, so amounts were not compared.");
		return;
	}
	compare_amounts(diff, TOPIC_REGISTRATION);
	compare_amounts(diff, TOPIC_IO);
	if (good->size == bad->size || !good->size || !bad->size)
		compare_amounts(diff, TOPIC_QP);
	if (good->counts_traffic && bad->counts_traffic)
		compare_amounts(diff, TOPIC_FLOW);
}

void diff_compare(struct diff *diff)
{
	find_common_ranks(diff);
	drop_spares(diff);
	weigh_unfinished(&diff->runs[GOOD], &diff->runs[BAD]);
	weigh_unfinished(&diff->runs[BAD], &diff->runs[GOOD]);
	for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
		give_roles(diff, topic);
	compare_outcomes(diff);
	compare_setups(diff);
	if (diff_runs_are_alike(diff)) {
		for (enum diff_side side = GOOD; side < SIDES; side++) {
			tell_of_run(diff, side);
			tell_of_unrecorded(diff, side);
		}
		compare_work(diff);
		if (!(diff->runs[GOOD].sorts & SORT_PROGRAM))
			diff_leave_out(
				diff, "Recordings of the kernel lack QP attributes, firmware and a "
				      "program's traffic. `rdmatrace run` records those.");
	} else {
		tell_of_sorts(diff);
	}
	changes_arrange(&diff->changes);
}

void diff_free(struct diff *diff)
{
	for (enum diff_side side = GOOD; side < SIDES; side++) {
		struct diff_run *run = &diff->runs[side];

		ranges_free(&run->ranks);
		ranges_free(&run->missing);
		ranges_free(&run->partial);
		ranges_free(&run->unfinished);
		ranges_free(&run->portless);
		ranges_free(&run->partial_traffic);
		loci_free(&run->loci);
	}
	for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
		free(diff->samples[topic].list.items);
	ranges_free(&diff->common_ranks);
	changes_free(&diff->changes);
	free(diff->not_compared.items);
	lexicon_free(&diff->lexicon);
}
