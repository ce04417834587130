/* Its NIC answers at once, so the sign of a late rank is that all others wait, and it does not. */
#include "job/ranks/slow.h"
#include "model/silent/pulse.h"

enum { LEAST_WAITS = 4, FACTOR = 4, SHORT_WAITS_FACTOR = 16 };

#define A_FEW_TIME_SLICES (32 * NS_PER_MS)

/* Waits that a message ended. */
struct waits {
	uint64_t count, sum, longest;
	/* The sum of each QP's longest. A set-up or a late start gives every connection one. */
	uint64_t one_offs;
	const struct qp *worst;
};

static void add_waits(struct waits *waits, const struct qp *qp)
{
	const struct traffic_counts *counts = &traffic_or_none(qp)->counts;

	waits->count += counts->waits;
	waits->sum += counts->waited;
	waits->one_offs += counts->longest_wait;
	waits->longest = max_u64(waits->longest, counts->longest_wait);
	if (counts->waited > traffic_or_none(waits->worst)->counts.waited)
		waits->worst = qp;
}

static uint64_t repeated(const struct waits *waits)
{
	return elapsed(waits->one_offs, waits->sum);
}

/* One long pause, as while a rank reads the input, is no pattern. */
static bool are_many(const struct waits *waits, uint64_t least)
{
	return waits->count >= LEAST_WAITS && repeated(waits) >= least &&
	       waits->sum / 2 >= waits->longest;
}

static uint64_t waited(const struct member *member)
{
	return pulses_of(member->process)->waited;
}

static struct waits waits_of(const struct member *member)
{
	struct waits waits = { 0 };

	for (size_t i = 0; i < member->ties.count; i++)
		add_waits(&waits, member->ties.items[i].qp);
	return waits;
}

/* From its first connection to its last progress. */
static struct stretch time_at_work(const struct member *member)
{
	struct stretch time = { pulses_of(member->process)->active_until,
				pulses_of(member->process)->active_until };

	for (size_t i = 0; i < member->ties.count; i++)
		time.start = min_u64(time.start, member->ties.items[i].qp->ready_at);
	return time;
}

static bool keeps_waiting(const struct member *member, const struct waits *waits)
{
	struct stretch time = time_at_work(member);

	return are_many(waits, origin_threshold(member->origin, MODEL_pulse, PULSE_SLOW_PEER)) &&
	       waits->sum >= elapsed(time.start, time.end) / FACTOR;
}

struct waiting_time {
	uint64_t in_all;
	uint64_t steady; /* without the one-offs */
};

struct survey {
	struct crowd waiters, late;
	VECTOR(struct waiting_time) times; /* of each waiter */
	bool has_asker;			   /* a waiter that does not only serve */
	struct waits *caused;		   /* by each member */
	struct member *latest;
};

static void add_waiter(struct survey *survey, struct member *member, const struct waits *waits)
{
	crowd_add(&survey->waiters, member);
	*vector_push(&survey->times) = (struct waiting_time){
		.in_all = waited(member),
		.steady = elapsed(waits->one_offs, waited(member)),
	};
	survey->has_asker |= !member_serves(member);
	for (size_t i = 0; i < member->ties.count; i++)
		if (member->ties.items[i].peer)
			add_waits(&survey->caused[member->ties.items[i].peer->index],
				  member->ties.items[i].qp);
}

static int compare_times(const void *left, const void *right)
{
	const struct waiting_time *a = left, *b = right;

	return compare_u64(a->steady, b->steady);
}

