#include "job/ranks/hang.h"

#include "job/ranks/cycle.h"

/* A fault this long before a wait began may be what it came of. */
#define FOLLOWS_WITHIN (10 * NS_PER_S)

static uint64_t root_count(const struct stall *stall)
{
	return stall->roots.count +
	       (stall->root == ROOT_UNRECORDED ? ranges_count(&stall->team->missing) : 0);
}

static enum level doubtful(const struct stall *stall)
{
	return stall->was_noticed && (stall->team->has_ranks || !stall->all_serve) ? LEVEL_NOTE : 0;
}

/* Who spoke first is chance where both ends greet, so under --hang-after a debt outweighs it. */
static bool are_idle_servers(const struct stall *stall)
{
	return stall->all_serve &&
	       !(stall->debt && member_pulse(stall->longest, stall->occasion)->limit);
}

static enum level level_for_idle(const struct stall *stall)
{
	bool is_outnumbered = stall->waiters.count > stall->roots.count;
	bool computes = stall->running_roots;
	bool is_expected = stall->debt || stall->team->has_ranks;

	if (are_idle_servers(stall) && !stall->unanswered &&
	    !(stall->team->has_ranks && is_outnumbered))
		return doubtful(stall);
	if (stall->has_resumed)
		return stall->debt && !computes ? LEVEL_WARNING : doubtful(stall);
	if (stall->was_fatal && stall->debt && !computes && stall->roots.count == 1)
		return LEVEL_ERROR;
	if (is_outnumbered || (stall->debt && !computes))
		return LEVEL_WARNING;
	return stall->was_fatal && stall->roots.count == 1 && (is_expected || !computes)
		       ? LEVEL_WARNING
		       : doubtful(stall);
}

/* A thread that does nothing but poll looks the same, in a job that computes. */
static enum level level_for_all_waiting(const struct stall *stall)
{
	if (stall->has_resumed || stall->has_unseen_peers || stall->waiters.count < 2)
		return stall->unanswered ? LEVEL_WARNING : doubtful(stall);
	if (!stall->team->has_ranks && (!stall->all_spin || stall->one_has_served))
		return doubtful(stall);
	return stall->was_fatal && stall->team->has_ranks && cycle_find(stall) ? LEVEL_ERROR
									       : LEVEL_WARNING;
}

/* The waiters may only be computing, so this takes more than a wait does, and proves nothing. */
static enum level level_for_presumed(const struct stall *stall)
{
	bool is_owed =
		stall->debt || (stall->may_be_owed && stall->waiters.count >= stall->roots.count);
	bool is_outnumbered = stall->team->has_ranks && !stall->has_resumed &&
			      stall->waiters.count > stall->roots.count;

	if (stall->unanswered)
		return LEVEL_WARNING;
	if ((stall->root != ROOT_OWING && stall->root != ROOT_IDLE) ||
	    (are_idle_servers(stall) && !stall->team->has_ranks))
		return doubtful(stall);
	if (stall->running_roots)
		return stall->debt && is_outnumbered ? LEVEL_WARNING : doubtful(stall);
	return is_owed || is_outnumbered ? LEVEL_WARNING : doubtful(stall);
}

enum level hang_level(const struct stall *stall)
{
	if (stall->root == ROOT_STOPPED)
		return stall->was_fatal ? LEVEL_ERROR : LEVEL_WARNING;
	if (stall->is_presumed)
		return level_for_presumed(stall);
	if (stall->is_usual && !stall->unanswered)
		return doubtful(stall);
	switch (stall->root) {
	case ROOT_OWING:
	case ROOT_IDLE:
		return level_for_idle(stall);
	case ROOT_UNRECORDED:
		return stall->unanswered || (stall->team->has_ranks && !stall->has_resumed &&
					     root_count(stall) < stall->waiters.count)
			       ? LEVEL_WARNING
			       : doubtful(stall);
	case ROOT_DEAF:
		return stall->has_resumed ? doubtful(stall) : LEVEL_WARNING;
	case ROOT_GONE:
		if (stall->has_resumed || stall->has_unseen_peers || stall->all_serve ||
		    !(stall->debt || stall->awaits_reply || stall->team->has_ranks))
			return doubtful(stall);
		return stall->was_fatal ? LEVEL_ERROR : LEVEL_WARNING;
	default:
		return level_for_all_waiting(stall);
	}
}

/* What fails in the last moments does so because the job is being ended. */
static bool has_other_fault(const struct stall *stall)
{
	uint64_t since = member_pulse(stall->longest, stall->occasion)->waiting_since;

	for (size_t i = 0; i < stall->team->members.count; i++) {
		const struct member *member = stall->team->members.items[i];
		uint64_t began = member_time(member, stall->longest, since);
		struct stretch time = { elapsed(FOLLOWS_WITHIN, began),
					began + stall->length / 4 * 3 };

		if (member_has_fault_in(member, time) || member->process->faulted.end >= began)
			return true;
	}
	return false;
}

