#include "job/ranks/roster.h"

struct draft {
	struct roster *roster;
	VECTOR(struct member) members;
	struct map by_process, launches, recordings; /* the last by job and rank */
	size_t *leaders;			     /* a forest, with a tree for each team */
};

static struct launch *launch_of(struct draft *draft, const struct rank_place *place)
{
	struct launch *launch = map_get(&draft->launches, place->job, 0);

	if (!launch) {
		launch = *vector_push(&draft->roster->launches) = xcalloc(1, sizeof(*launch));
		launch->place = *place;
		map_put(&draft->launches, place->job, 0, launch);
	}
	return launch;
}

static void add_place(struct draft *draft, struct origin *origin, const struct rank_place *place)
{
	struct launch *launch = launch_of(draft, place);
	const struct origin *other = map_put(&draft->recordings, place->job, place->rank, origin);

	launch->has_twins |= other && other != origin;
	if (place->size > launch->place.size)
		launch->place = *place;
	ranges_add(&launch->ranks, place->rank);
}

/* A rank may die before it has a QP. */
static void add_recording(struct draft *draft, struct origin *origin)
{
	const struct program *program = &origin->program;
	struct process *command =
		program->command ? process_find(origin, program->command_pid) : NULL;

	for (size_t i = 0; i < program->members.count; i++)
		member_init(vector_push(&draft->members), program->members.items[i]);
	if (!program->members.count && program->place.has_rank && command)
		member_init(vector_push(&draft->members), command);
	for (size_t i = 0; i < program->places.count; i++)
		add_place(draft, origin, &program->places.items[i]);
	if (program->place.has_rank)
		add_place(draft, origin, &program->place);
}

/* The order of the files must not decide who is named. */
static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;
	int order = compare_u64(a->place->rank, b->place->rank);

	if (!order)
		order = compare_u64((uint32_t)a->fate->pid, (uint32_t)b->fate->pid);
	if (!order)
		order = strcmp(a->origin->trace->name, b->origin->trace->name);
	return order ? order : compare_u64(a->down_at, b->down_at);
}

static size_t leader_of(const struct draft *draft, const struct member *member)
{
	size_t *leaders = draft->leaders, at = (size_t)(member - draft->members.items);

	while (leaders[at] != at)
		at = leaders[at] = leaders[leaders[at]];
	return at;
}

static void unite(struct draft *draft, const struct member *a, const struct member *b)
{
	size_t one = leader_of(draft, a), other = leader_of(draft, b);

	draft->leaders[max_u64(one, other)] = (size_t)min_u64(one, other);
}

static struct member *owner_of(const struct draft *draft, const struct qp *qp)
{
	return qp ? map_get(&draft->by_process, (uintptr_t)qp->owner, 0) : NULL;
}

static void add_tie(void *draft, struct qp *qp)
{
	struct member *member = owner_of(draft, qp), *peer = owner_of(draft, qp->far_end.qp);

	if (!member)
		return;
	member->qps_until = max_u64(member->qps_until, qp->ended_at ? qp->ended_at : UINT64_MAX);
	if (!qp->ready_at || peer == member ||
	    (!qp->setup.is_connected && !traffic_or_none(qp)->sampling.to.qpn))
		return;
	*vector_push(&member->ties) = (struct tie){ .qp = qp, .peer = peer };
	if (peer)
		unite(draft, member, peer);
}

static void join_launch(struct draft *draft, struct member *member)
{
	struct launch *launch = member->place->has_rank ? launch_of(draft, member->place) : NULL;

	if (launch && !launch->member)
		launch->member = member;
	else if (launch && !launch->has_twins)
		unite(draft, member, launch->member);
}

static struct team *team_of(const struct draft *draft, const size_t *teams,
			    const struct member *member)
{
	return &draft->roster->teams.items[teams[leader_of(draft, member)]];
}

