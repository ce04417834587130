#include "job/ranks/fall.h"

#include <signal.h>

#include "job/ranks/waits.h"
#include "job/request/death.h"

/* Ends that are closer than these may have one cause: a bug, or a signal to all. */
#define SAME_BUG (100 * NS_PER_MS)
#define SAME_SIGNAL (900 * NS_PER_MS)
#define SAME_SIGNAL_ELSEWHERE (5 * NS_PER_S)

#define LAUNCHER_ACTS_WITHIN (5 * NS_PER_S)

enum { MOST_TRIES = 8 };

static uint64_t down_time(const struct member *member)
{
	return fitted_time(member->origin->trace, member->down_at);
}

static bool has_gone_badly(const struct member *member)
{
	return member->outcome == HAS_FAILED || member->outcome == WAS_STOPPED;
}

/* The first that did so later than `after`; or NULL. */
static struct member *next_down(const struct team *team, uint64_t after)
{
	struct member *first = NULL;

	for (size_t i = 0; i < team->members.count; i++) {
		struct member *member = team->members.items[i];

		if (has_gone_badly(member) && down_time(member) > after &&
		    (!first || down_time(member) < down_time(first)))
			first = member;
	}
	return first;
}

static bool left_a_waiter(const struct member *member)
{
	for (size_t i = 0; i < member->ties.count; i++) {
		const struct tie *tie = &member->ties.items[i];

		if (tie->qp->ended_with && tie->peer && tie->peer->outcome == WAS_STOPPED &&
		    member_wait(tie->peer, AT_THE_END))
			return true;
	}
	return false;
}

/* mpirun ends the job when a rank exits without MPI_Finalize, even with status 0. */
static struct member *find_deserter(const struct team *team, const struct member *stopped)
{
	struct member *deserter = NULL;

	for (size_t i = 0; i < team->members.count; i++) {
		struct member *member = team->members.items[i];

		if (member->outcome != ENDED_WELL)
			continue;
		if (deserter || down_time(member) > down_time(stopped) ||
		    down_time(member) + LAUNCHER_ACTS_WITHIN < down_time(stopped) ||
		    !left_a_waiter(member))
			return NULL;
		deserter = member;
	}
	return deserter;
}

static bool is_from_outside(const struct member *member)
{
	int32_t signal = member->fate->signal;

	return member->outcome == WAS_STOPPED || signal == SIGKILL || signal == SIGUSR1 ||
	       signal == SIGUSR2 || signal == SIGXCPU;
}

/* How much later `other` must have gone down not to have done so for the same reason. */
static uint64_t margin(const struct member *first, const struct member *other)
{
	uint64_t skew = member_skew(first, other);

	if (first->outcome != WAS_STOPPED && other->outcome == WAS_STOPPED)
		return skew == SKEW_UNKNOWN ? skew : 0;
	if (is_from_outside(first) && first->outcome == other->outcome &&
	    (first->outcome == WAS_STOPPED || first->fate->signal == other->fate->signal))
		return skew + (skew ? SAME_SIGNAL_ELSEWHERE : SAME_SIGNAL);
	return skew + SAME_BUG;
}

static bool failed_after(const struct member *member, uint64_t time)
{
	return member->process->fate.failed_at && member->process->fate.failed_at >= time;
}

/* Whether it went on with its work long after `time`. */
static bool got_over(const struct team *team, const struct member *member, uint64_t time)
{
	return pulses_of(member->process)->active_until >
	       max_u64(time, member->process->fate.failed_at) +
		       (team->has_ranks ? STOPS_WITHIN : ENDS_WITHIN);
}

/* Without a launcher's word that they belong together, it has to be seen waiting for an answer. */
static bool depended_on(const struct member *member, const struct member *first)
{
	for (size_t i = 0; member_wait(member, AT_THE_END) && i < member->ties.count; i++) {
		const struct tie *tie = &member->ties.items[i];

		if (tie->peer == first && tie->qp->far_end.qp->ended_with && !tie->qp->stopped_at &&
		    (tie_debt(tie, AT_THE_END) || !member_serves(member)))
			return true;
	}
	return false;
}

static struct crowd *crowd_for(struct fall *fall, const struct member *member, uint64_t died)
{
	const struct member *first = fall->first;

