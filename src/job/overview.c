#include "job/overview.h"

#include "job/ranks/roster.h"

enum { MOST_GROUPS = 256 };

static void add_ending(struct overview *overview, const struct member *member)
{
	struct ending_group *group = NULL;
	struct buf how = { 0 };

	member_describe_ending(&how, member);
	for (size_t i = 0; !group && i < overview->endings.count; i++)
		if (i == MOST_GROUPS || !strcmp(overview->endings.items[i].how, buf_string(&how)))
			group = &overview->endings.items[i];
	if (!group) {
		group = vector_push(&overview->endings);
		*group = (struct ending_group){ xstrdup(overview->endings.count > MOST_GROUPS
								? "ended in other ways"
								: buf_string(&how)),
						.first = UINT64_MAX };
	}
	if (member->down_at)
		group->first =
			min_u64(group->first, fitted_time(member->origin->trace, member->down_at));
	ranges_add(&group->ranks, member->place->rank);
	buf_free(&how);
}

static int compare_endings(const void *left, const void *right)
{
	const struct ending_group *a = left, *b = right;

	return a->first != b->first ? compare_u64(a->first, b->first) : strcmp(a->how, b->how);
}

static void measure_skew(struct overview *overview, const struct member *member)
{
	for (size_t i = 0; i < member->ties.count; i++) {
		const struct qp *qp = member->ties.items[i].qp;

		overview->skew = max_u64(overview->skew, qp->far_end.clock.skew);
		overview->is_fitted &=
			qp->far_end.clock.skew != member->origin->analysis->settings.clock_skew ||
			!qp->far_end.clock.skew;
	}
}

/* A cut that comes with everybody's, or after a signal to stop, tells nothing. */
static void add_suspects(struct overview *overview, const struct team *team)
{
	uint64_t end = 0;

	for (size_t i = 0; i < team->members.count; i++) {
		const struct member *member = team->members.items[i];

		/* Beside a rank that ended in good order, any cut stands out. */
		end = member->outcome == ENDED_WELL || member->outcome == WAS_STOPPED
			      ? UINT64_MAX
			      : max_u64(end, fitted_time(member->origin->trace, member->up_until));
	}
	for (size_t i = 0; i < team->members.count; i++) {
		const struct member *member = team->members.items[i];

		if (member->place->has_rank && member->outcome == CUT_OFF &&
		    fitted_time(member->origin->trace, member->due_by) < end &&
		    !ranges_have(&team->cut_by_launcher, member->place->rank))
			ranges_add(&overview->suspects, member->place->rank);
	}
}

static void add_member(struct overview *overview, struct map *hosts, const struct member *member)
{
	const struct trace *trace = member->origin->trace;

	measure_skew(overview, member);
	if (member->origin->host.name)
		map_put(hosts, (uintptr_t)member->origin->host.name, 0, member->origin);
	if (!member->place->has_rank)
		return;
	add_ending(overview, member);
	if (!overview->last ||
	    job_time(trace, trace->last_time) > job_time(overview->last, overview->last->last_time))
		overview->last = trace;
}

void overview_make(struct overview *overview, const struct roster *roster)
{
	struct map hosts = { 0 };

	*overview = (struct overview){ .is_fitted = true };
	for (size_t i = 0; i < roster->count; i++)
		add_member(overview, &hosts, &roster->members[i]);
	for (size_t i = 0; i < roster->teams.count; i++) {
		overview->jobs += roster->teams.items[i].has_ranks;
		add_suspects(overview, &roster->teams.items[i]);
	}
	for (size_t i = 0; i < roster->launches.count; i++)
		ranges_add_all(&overview->ranks, &roster->launches.items[i]->ranks);
	if (roster->launches.count && overview->jobs < 2)
		overview->name = roster->launches.items[0]->place.name;
	ranges_add_all(&overview->missing, &roster->missing);
	ranges_add_all(&overview->suspects, &roster->missing);
	vector_sort(&overview->endings, compare_endings);
	overview->hosts = hosts.count;
	map_free(&hosts, NULL);
}

static struct finding *add_note(const struct overview *overview, struct findings *findings,
				struct buf *message, const char *advice)
{
	struct finding *note = vector_push(&findings->list);

	*note = (struct finding){ .rule = RULE_NOT_VISIBLE,
				  .level = LEVEL_NOTE,
				  .count = 1,
				  .trace = overview->last,
				  .time = overview->last->first_time,
				  .message = buf_string(message),
				  .advice = xstrdup(advice),
				  .object_count = 1,
				  .objects = {
					  { .has = HAS_NO_RECORDING, .trace = overview->last } } };
	return note;
}

static void note_missing(const struct overview *overview, struct findings *findings)
{
	bool is_one = ranges_count(&overview->missing) == 1;
	struct buf message = { 0 };

	buf_adds(&message, "There is no readable recording of ");
	ranges_describe(&message, "rank", &overview->missing);
	buf_addf(&message,
		 ". That makes %s: a rank leaves none if it never starts, or if its host crashes.",
		 is_one ? "it a suspect" : "them suspects");

	struct finding *note =
		add_note(overview, findings, &message,
			 "See the launcher's output, and whether that host is up. If each host has "
			 "a disk of its own, gather the files into one folder.");

	note->objects[0].has |= HAS_RANK;
	note->objects[0].rank = overview->missing.list.items[0].first;
	ranges_add_all(&note->ranks, &overview->missing);
}

void overview_add_notes(const struct overview *overview, struct findings *findings)
{
	struct buf message = { 0 };

	if (overview->missing.list.count)
		note_missing(overview, findings);
	if (overview->jobs < 2)
		return;
	buf_addf(&message,
		 "The recordings are of %s jobs, or tries of one. Each is judged by itself, but "
		 "their ranks have the same numbers.",
		 show_count(overview->jobs).text);
	add_note(overview, findings, &message,
		 "Give only the files of one job, as with 'rdmatrace report traces/4711.*'.");
}

void overview_free(struct overview *overview)
{
	for (size_t i = 0; i < overview->endings.count; i++) {
		free(overview->endings.items[i].how);
		ranges_free(&overview->endings.items[i].ranks);
	}
	free(overview->endings.items);
	ranges_free(&overview->ranks);
	ranges_free(&overview->missing);
	ranges_free(&overview->suspects);
}