static void add_missing(struct ranges *missing, const struct ranges *present, uint32_t size)
{
	uint64_t next = 0;

	for (size_t i = 0; i <= present->list.count && next < size; i++) {
		struct range range = i < present->list.count ? present->list.items[i]
							     : (struct range){ size, size };

		if (range.first > next)
			ranges_add_range(
				missing,
				(struct range){ (uint32_t)next,
						(uint32_t)min_u64(range.first, size) - 1 });
		next = (uint64_t)range.last + 1;
	}
}

/* Hosts may know one job by different ids, so a team's launches are counted together. */
static void find_missing(struct draft *draft, const size_t *teams)
{
	struct roster *roster = draft->roster;
	struct launch *sums = xcalloc(roster->teams.count + 1, sizeof(*sums));

	for (size_t i = 0; i < roster->launches.count; i++) {
		const struct launch *launch = roster->launches.items[i];

		if (!launch->member || !launch->member->origin->analysis->expects_every_rank)
			continue;

		struct launch *sum = &sums[teams[leader_of(draft, launch->member)]];

		ranges_add_all(&sum->ranks, &launch->ranks);
		sum->place.size = (uint32_t)max_u64(sum->place.size, launch->place.size);
	}
	for (size_t i = 0; i < roster->teams.count; i++) {
		add_missing(&roster->teams.items[i].missing, &sums[i].ranks, sums[i].place.size);
		ranges_add_all(&roster->missing, &roster->teams.items[i].missing);
		ranges_free(&sums[i].ranks);
	}
	free(sums);
}

static void form_teams(struct draft *draft)
{
	struct roster *roster = draft->roster;
	size_t *teams = xcalloc(roster->count + 1, sizeof(*teams));

	for (size_t i = 0; i < roster->count; i++) {
		struct member *member = &roster->members[i];

		if (leader_of(draft, member) == i) {
			teams[i] = roster->teams.count;
			*vector_push(&roster->teams) = (struct team){ 0 };
		}

		struct team *team = team_of(draft, teams, member);

		member->index = team->members.count;
		*vector_push(&team->members) = member;
		team->has_ranks |= member->place->has_rank &&
				   member->place->rank != team->members.items[0]->place->rank;
	}
	find_missing(draft, teams);
	free(teams);
}

void roster_build(struct roster *roster, struct origin *const *origins, size_t count)
{
	struct draft draft = { .roster = roster };

	*roster = (struct roster){ 0 };
	for (size_t i = 0; i < count; i++)
		add_recording(&draft, origins[i]);
	vector_sort(&draft.members, compare_members);
	roster->members = draft.members.items;
	roster->count = draft.members.count;
	draft.leaders = xcalloc(roster->count + 1, sizeof(*draft.leaders));
	for (size_t i = 0; i < roster->count; i++) {
		draft.leaders[i] = i;
		map_put(&draft.by_process, (uintptr_t)roster->members[i].process, 0,
			&roster->members[i]);
		join_launch(&draft, &roster->members[i]);
	}
	for (size_t i = 0; i < count; i++)
		qp_visit_all(origins[i], add_tie, &draft);
	form_teams(&draft);
	free(draft.leaders);
	map_free(&draft.by_process, NULL);
	map_free(&draft.launches, NULL);
	map_free(&draft.recordings, NULL);
}

void roster_free(struct roster *roster)
{
	for (size_t i = 0; i < roster->count; i++)
		free(roster->members[i].ties.items);
	for (size_t i = 0; i < roster->teams.count; i++) {
		free(roster->teams.items[i].members.items);
		for (size_t kind = 0; kind < WAIT_KIND_COUNT; kind++)
			free(roster->teams.items[i].trees[kind].branches.items);
		ranges_free(&roster->teams.items[i].missing);
		ranges_free(&roster->teams.items[i].cut_by_launcher);
	}
	for (size_t i = 0; i < roster->launches.count; i++) {
		ranges_free(&roster->launches.items[i]->ranks);
		free(roster->launches.items[i]);
	}
	ranges_free(&roster->missing);
	free(roster->launches.items);
	free(roster->teams.items);
	free(roster->members);
}
