/*
 * Identical hosts hand out the same QP numbers, and each host uses them again. So a QP is found by
 * both ends' numbers and ports, and among the lives that share those, by time.
 */
#include "job/peers.h"

#include "model/request/request.h"

/* On each side of the life that connected nearest in time. */
enum { LIVES_SEARCHED = 32 };

/* A QP is listed under both: on InfiniBand one end may give a GID, and the other only a LID. */
enum port_name { BY_GID, BY_LID, PORT_NAMES };

struct entry {
	uint64_t pair;
	uint64_t ready_at; /* on the job's clock */
	struct qp *qp;
};

struct index {
	const struct job *job;
	bool is_built;
	VECTOR(struct entry) entries; /* by pair, then by time */
};

static uint64_t port_of(const struct qp_address *address, enum port_name name)
{
	return name == BY_GID ? (uintptr_t)address->gid : address->lid;
}

/* 0 if the port has no such name. The other port is left out, as it may go by the other name. */
static uint64_t pair_of(const struct qp_address *own, const struct qp_address *peer,
			enum port_name name)
{
	const uint64_t parts[] = { own->qpn, peer->qpn, port_of(own, name), name };

	return port_of(own, name) ? hash_bytes(parts, sizeof(parts)) | 1 : 0;
}

static void add_entries(void *context, struct qp *qp)
{
	struct index *index = context;

	for (enum port_name name = 0; qp->ready_at && name < PORT_NAMES; name++) {
		uint64_t pair = pair_of(&qp->setup.own, &qp->setup.peer, name);

		if (pair)
			*vector_push(&index->entries) =
				(struct entry){ pair, job_time(qp->origin->trace, qp->ready_at),
						qp };
	}
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	if (a->pair != b->pair)
		return a->pair < b->pair ? -1 : 1;
	return a->ready_at < b->ready_at ? -1 : a->ready_at > b->ready_at;
}

static void build(struct index *index)
{
	index->is_built = true;
	for (size_t i = 0; i < index->job->origins.count; i++)
		qp_visit_all(index->job->origins.items[i], add_entries, index);
	if (index->entries.count)
		qsort(index->entries.items, index->entries.count, sizeof(struct entry),
		      compare_entries);
}

/* The place of the first entry that is not before `key`. */
static size_t place_of(const struct index *index, struct entry key)
{
	size_t at = 0;

	for (size_t end = index->entries.count; at < end;) {
		size_t middle = (at + end) / 2;

		if (compare_entries(&index->entries.items[middle], &key) < 0)
			at = middle + 1;
		else
			end = middle;
	}
	return at;
}

struct search {
	const struct qp *qp;
	uint64_t time; /* that the peer is wanted for */
	struct peer best;
	unsigned fit;
	bool is_tied; /* with a QP of another recording */
};

/* 0 if they are no pair. Two hosts' clocks may be set too badly for time to rule one out. */
static unsigned fit_of(const struct qp *qp, const struct peer *peer)
{
	const struct qp *other = peer->qp;
	uint64_t skew = peer->clock.skew;
	bool overlap =
		(!other->ended_at ||
		 their_time(peer->clock, qp->ready_at) <= other->ended_at + skew) &&
		(!qp->ended_at || other->ready_at <= their_time(peer->clock, qp->ended_at) + skew);

	if (!qps_face(qp, other) || (!overlap && !skew))
		return 0;
	return 1U + overlap + 2U * (qp->setup.own.psn == other->setup.peer.psn) +
	       4U * (qp->origin == other->origin);
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

/*
 * Of two lives of one QP: the later, if it had surely taken over by then, or else the one that
 * connected when we did.
 */
static bool is_better_life(const struct search *search, const struct peer *peer)
{
	uint64_t ready_at = peer->qp->ready_at, rival = search->best.qp->ready_at;
	uint64_t connected = their_time(peer->clock, search->qp->ready_at);

	if (max_u64(ready_at, rival) + peer->clock.skew < their_time(peer->clock, search->time))
		return ready_at > rival;
	return distance(ready_at, connected) < distance(rival, connected);
}

static void consider(struct search *search, struct qp *other)
{
	const struct peer peer = { other, other->origin,
				   clock_compare(search->qp->origin, other->origin), true };
	unsigned fit = fit_of(search->qp, &peer);

	if (fit > search->fit) {
		*search = (struct search){ search->qp, search->time, peer, fit, false };
	} else if (fit && fit == search->fit) {
		if (other->origin != search->best.qp->origin)
			search->is_tied = true;
		else if (is_better_life(search, &peer))
			search->best = peer;
	}
}

static void search_around(const struct index *index, struct search *search, uint64_t pair,
			  uint64_t time)
{
	size_t middle = place_of(
		index, (struct entry){ pair, job_time(search->qp->origin->trace, time), NULL });

	for (size_t at = elapsed(LIVES_SEARCHED, middle);
	     at < middle + LIVES_SEARCHED && at < index->entries.count; at++)
		if (index->entries.items[at].pair == pair)
			consider(search, index->entries.items[at].qp);
}

/* Does nothing if `peer` is known, or there is no QP. */
static void find(struct index *index, struct peer *peer, const struct qp *qp, uint64_t time)
{
	struct search search = { .qp = qp, .time = time };

	if (peer->qp || !qp || !qp->ready_at)
		return;
	if (!index->is_built)
		build(index);
	for (enum port_name name = 0; name < PORT_NAMES; name++) {
		uint64_t pair = pair_of(&qp->setup.peer, &qp->setup.own, name);

		search_around(index, &search, pair, qp->ready_at);
		search_around(index, &search, pair, time);
	}
	if (!search.is_tied)
		*peer = search.best;
}

static void find_for_requests(struct index *index, struct request *requests, size_t count)
{
	for (size_t i = 0; i < count; i++)
		find(index, &requests[i].peer, requests[i].qp,
		     requests[i].fact.posted ? requests[i].fact.posted : requests[i].time);
}

static void find_for_story(void *index, struct qp *qp)
{
	struct peer peer = { 0 };

	find(index, &peer, qp, qp->ready_at);
	if (!peer.qp)
		return;
	qp->far_end.trace = peer.qp->origin->trace;
	qp->far_end.pid = peer.qp->setup.process;
}

void peers_find(struct job *job)
{
	struct index index = { .job = job };

	for (size_t i = 0; i < job->origins.count; i++) {
		struct request_state *model = request_in(job->origins.items[i]);

		find_for_requests(&index, model->waiting.items, model->waiting.count);
		find_for_requests(&index, model->unchecked.items, model->unchecked.count);
		for (size_t k = 0; k < model->errors.count; k++) {
			struct device_error *error = &model->errors.items[k];

			find(&index, &error->peer, error->qp, error->time);
		}
		if (job->analysis.observer.life)
			qp_visit_all(job->origins.items[i], find_for_story, &index);
	}
	free(index.entries.items);
}