static void describe_idle(struct buf *out, const struct stall *stall)
{
	static const char *const doings[DOING_PERHAPS_WAITING + 1] = {
		[DOING_RUNNING] = " It is using the CPU.",
		[DOING_SLEEPING] = " It is asleep.",
		[DOING_STOPPED] = " It is stopped, by a signal or a debugger.",
		[DOING_BLOCKED] = " It is blocked in the kernel, as on a file system.",
	};
	const struct pulse *pulse = member_pulse(stall->culprit, stall->occasion);
	uint64_t now = stall->has_resumed ? pulse->time : pulse_until(stall->culprit, pulse);

	if (pulse->posted_at)
		buf_addf(out, " last posted %s ago",
			 show_duration(elapsed(pulse->posted_at, now)).text);
	else
		buf_adds(out, " has never posted a send");
	if (stall->culprit->process->has_rings)
		buf_addc(out, '.');
	else if (!pulse->polled_at)
		buf_adds(out, " and has never polled.");
	else if (pulse->polled_at <= pulse->posted_at)
		buf_adds(out, " and has not polled since.");
	else
		buf_addf(out, " and has not polled for %s.",
			 show_duration(elapsed(pulse->polled_at, now)).text);
	if (doings[pulse->doing])
		buf_adds(out, doings[pulse->doing]);
}

static void describe_culprit(struct buf *out, const struct stall *stall)
{
	const struct member *culprit = stall->culprit;

	if (stall->root == ROOT_GONE) {
		buf_addc(out, ' ');
		fate_describe(out, culprit->fate);
		buf_addc(out, '.');
	} else if (stall->root == ROOT_UNRECORDED) {
		buf_adds(out, " is the suspect, as its recording does not show what it was doing.");
	} else if (stall->root == ROOT_DEAF) {
		buf_adds(out,
			 " polls too, but may have no receive posted, or be polling another CQ.");
	} else {
		describe_idle(out, stall);
	}
}

static void describe_count(struct buf *out, const struct stall *stall)
{
	uint64_t count = stall->waiters.count - (stall->root == ROOT_DEAF ? stall->roots.count : 0);

	if (stall->root == ROOT_DEAF && !count)
		count = stall->waiters.count;
	buf_addf(out, "%s %s%s ", show_count(count).text,
		 stall->waiters.without_rank ? "process" : "rank",
		 count == 1		       ? ""
		 : stall->waiters.without_rank ? "es"
					       : "s");
	if (stall->is_presumed)
		buf_adds(out, stall->has_resumed ? "may have waited" : "may be waiting");
	else
		buf_adds(out, stall->has_resumed ? "waited" : count == 1 ? "waits" : "wait");
}

static void describe_roots(struct buf *out, const struct stall *stall)
{
	describe_count(out, stall);
	buf_adds(out, " for ");
	crowd_describe(out, &stall->roots);
	if (stall->roots.count == 1) {
		buf_adds(out, ", which");
	} else {
		buf_adds(out, ". Of those, ");
		member_describe(out, stall->culprit);
	}
	describe_culprit(out, stall);
	if (stall->debt)
		buf_addf(out, " %s not taken %s message%s that %s sent.",
			 crowd_verb(&stall->roots, "It has", "They have"),
			 show_count(stall->debt).text, plural(stall->debt),
			 stall->debt == 1 ? "was" : "were");
}

static void describe_stall(struct buf *out, const struct stall *stall)
{
	const struct ranges *missing = &stall->team->missing;

	if (stall->culprit) {
		describe_roots(out, stall);
	} else if (missing->list.count) {
		describe_count(out, stall);
		buf_adds(out, ", perhaps for ");
		ranges_describe(out, "rank", missing);
		buf_adds(out, ", of which there is no recording.");
	} else if (stall->has_unseen_peers || stall->waiters.count < 2) {
		describe_count(out, stall);
		buf_adds(out, ", perhaps for a peer that is not in the recordings.");
	} else {
		describe_count(out, stall);
		buf_adds(out, " for each other");
		cycle_describe(out, stall);
	}
	crowd_begin_sentence(out, &stall->waiters);
	buf_addf(out, " got no completion for %s%s", stall->waiters.count > 1 ? "up to " : "",
		 show_duration(stall->length).text);
	buf_adds(out, stall->has_resumed ? ", and then went on."
		      : stall->was_fatal ? ", and ended so."
					 : ".");
	if (stall->unanswered)
		buf_addf(
			out, " A send on QP 0x%x of %s did not complete in that time.",
			stall->unanswered->setup.own.qpn,
			pid_name(stall->unanswered->origin, stall->unanswered->setup.process).text);
	if (stall->is_presumed)
		buf_adds(out, " On ConnectX's direct path, polling cannot be told from computing.");
	if (stall->is_usual)
		buf_adds(out, " The job has had other waits of about that length.");
}

