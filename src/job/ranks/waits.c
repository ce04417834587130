#include "job/ranks/waits.h"

enum stance { IS_MOVING, IS_WAITING, IS_IDLE, IS_GONE, IS_UNKNOWN };

struct standing {
	enum stance stance;
	bool is_awaited; /* a waiter is connected to it */
	bool owes_reply;
	bool may_owe; /* its CQs do not show what it has polled */
	uint64_t debt;
	const struct tie *creditor;
};

const struct pulse *member_pulse(const struct member *member, enum occasion occasion)
{
	const struct pulses *pulses = pulses_of(member->process);

	return occasion == AT_THE_ALARM ? &pulses->alarm : &pulses->last;
}

uint64_t pulse_until(const struct member *member, const struct pulse *pulse)
{
	bool lasts = !pulse->resumed_at &&
		     (member->outcome == STILL_RUNNING || member->outcome == CUT_OFF);

	return max_u64(pulse->time, lasts ? member->up_until : pulse->resumed_at);
}

uint64_t member_wait(const struct member *member, enum occasion occasion)
{
	const struct pulse *pulse = member_pulse(member, occasion);

	if (!is_waiting(pulse->doing) || !pulse->waiting_since ||
	    (occasion == AT_THE_END && (pulse->resumed_at || member->outcome == ENDED_WELL)))
		return 0;
	return max_u64(elapsed(pulse->waiting_since, pulse_until(member, pulse)), 1);
}

/* An alarm counts from the last progress, and a wait begins a little after that. */
uint64_t member_patience(const struct member *member, enum occasion occasion)
{
	uint64_t stuck = max_u64(origin_threshold(member->origin, MODEL_pulse, PULSE_STUCK), 1);
	uint64_t limit = member_pulse(member, occasion)->limit;

	return limit ? min_u64(stuck, limit - limit / 4) : stuck;
}

static uint64_t received_on(const struct qp *qp, enum occasion occasion)
{
	const struct traffic *traffic = traffic_or_none(qp);

	return occasion == AT_THE_ALARM ? traffic->received_at_alarm
					: traffic->counts.received.count;
}

static uint64_t sent_on(const struct qp *qp, enum occasion occasion)
{
	const struct traffic *traffic = traffic_or_none(qp);

	return occasion == AT_THE_ALARM ? traffic->sent_at_alarm : traffic->counts.sent.count;
}

uint64_t tie_debt(const struct tie *tie, enum occasion occasion)
{
	const struct traffic *ours = traffic_or_none(tie->qp);
	const struct traffic *theirs = traffic_or_none(tie->qp->far_end.qp);

	if (!tie->peer || !tie->qp->setup.reliable)
		return 0;
	/* Counts from rings are too rough to subtract, but the receiver's CQ shows what is left. */
	if (tie->qp->far_end.qp->has_rings)
		return occasion == AT_THE_ALARM ? theirs->unread_at_alarm : theirs->sampling.unread;
	if (ours->sampling.is_estimated)
		return 0;
	return elapsed(received_on(tie->qp->far_end.qp, occasion), sent_on(tie->qp, occasion));
}

static uint64_t on_job_clock(const struct member *member, uint64_t time)
{
	return fitted_time(member->origin->trace, time);
}

static bool waits_long(const struct member *member, enum occasion occasion)
{
	return member->ties.count &&
	       member_wait(member, occasion) >= member_patience(member, occasion);
}

static uint64_t seen_until(const struct member *member, enum occasion occasion)
{
	return on_job_clock(member, pulse_until(member, member_pulse(member, occasion)));
}

/* One that stopped waiting before another began, as when its host crashed, is not among them. */
static uint64_t find_moment(const struct team *team, enum occasion occasion)
{
	uint64_t latest = 0, moment = UINT64_MAX;

	for (size_t i = 0; i < team->members.count; i++)
		if (waits_long(team->members.items[i], occasion))
			latest = max_u64(latest, seen_until(team->members.items[i], occasion));
	for (size_t i = 0; i < team->members.count; i++) {
		const struct member *member = team->members.items[i];
		bool is_current =
			occasion == AT_THE_ALARM
				? seen_until(member, occasion) + member_wait(member, occasion) >=
					  latest
				: member->down_at || on_job_clock(member, member->due_by) >= latest;

		if (waits_long(member, occasion) && is_current)
			moment = min_u64(moment, seen_until(member, occasion));
	}
	return latest ? moment : 0;
}