static void report(const struct survey *survey, uint64_t usual)
{
	const struct member *latest = survey->latest;
	const struct waits *caused = &survey->caused[latest->index];
	struct object object = member_object(latest);
	struct evidence evidence = { 0 };
	struct buf text = { 0 };

	crowd_begin_sentence(&text, &survey->late);
	buf_addf(&text, " %s the others waiting. A message from ",
		 crowd_verb(&survey->late, "keeps", "keep"));
	if (survey->late.count == 1)
		buf_adds(&text, "it");
	else
		member_describe(&text, latest);
	buf_addf(&text, " ended %s waits of about %s each.", show_count(caused->count).text,
		 show_duration(caused->sum / caused->count).text);
	crowd_begin_sentence(&text, &survey->waiters);
	buf_addf(&text, " waited for about %s%s, and it for only %s.", show_duration(usual).text,
		 crowd_verb(&survey->waiters, "", " each"), show_duration(waited(latest)).text);
	evidence_append(&evidence, &traffic_or_none(caused->worst)->counted);
	evidence_append(&evidence, &pulses_of(latest->process)->last.evidence);
	claim(latest->origin,
	      &(struct claim){ .rule = RULE_SLOW_PEER,
			       .cause = "late",
			       .blame = process_identity(latest->process),
			       .is_job_wide = true,
			       .time = pulses_of(latest->process)->active_until,
			       .period = time_at_work(latest),
			       .advice = "Look at that process's share of the work, and at its "
					 "host: CPU binding, throttling and other load.",
			       .object = &object,
			       .ranks = &survey->late.ranks,
			       .evidence = &evidence },
	      "%s", buf_string(&text));
	evidence_free(&evidence);
	buf_free(&text);
}

/* Where ranks share CPUs, the scheduler can leave one a little behind in every round. */
static bool hardly_waits(const struct member *member, const struct waits *caused, uint64_t usual)
{
	bool are_short = repeated(caused) / A_FEW_TIME_SLICES < caused->count;

	return waited(member) < usual / (are_short ? SHORT_WAITS_FACTOR : FACTOR);
}

/* Without ranks, a busy server is not the like of its clients. */
static void find_late(struct survey *survey, const struct team *team, uint64_t usual)
{
	for (size_t i = 0; i < team->members.count; i++) {
		struct member *member = team->members.items[i];

		if (!pulses_of(member->process)->last.time || origin_is_cut(member->origin) ||
		    !hardly_waits(member, &survey->caused[i], usual) ||
		    !are_many(&survey->caused[i], usual / FACTOR) ||
		    (!team->has_ranks && member_serves(member)))
			continue;
		crowd_add(&survey->late, member);
		if (!survey->latest ||
		    survey->caused[i].sum > survey->caused[survey->latest->index].sum)
			survey->latest = member;
	}
}

static uint64_t time_waited_on(const struct tie *tie, const void *context)
{
	(void)context;
	return traffic_or_none(tie->qp)->counts.waited;
}

static void grow_tree(struct team *team, const struct survey *survey)
{
	struct wait_seed seed = { .rule = RULE_SLOW_PEER,
				  .named = survey->latest,
				  .roots = &survey->late,
				  .followers = { &survey->waiters },
				  .needs_weight = true,
				  .weight = time_waited_on };

	wait_tree_grow(&team->trees[WAIT_LATE], team->members.count, &seed);
}

void stragglers_report(struct team *team)
{
	size_t count = team->members.count;
	struct survey survey = { .caused = xcalloc(count, sizeof(*survey.caused)) };

	for (size_t i = 0; count >= (team->has_ranks ? 2 : 3) && i < count; i++) {
		struct member *member = team->members.items[i];
		struct waits waits = waits_of(member);

		if (keeps_waiting(member, &waits))
			add_waiter(&survey, member, &waits);
	}
	if (survey.has_asker && 2 * survey.waiters.count >= count) {
		vector_sort(&survey.times, compare_times);

		struct waiting_time usual = survey.times.items[survey.times.count / 2];

		find_late(&survey, team, usual.steady);
		if (survey.latest && survey.late.count <= max_u64(1, count / FACTOR)) {
			report(&survey, usual.in_all);
			grow_tree(team, &survey);
		}
	}
	crowd_free(&survey.waiters);
	crowd_free(&survey.late);
	free(survey.times.items);
	free(survey.caused);
}