static const char *advise(const struct stall *stall)
{
	switch (stall->root) {
	case ROOT_STOPPED:
		return "Find what stopped that process, and let it go on with 'kill -CONT'.";
	case ROOT_OWING:
	case ROOT_IDLE:
		return "The others only wait. See where that process is, as with 'gdb -p PID "
		       "-batch -ex bt' on its host, and read the end of its output.";
	case ROOT_UNRECORDED:
		return "See whether the host of that rank is up, and report again with its "
		       "recording.";
	case ROOT_DEAF:
		return "Check that it posts a receive for each message, and polls the CQ that its "
		       "QP completes to.";
	case ROOT_GONE:
		return "Find out why that process ended while the others still expected messages "
		       "from it.";
	default:
		return stall->has_unseen_peers
			       ? "Run the peers under 'rdmatrace run' too, and give all the files "
				 "to 'rdmatrace report'."
			       : "Compare where they wait, as with 'gdb -p PID -batch -ex bt'. "
				 "Look for receives that come before their sends, and for "
				 "collectives that differ in order or size.";
	}
}

static struct object object_of(const struct stall *stall, const struct member *named)
{
	struct object object = member_object(named);

	if (!stall->culprit && stall->team->missing.list.count)
		return (struct object){ .has = HAS_RANK | HAS_NO_RECORDING,
					.rank = stall->team->missing.list.items[0].first };
	if (stall->creditor) {
		object.has |= HAS_QPN;
		object.qpn = stall->creditor->qp->far_end.qp->setup.own.qpn;
		object.device = stall->creditor->qp->far_end.qp->setup.device;
	}
	return object;
}

static void gather_evidence(struct evidence *evidence, const struct stall *stall)
{
	if (stall->creditor && stall->occasion == AT_THE_END) {
		evidence_append(evidence, &traffic_or_none(stall->creditor->qp)->counted);
		evidence_append(evidence,
				&traffic_or_none(stall->creditor->qp->far_end.qp)->counted);
	}
	if (stall->culprit && stall->culprit != stall->longest)
		evidence_append(evidence,
				stall->root == ROOT_GONE
					? &stall->culprit->fate->evidence
					: &member_pulse(stall->culprit, stall->occasion)->evidence);
	evidence_append(evidence, &member_pulse(stall->longest, stall->occasion)->evidence);
}

static uint64_t debt_of(const struct tie *tie, const void *stall)
{
	return tie_debt(tie, ((const struct stall *)stall)->occasion);
}

/* `first` is that of the cycle, or NULL. */
static void grow_tree(struct team *team, const struct stall *stall, const struct member *named,
		      const struct member *first, enum rule rule)
{
	struct crowd circle = { 0 };
	struct wait_seed seed = { .rule = rule,
				  .named = named,
				  .roots = first ? &circle : &stall->roots,
				  .has_unseen_root =
					  !first && !stall->culprit &&
					  (stall->has_unseen_peers || team->missing.list.count),
				  .followers = { &stall->waiters },
				  .awaited_by = first ? member_source : NULL,
				  .weight = debt_of,
				  .context = stall };
	struct wait_tree *tree = &team->trees[WAIT_STALL];

	if (first)
		crowd_add(&circle, first);
	wait_tree_grow(tree, team->members.count, &seed);
	tree->closes_circle = first ? member_source(first) : NULL;
	crowd_free(&circle);
}

bool hang_report(struct team *team, const struct stall *stall)
{
	enum level level = stall->team ? hang_level(stall) : 0;

	if (!level || has_other_fault(stall))
		return false;

	const struct member *first = cycle_find(stall);
	const struct member *named = stall->culprit ? stall->culprit
				     : first	    ? first
						    : stall->longest;
	uint64_t since = member_time(named, stall->longest,
				     member_pulse(stall->longest, stall->occasion)->waiting_since);
	enum rule rule = level == LEVEL_NOTE	    ? RULE_LONG_WAIT
			 : stall->root == ROOT_GONE ? RULE_PROCESS_DIED
						    : RULE_HANG;
	struct object object = object_of(stall, named);
	struct evidence evidence = { 0 };
	struct buf text = { 0 };

	describe_stall(&text, stall);
	gather_evidence(&evidence, stall);
	claim(named->origin,
	      &(struct claim){ .rule = rule,
			       .level = level,
			       .cause = "waiting",
			       .blame = process_identity(named->process),
			       .is_job_wide = true,
			       .time = since,
			       .period = { since, stall->has_resumed || stall->was_fatal
							  ? since + stall->length
							  : UINT64_MAX },
			       .advice = level == LEVEL_NOTE ? NULL : advise(stall),
			       .object = &object,
			       .ranks = stall->culprit			  ? &stall->roots.ranks
					: stall->team->missing.list.count ? &stall->team->missing
									  : &stall->waiters.ranks,
			       .evidence = &evidence },
	      "%s", buf_string(&text));
	grow_tree(team, stall, named, first, rule);
	evidence_free(&evidence);
	buf_free(&text);
	return level != LEVEL_NOTE;
}