static enum stance stance_of(const struct stall *stall, const struct member *member)
{
	const struct pulse *pulse = member_pulse(member, stall->occasion);
	uint64_t since = elapsed(member_patience(member, stall->occasion), stall->moment);
	uint64_t progress_at = pulse->progress_at;

	if (member->down_at && on_job_clock(member, member->down_at) < since)
		return IS_GONE;
	if (!member->down_at && on_job_clock(member, member->due_by) < stall->moment)
		return IS_UNKNOWN;
	if (!pulse->time)
		return pulses_of(member->process)->active_until ? IS_MOVING : IS_UNKNOWN;
	/* The root of a stall that has ended was, of course, the first to go on. */
	if (pulse->resumed_at &&
	    (stall->occasion == AT_THE_END || on_job_clock(member, pulse->resumed_at) < since))
		return IS_MOVING;
	if (waits_long(member, stall->occasion))
		return IS_WAITING;
	if (on_job_clock(member, progress_at) >
	    since + member_patience(member, stall->occasion) / 2)
		return IS_MOVING;
	return member_wait(member, stall->occasion) ? IS_WAITING : IS_IDLE;
}

static bool was_open(const struct stall *stall, const struct member *member, const struct qp *qp)
{
	const struct pulse *pulse = member_pulse(member, stall->occasion);

	return qp->ready_at <= pulse->time &&
	       (!qp->ended_at ||
		qp->ended_at >=
			pulse->waiting_since + member_patience(member, stall->occasion) / 2);
}

static bool awaits_reply(const struct qp *qp)
{
	const struct traffic_counts *counts = &traffic_or_none(qp)->counts;

	return counts->received.count && counts->sent.first_at < counts->received.first_at &&
	       counts->sent.count > counts->received.count;
}

static uint64_t sent_by(const struct member *member, enum occasion occasion)
{
	uint64_t sent = 0;

	for (size_t i = 0; i < member->ties.count; i++) {
		const struct qp *qp = member->ties.items[i].qp;

		if (traffic_or_none(qp)->sampling.is_estimated)
			return UINT64_MAX;
		sent += sent_on(qp, occasion);
	}
	return sent;
}

/* Without ranks, only a peer that has had more messages than it gave is taken to be awaited. */
static bool may_be_owed(const struct stall *stall, const struct tie *tie)
{
	const struct qp *far = tie->qp->far_end.qp;
	uint64_t taken = received_on(far, stall->occasion);

	if (!far->has_rings || traffic_or_none(far)->sampling.knows_unread || !taken)
		return false;
	return stall->team->has_ranks ||
	       taken > (far->setup.is_dc_target ? sent_by(tie->peer, stall->occasion)
						: received_on(tie->qp, stall->occasion));
}

static void add_ties(struct stall *stall, struct standing *standings, const struct member *member)
{
	for (size_t i = 0; i < member->ties.count; i++) {
		const struct tie *tie = &member->ties.items[i];
		const struct stretch *send = &tie->qp->requests.unanswered;

		if (!was_open(stall, member, tie->qp))
			continue;
		if (elapsed(send->start, send->end) >= member_patience(member, stall->occasion) &&
		    send->end > member_pulse(member, stall->occasion)->waiting_since)
			stall->unanswered = tie->qp;
		stall->has_unseen_peers |= !tie->peer;
		if (!tie->peer)
			continue;

		struct standing *peer = &standings[tie->peer->index];

		peer->is_awaited = true;
		peer->owes_reply |= awaits_reply(tie->qp);
		peer->may_owe |= may_be_owed(stall, tie);
		/* A DC target has one count for all who send to it. */
		peer->debt = tie->qp->setup.is_dc_initiator
				     ? max_u64(peer->debt, tie_debt(tie, stall->occasion))
				     : peer->debt + tie_debt(tie, stall->occasion);
		if (!peer->creditor && tie_debt(tie, stall->occasion))
			peer->creditor = tie;
	}
}

static bool has_served(const struct member *member)
{
	for (size_t i = 0; i < member->ties.count; i++)
		if (traffic_or_none(member->ties.items[i].qp)->counts.received.count)
			return member_serves(member);
	return false;
}