	if (member->outcome == ENDED_WELL || member->qps_until <= died ||
	    (!fall->team->has_ranks && !depended_on(member, first)))
		return NULL;
	/* A launcher that kills the ranks kills their recorders too. */
	if (member->outcome == CUT_OFF && first->outcome == HAS_FAILED &&
	    !origin_is_cut(first->origin))
		return member->due_by >= died ? &fall->cut : NULL;
	if (member->up_until < died + margin(first, member))
		return NULL;
	if (member->outcome == WAS_STOPPED)
		return &fall->stopped;
	/* Ranks that each give up over bad input do so one after another too. */
	if (member->outcome == HAS_FAILED)
		return first->fate->how == PROCESS_KILLED || failed_after(member, died) ||
				       member_wait(member, AT_THE_END) >= SAME_BUG
			       ? &fall->failed
			       : NULL;
	return member_wait(member, AT_THE_END) >= member_patience(member, AT_THE_END)
		       ? &fall->waiting
		       : NULL;
}

static bool ended_alike(const struct fall *fall, const struct member *member, uint64_t died)
{
	return member->outcome == fall->first->outcome &&
	       member->up_until < died + margin(fall->first, member) &&
	       !failed_after(member, elapsed(member_skew(member, fall->first), died));
}

static void follow(struct fall *fall, struct member *member, uint64_t since)
{
	member->process->aftermath.follows_since = max_u64(since, 1);
	member->process->aftermath.echoes = &fall->echoes;
}

/* False if every other got over it. */
static bool sort_the_rest(struct fall *fall)
{
	bool is_felt = false;

	for (size_t i = 0; i < fall->team->members.count; i++) {
		struct member *member = fall->team->members.items[i];
		uint64_t died = member_time(member, fall->first, fall->first->down_at);

		if (member == fall->first ||
		    (member->down_at &&
		     member->down_at + member_skew(member, fall->first) < died) ||
		    got_over(fall->team, member, died))
			continue;
		is_felt = true;

		struct crowd *crowd = ended_alike(fall, member, died)
					      ? &fall->alike
					      : crowd_for(fall, member, died);

		if (crowd)
			crowd_add(crowd, member);
		if (crowd == &fall->stopped)
			fall->first_stop =
				min_u64(fall->first_stop, elapsed(died, member->down_at));
	}
	return is_felt;
}

static void mark_followers(struct fall *fall, uint64_t onset)
{
	for (size_t i = 0; i < fall->team->members.count; i++) {
		struct member *member = fall->team->members.items[i];
		uint64_t since = elapsed(member_skew(member, fall->first),
					 member_time(member, fall->first, onset));
		bool has_reason = fall->team->has_ranks || failed_after(member, since) ||
				  member->outcome == WAS_STOPPED;

		if (member == fall->first
			    ? fall->is_explained
			    : has_reason && member_skew(member, fall->first) != SKEW_UNKNOWN &&
				      !got_over(fall->team, member, since))
			follow(fall, member, since);
	}
}

static void add_victims(struct buf *out, const struct crowd *crowd, const char *one,
			const char *many)
{
	if (!crowd->count)
		return;
	crowd_begin_sentence(out, crowd);
	buf_addf(out, " %s.", crowd_verb(crowd, one, many));
}

static void describe_sequel(struct fall *fall)
{
	struct buf *out = &fall->sequel;

	add_victims(out, &fall->alike, "failed at about the same time",
		    "failed at about the same time");
	add_victims(out, &fall->failed, "failed after it", "failed after it");
	if (fall->stopped.count) {
		crowd_begin_sentence(out, &fall->stopped);
		buf_addf(out, " %s told to stop %s later.",
			 crowd_verb(&fall->stopped, "was", "were"),
			 show_duration(fall->first_stop).text);
	}
	add_victims(out, &fall->waiting, "is still waiting", "are still waiting");
	add_victims(out, &fall->cut, "was cut off about then, with its recorder",
		    "were cut off about then, with their recorders");
	if (out->length)
		fall->first->process->aftermath.sequel = buf_string(out);
}

static uint64_t victim_count(const struct fall *fall)
{
	return fall->stopped.count + fall->failed.count + fall->cut.count + fall->waiting.count;
}

bool fall_has_victims(const struct fall *fall)
{
	return fall->first && !fall->is_explained && victim_count(fall);
}

static bool gave_up_waiting(const struct member *member)
{
	return member_wait(member, AT_THE_END) >= member_patience(member, AT_THE_END) &&
	       (member->outcome == WAS_STOPPED ||
		(member->fate->signal != SIGKILL && member->fate->signal != SIGSEGV));
}

