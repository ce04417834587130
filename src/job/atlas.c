#include "job/atlas.h"

#include "job/ranks/waits.h"

struct seat {
	const struct member *member;
	const struct member *first_on_host;
	struct latencies latencies;
};

struct draft {
	struct atlas *atlas;
	const struct roster *roster;
	struct seat *seats;    /* in the order of the atlas */
	size_t *places;	       /* by the order of the roster */
	struct map by_process; /* to seats */
};

/* The roster is in the order of the ranks. */
static int compare_seats(const void *left, const void *right)
{
	const struct seat *a = left, *b = right;

	return a->first_on_host != b->first_on_host
		       ? compare_u64((uintptr_t)a->first_on_host, (uintptr_t)b->first_on_host)
		       : compare_u64((uintptr_t)a->member, (uintptr_t)b->member);
}

static void seat_members(struct draft *draft)
{
	const struct roster *roster = draft->roster;
	struct map firsts = { 0 };

	for (size_t i = 0; i < roster->count; i++) {
		struct member *member = &roster->members[i];
		uint64_t host = hash_text(member->origin->host.name);

		if (!map_get(&firsts, host, 0))
			map_put(&firsts, host, 0, member);
		draft->seats[i] = (struct seat){ member, map_get(&firsts, host, 0), { 0 } };
	}
	qsort(draft->seats, roster->count, sizeof(*draft->seats), compare_seats);
	for (size_t i = 0; i < roster->count; i++) {
		draft->places[draft->seats[i].member - roster->members] = i;
		map_put(&draft->by_process, (uintptr_t)draft->seats[i].member->process, 0,
			&draft->seats[i]);
	}
	map_free(&firsts, NULL);
}

static size_t place_of(const struct draft *draft, const struct member *member)
{
	return draft->places[member - draft->roster->members];
}

static struct atlas_process process_of(const struct member *member)
{
	uint64_t end = member->down_at ? member->down_at : member->up_until;
	struct buf ending = { 0 };

	member_describe_ending(&ending, member);
	return (struct atlas_process){
		.object = member_object(member),
		.host = member->origin->host.name,
		.job_name = member->place->name,
		.outcome = member->outcome,
		.ending = buf_string(&ending),
		.time = { min_u64(member->origin->trace->first_time, end), end },
		.last_wait = member_wait(member, AT_THE_END),
		.waited = pulses_of(member->process)->waited,
	};
}

static void count_qp(void *context, struct qp *qp)
{
	struct draft *draft = context;
	struct seat *seat = map_get(&draft->by_process, (uintptr_t)qp->owner, 0);
	const struct traffic *traffic = traffic_or_none(qp);

	if (!seat)
		return;

	struct atlas_process *process = &draft->atlas->processes.items[seat - draft->seats];

	process->qps++;
	process->requests += traffic->counts.requests;
	process->bytes += traffic->counts.bytes;
	latencies_add(&seat->latencies, &traffic->latencies);
}

struct way {
	size_t to;
	const struct tie *tie;
};

static int compare_ways(const void *left, const void *right)
{
	return compare_u64(((const struct way *)left)->to, ((const struct way *)right)->to);
}

static struct atlas_link link_of(size_t from, const struct way *ways, size_t count)
{
	struct atlas_link link = { .from = from, .to = ways->to };
	struct latencies all = { 0 }, slow = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct traffic *traffic = traffic_or_none(ways[i].tie->qp);

		link.requests += traffic->counts.requests;
		link.bytes += traffic->counts.bytes;
		link.is_slow |= ways[i].tie->is_slow;
		latencies_add(ways[i].tie->is_slow ? &slow : &all, &traffic->latencies);
	}
	/* A pair's quick QPs must not hide its slow one. */
	link.median = latencies_percentile(link.is_slow ? &slow : &all, 50);
	return link;
}

static void add_links(struct draft *draft, size_t from)
{
	const struct member *member = draft->seats[from].member;
	VECTOR(struct way) ways = { 0 };

	for (size_t i = 0; i < member->ties.count; i++) {
		const struct tie *tie = &member->ties.items[i];

		if (tie->peer && !traffic_or_none(tie->qp)->sampling.has_many_peers)
			*vector_push(&ways) = (struct way){ place_of(draft, tie->peer), tie };
	}
	vector_sort(&ways, compare_ways);
	for (size_t start = 0, end = 0; start < ways.count; start = end) {
		while (end < ways.count && ways.items[end].to == ways.items[start].to)
			end++;
		*vector_push(&draft->atlas->links) = link_of(from, ways.items + start, end - start);
	}
	free(ways.items);
}

