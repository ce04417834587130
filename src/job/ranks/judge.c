#include "job/ranks/judge.h"

#include "job/ranks/fall.h"
#include "job/ranks/hang.h"
#include "job/ranks/slow.h"

struct team_verdict {
	struct stall stall;
	struct fall fall;
};

static bool is_grave(const struct stall *stall)
{
	enum level level = stall->team ? hang_level(stall) : 0;

	return level && level != LEVEL_NOTE;
}

static void examine(struct team_verdict *verdict, const struct team *team)
{
	struct stall *stall = &verdict->stall;

	stall_find(stall, team, AT_THE_END);
	if (team->members.count > 1)
		fall_find(&verdict->fall, team, is_grave(stall) && stall->was_fatal);
	/* The others then wait for the dead, unless their hang is older than the death. */
	if (fall_has_victims(&verdict->fall) && stall->team &&
	    (!is_grave(stall) || stall->root >= ROOT_UNRECORDED ||
	     stall->culprit == verdict->fall.first))
		stall_free(stall);
	else if (!stall->team && stall_find(stall, team, AT_THE_ALARM) && !stall->has_resumed)
		stall_free(stall);
}

struct team_verdict *teams_examine(const struct roster *roster)
{
	struct team_verdict *verdicts = xcalloc(roster->teams.count + 1, sizeof(*verdicts));

	for (size_t i = 0; i < roster->teams.count; i++)
		examine(&verdicts[i], &roster->teams.items[i]);
	return verdicts;
}

/* What a rank leaves behind when its job is ended under it is no fault of its own. */
static void excuse_leftovers(const struct team *team, bool has_cause)
{
	for (size_t i = 0; has_cause && team->has_ranks && i < team->members.count; i++)
		if (team->members.items[i]->outcome != ENDED_WELL)
			team->members.items[i]->process->aftermath.excuses_leftovers = true;
}

void teams_report(struct roster *roster, struct team_verdict *verdicts)
{
	for (size_t i = 0; i < roster->teams.count; i++) {
		struct team *team = &roster->teams.items[i];
		struct team_verdict *verdict = &verdicts[i];
		bool has_fallen = fall_report(&verdict->fall);
		bool hangs = hang_report(team, &verdict->stall) && !verdict->stall.has_resumed;

		fall_tell_team(team, &verdict->fall);
		excuse_leftovers(team, has_fallen || hangs);
		if (!slow_links_report(team))
			stragglers_report(team);
		if (verdict->fall.first)
			verdict->fall.first->process->aftermath.sequel = NULL;
		stall_free(&verdict->stall);
		fall_free(&verdict->fall);
	}
	free(verdicts);
}