static void find_first(struct fall *fall, const struct team *team)
{
	uint64_t after = 0;

	for (unsigned tries = 0; tries < MOST_TRIES; tries++) {
		struct member *first = next_down(team, after);
		struct member *deserter = first && first->outcome == WAS_STOPPED && team->has_ranks
						  ? find_deserter(team, first)
						  : NULL;

		if (!first)
			return;
		*fall = (struct fall){ .team = team,
				       .first = deserter ? deserter : first,
				       .first_stop = UINT64_MAX };
		if (sort_the_rest(fall))
			return;
		after = down_time(first);
		fall_free(fall);
	}
}

void fall_find(struct fall *fall, const struct team *team, bool ended_in_hang)
{
	find_first(fall, team);
	if (!fall->first)
		return;

	const struct member *first = fall->first;
	bool had_failed = failed_after(first, elapsed(ENDS_WITHIN, first->down_at));

	/* A job that is stopped as a whole has no first. */
	if (first->outcome == WAS_STOPPED && (fall->alike.count || !victim_count(fall)) &&
	    !ended_in_hang) {
		fall_free(fall);
		return;
	}
	fall->is_explained = had_failed || (ended_in_hang && gave_up_waiting(first));
	mark_followers(fall, had_failed ? min_u64(first->process->fate.failed_at, first->down_at)
					: first->down_at);
	if (first->outcome != WAS_STOPPED || !fall->alike.count)
		describe_sequel(fall);
}

/* A program that gives up may do so over its peer's fault. SIGKILL answers nothing. */
static bool answers_a_fault(const struct member *member)
{
	struct stretch time = { elapsed(ENDS_WITHIN, member->down_at), member->down_at };

	if (is_from_outside(member))
		return false;
	for (size_t i = 0; i < member->ties.count; i++) {
		const struct member *peer = member->ties.items[i].peer;

		if (peer &&
		    member_has_fault_in(
			    peer, (struct stretch){
					  member_time(peer, member, time.start),
					  elapsed(member_skew(peer, member),
						  member_time(peer, member, member->up_until)) }))
			return true;
	}
	return member_has_fault_in(member, time);
}

bool fall_report(struct fall *fall)
{
	struct member *first = fall->first;

	if (!first)
		return false;

	bool is_blamed = first->process->aftermath.is_blamed;

	if (!is_blamed && (fall->is_explained || answers_a_fault(first)))
		return true;
	if (!is_blamed && ((first->outcome == WAS_STOPPED && fall->alike.count) ||
			   (!victim_count(fall) && !fall->echoes)))
		return false;
	if (!is_blamed || fall->echoes)
		death_report(first->process,
			     &(struct death){ .fate = first->fate,
					      .time = first->fate->dead_by ? first->fate->dead_by
									   : first->down_at,
					      .count = fall->echoes,
					      .how = " before the others." });
	return true;
}

/* A launcher that ends a job over a death may kill the other ranks' recorders too. */
static void add_cut_off(struct ranges *ranks, const struct crowd *victims)
{
	for (size_t i = 0; i < victims->count; i++)
		if (victims->items[i]->outcome == CUT_OFF)
			ranges_add(ranks, victims->items[i]->place->rank);
}

void fall_tell_team(struct team *team, const struct fall *fall)
{
	struct crowd first = { 0 };
	struct wait_seed seed = {
		.rule = RULE_PROCESS_DIED,
		.named = fall->first,
		.roots = &first,
		.followers = { &fall->failed, &fall->stopped, &fall->cut, &fall->waiting },
	};

	if (!fall->first || !fall->first->process->aftermath.is_blamed || !victim_count(fall))
		return;
	/* One whose own request had failed may have died of a cut rank's crash. */
	if (!fall->first->process->fate.failed_at) {
		add_cut_off(&team->cut_by_launcher, &fall->cut);
		add_cut_off(&team->cut_by_launcher, &fall->waiting);
	}
	crowd_add(&first, fall->first);
	wait_tree_grow(&team->trees[WAIT_FALL], team->members.count, &seed);
	crowd_free(&first);
}

void fall_free(struct fall *fall)
{
	struct crowd *const crowds[] = { &fall->alike, &fall->stopped, &fall->failed, &fall->cut,
					 &fall->waiting };

	for (size_t i = 0; i < ARRAY_SIZE(crowds); i++)
		crowd_free(crowds[i]);
	buf_free(&fall->sequel);
	*fall = (struct fall){ 0 };
}