static void gather_waiters(struct stall *stall, struct standing *standings)
{
	uint64_t usual = 0;

	stall->all_serve = stall->all_spin = true;
	for (size_t i = 0; i < stall->team->members.count; i++) {
		struct member *member = stall->team->members.items[i];
		const struct pulse *pulse = member_pulse(member, stall->occasion);
		uint64_t wait = member_wait(member, stall->occasion);

		if (standings[i].stance != IS_WAITING)
			continue;
		crowd_add(&stall->waiters, member);
		add_ties(stall, standings, member);
		if (wait > stall->length) {
			stall->length = wait;
			stall->longest = member;
		}
		usual += 2 * member_pulse(member, AT_THE_END)->usual_wait >= wait;
		stall->has_resumed |= pulse->resumed_at > 0;
		stall->was_fatal |= stall->occasion == AT_THE_END && member->down_at;
		stall->was_noticed |= pulses_of(member->process)->is_noticed ||
				      pulses_of(member->process)->alarm.time;
		stall->all_serve &= member_serves(member);
		stall->is_presumed |= pulse->doing == DOING_PERHAPS_WAITING;
		stall->all_spin &= pulse->doing == DOING_POLLING;
		stall->one_has_served |= has_served(member);
	}
	stall->is_usual = 2 * usual > stall->waiters.count;
}

static enum root root_of(const struct stall *stall, const struct member *member,
			 const struct standing *standing)
{
	if (!standing->is_awaited && !stall->team->has_ranks)
		return ROOT_NONE;
	switch (standing->stance) {
	case IS_IDLE:
		if (member_pulse(member, stall->occasion)->doing == DOING_STOPPED)
			return ROOT_STOPPED;
		return standing->debt ? ROOT_OWING : ROOT_IDLE;
	case IS_UNKNOWN:
		return ROOT_UNRECORDED;
	case IS_WAITING:
		return standing->debt ? ROOT_DEAF : ROOT_NONE;
	case IS_GONE:
		return standing->is_awaited ? ROOT_GONE : ROOT_NONE;
	default:
		return ROOT_NONE;
	}
}

static uint64_t still_since(const struct stall *stall, const struct member *member)
{
	return on_job_clock(member, member_pulse(member, stall->occasion)->progress_at);
}

static void gather_roots(struct stall *stall, const struct standing *standings)
{
	const struct team *team = stall->team;

	stall->root = team->missing.list.count ? ROOT_UNRECORDED : ROOT_NONE;
	for (size_t i = 0; i < team->members.count; i++)
		stall->root = (enum root)min_u64(
			stall->root, root_of(stall, team->members.items[i], &standings[i]));
	for (size_t i = 0; stall->root != ROOT_NONE && i < team->members.count; i++) {
		struct member *member = team->members.items[i];

		if (root_of(stall, member, &standings[i]) != stall->root)
			continue;
		crowd_add(&stall->roots, member);
		stall->running_roots +=
			member_pulse(member, stall->occasion)->doing == DOING_RUNNING;
		stall->debt += standings[i].debt;
		stall->may_be_owed |= standings[i].may_owe;
		stall->awaits_reply |= standings[i].owes_reply;
		if (stall->culprit &&
		    still_since(stall, stall->culprit) <= still_since(stall, member))
			continue;
		stall->culprit = member;
		stall->creditor = standings[i].creditor;
	}
}

/* Ranks of one host also talk through shared memory, where we see no tie. */
static bool may_wait_for_progress(const struct stall *stall, const struct standing *standings)
{
	for (size_t i = 0; stall->root != ROOT_STOPPED && i < stall->team->members.count; i++)
		if (standings[i].stance == IS_MOVING &&
		    (standings[i].is_awaited || (stall->team->has_ranks && !stall->debt)))
			return true;
	return false;
}

bool stall_find(struct stall *stall, const struct team *team, enum occasion occasion)
{
	uint64_t moment = find_moment(team, occasion);

	*stall = (struct stall){ .team = moment ? team : NULL,
				 .occasion = occasion,
				 .moment = moment };
	if (!moment)
		return false;

	struct standing *standings = xcalloc(team->members.count, sizeof(*standings));

	for (size_t i = 0; i < team->members.count; i++)
		standings[i].stance = stance_of(stall, team->members.items[i]);
	gather_waiters(stall, standings);
	gather_roots(stall, standings);

	bool is_found = stall->longest && !may_wait_for_progress(stall, standings);

	free(standings);
	if (!is_found)
		stall_free(stall);
	return is_found;
}

void stall_free(struct stall *stall)
{
	crowd_free(&stall->waiters);
	crowd_free(&stall->roots);
	*stall = (struct stall){ 0 };
}