static const struct finding *finding_of(const struct job *job, const struct wait_tree *tree)
{
	for (size_t i = 0; tree->branches.count && i < job->findings.list.count; i++) {
		const struct finding *finding = &job->findings.list.items[i];

		if (finding->rule == tree->rule && finding->key.blame == tree->blame)
			return finding;
	}
	return NULL;
}

static void add_tree(struct draft *draft, const struct job *job, const struct team *team,
		     enum wait_kind kind)
{
	const struct wait_tree *grown = &team->trees[kind];
	const struct member *closer = grown->closes_circle;
	struct atlas_tree tree = { .kind = kind,
				   .finding = finding_of(job, grown),
				   .team = (size_t)(team - draft->roster->teams.items),
				   .has_unseen_root = grown->has_unseen_root,
				   .closes_circle =
					   closer ? (int64_t)place_of(draft, closer) : -1 };

	if (!tree.finding)
		return;
	for (size_t i = 0; i < grown->branches.count; i++) {
		const struct branch *branch = &grown->branches.items[i];

		*vector_push(&tree.branches) =
			(struct atlas_branch){ place_of(draft, branch->member), branch->hangs_on,
					       branch->weight };
	}
	*vector_push(&draft->atlas->trees) = tree;
}

static void add_team(struct draft *draft, const struct job *job, const struct team *team)
{
	struct atlas *atlas = draft->atlas;

	for (size_t i = 0; i < team->members.count; i++)
		atlas->processes.items[place_of(draft, team->members.items[i])].team =
			atlas->missing.count;
	*vector_push(&atlas->missing) = &team->missing;
	for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++)
		add_tree(draft, job, team, kind);
}

static int compare_trees(const void *left, const void *right)
{
	const struct atlas_tree *a = left, *b = right;

	return compare_u64((uintptr_t)a->finding, (uintptr_t)b->finding);
}

void atlas_make(struct atlas *atlas, const struct job *job)
{
	const struct roster *roster = job->roster;
	struct draft draft = { .atlas = atlas,
			       .roster = roster,
			       .seats = xcalloc(roster->count + 1, sizeof(*draft.seats)),
			       .places = xcalloc(roster->count + 1, sizeof(*draft.places)) };

	*atlas = (struct atlas){ 0 };
	seat_members(&draft);
	for (size_t i = 0; i < roster->count; i++) {
		*vector_push(&atlas->processes) = process_of(draft.seats[i].member);
		add_links(&draft, i);
	}
	for (size_t i = 0; i < job->origins.count; i++)
		qp_visit_all(job->origins.items[i], count_qp, &draft);
	for (size_t i = 0; i < atlas->processes.count; i++)
		atlas->processes.items[i].median =
			latencies_percentile(&draft.seats[i].latencies, 50);
	for (size_t i = 0; i < roster->teams.count; i++)
		add_team(&draft, job, &roster->teams.items[i]);
	vector_sort(&atlas->trees, compare_trees);
	map_free(&draft.by_process, NULL);
	free(draft.seats);
	free(draft.places);
}

int64_t atlas_find(const struct atlas *atlas, const struct object *object)
{
	for (size_t i = 0; object->has & HAS_PID && i < atlas->processes.count; i++) {
		const struct object *own = &atlas->processes.items[i].object;

		if (own->trace == object->trace && own->pid == object->pid)
			return (int64_t)i;
	}
	return -1;
}

void atlas_teams_of(struct ranges *teams, const struct atlas *atlas, const struct finding *finding)
{
	for (size_t i = 0; finding->ranks.list.count && i < atlas->processes.count; i++)
		for (size_t k = 0; k < finding->object_count; k++)
			if (finding->objects[k].trace == atlas->processes.items[i].object.trace)
				ranges_add(teams, (uint32_t)atlas->processes.items[i].team);
}

void atlas_free(struct atlas *atlas)
{
	for (size_t i = 0; i < atlas->processes.count; i++)
		free(atlas->processes.items[i].ending);
	for (size_t i = 0; i < atlas->trees.count; i++)
		free(atlas->trees.items[i].branches.items);
	free(atlas->processes.items);
	free(atlas->links.items);
	free(atlas->missing.items);
	free(atlas->trees.items);
}
