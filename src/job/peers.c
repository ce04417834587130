/*
 * Identical hosts hand out the same QP numbers, and each host uses them again. So a QP is found by
 * both ends' numbers and ports, and among the lives that share those, by time.
 */
#include "job/peers.h"

#include "job/clock/fit.h"
#include "job/strays.h"
#include "model/request/request.h"

/* On each side of the life that connected nearest in time. */
enum { LIVES_SEARCHED = 32 };

/* Later than any event, with room to add a skew. */
static const uint64_t FAR_FUTURE = UINT64_MAX / 4;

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

/* Visited twice: first for its place, and then for the count. */
static void count_series(void *context, struct qp *qp)
{
	const struct qp_setup *setup = &qp->setup;
	const uint64_t ends[] = { setup->own.qpn, setup->peer.qpn, (uintptr_t)setup->device,
				  (uintptr_t)qp->life.object.peer };
	uint64_t series = hash_bytes(ends, sizeof(ends));
	const struct qp *latest = map_get(context, series, 0);

	if (!qp->ready_at)
		return;
	if (qp->series.place) {
		qp->series.count = latest->series.place;
		return;
	}
	qp->series.place = latest ? latest->series.place + 1 : 1;
	map_put(context, series, 0, qp);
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
	for (size_t i = 0; i < index->job->origins.count; i++) {
		const struct origin *origin = index->job->origins.items[i];
		struct map latest = { 0 };

		qp_visit_all(origin, count_series, &latest);
		qp_visit_all(origin, count_series, &latest);
		map_free(&latest, NULL);
		qp_visit_all(origin, add_entries, index);
	}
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
	struct stretch time; /* for which the peer is wanted: from a request's post to its end */
	struct peer best;
	unsigned fit;
	bool has_rival; /* another life on the same host fits as well */
	bool is_tied;	/* so does one on another host */
};

/*
 * Whether both lives existed at once, and the other was connected in time to matter. On one clock
 * both must have been connected at once; two clocks cannot tell that so finely.
 */
static bool overlaps(const struct search *search, const struct peer *peer)
{
	const struct qp *qp = search->qp, *other = peer->qp;
	uint64_t skew = peer->clock.skew, since = skew ? qp->life.start_time : qp->ready_at;
	uint64_t until = qp->ended_at ? min_u64(qp->ended_at, search->time.end) : search->time.end;

	return (!other->ended_at || their_time(peer->clock, since) <= other->ended_at + skew) &&
	       other->ready_at <= their_time(peer->clock, until) + skew;
}

/* Sequence numbers that were drawn at random name a connection, whatever two hosts' clocks say. */
static bool share_random_numbers(const struct qp_setup *a, const struct qp_setup *b)
{
	return a->own.psn == b->peer.psn && a->peer.psn == b->own.psn && a->own.psn &&
	       a->peer.psn && a->own.psn != a->peer.psn;
}

/*
 * For lives that were never connected at once: whether the first connected while the second
 * existed. It may belong to an earlier try, so a sequence number has to bear the pair out.
 */
static bool missed_each_other(const struct search *search, const struct peer *peer)
{
	const struct qp *qp = search->qp, *other = peer->qp;
	uint64_t ready_at = their_time(peer->clock, qp->ready_at);
	bool existed = ready_at < other->ready_at
			       ? other->life.start_time <= ready_at
			       : their_time(peer->clock, qp->life.start_time) <= other->ready_at;

	return !peer->clock.skew && existed &&
	       other->ready_at <= their_time(peer->clock, search->time.end) &&
	       (qp->setup.own.psn == other->setup.peer.psn ||
		other->setup.own.psn == qp->setup.peer.psn);
}

/* 0 if they are no pair. */
static unsigned fit_of(const struct search *search, const struct peer *peer)
{
	const struct qp *qp = search->qp, *other = peer->qp;
	bool overlap = overlaps(search, peer);

	if (!qps_face(qp, other))
		return 0;
	if (!overlap && !(peer->clock.skew && share_random_numbers(&qp->setup, &other->setup)))
		return missed_each_other(search, peer); /* the poorest fit */
	return 1U + overlap + 2U * (qp->setup.own.psn == other->setup.peer.psn) +
	       4U * (qp->origin == other->origin);
}

/* Both ends connected equally often, and these are the same time round. */
static bool is_in_step(const struct qp *a, const struct qp *b)
{
	return a->series.count == b->series.count && a->series.place == b->series.place;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

/*
 * Of two lives on one host: the later, if it had surely taken over by then. Otherwise the one that
 * connected when we did, which the clocks of two hosts tell less well than counting does.
 */
static bool is_better_life(const struct search *search, const struct peer *peer)
{
	uint64_t ready_at = peer->qp->ready_at, rival = search->best.qp->ready_at;
	uint64_t connected = their_time(peer->clock, search->qp->ready_at);
	bool in_step = is_in_step(search->qp, peer->qp);

	if (max_u64(ready_at, rival) + peer->clock.skew <
	    their_time(peer->clock, search->time.start))
		return ready_at > rival;
	if (peer->clock.skew && in_step != is_in_step(search->qp, search->best.qp))
		return in_step;
	return distance(ready_at, connected) < distance(rival, connected);
}

static void consider(struct search *search, struct qp *other)
{
	const struct peer peer = { other, other->origin,
				   clock_compare(search->qp->origin, other->origin), true };
	unsigned fit = fit_of(search, &peer);

	if (fit > search->fit)
		*search = (struct search){
			.qp = search->qp, .time = search->time, .best = peer, .fit = fit
		};
	if (!fit || fit < search->fit || other == search->best.qp)
		return;
	if (clock_compare(other->origin, search->best.qp->origin).skew) {
		search->is_tied = true;
		return;
	}
	search->has_rival = true;
	if (is_better_life(search, &peer))
		search->best = peer;
}

static bool is_decided(const struct search *search)
{
	return !search->is_tied && (!search->has_rival || search->best.clock.skew != SKEW_UNKNOWN ||
				    is_in_step(search->qp, search->best.qp));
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
static void find(struct index *index, struct peer *peer, const struct qp *qp, struct stretch time)
{
	struct search search = { .qp = qp, .time = time };

	if (peer->qp || !qp || !qp->ready_at)
		return;
	if (!index->is_built)
		build(index);
	for (enum port_name name = 0; name < PORT_NAMES; name++) {
		uint64_t pair = pair_of(&qp->setup.peer, &qp->setup.own, name);

		search_around(index, &search, pair, qp->ready_at);
		search_around(index, &search, pair, time.start);
	}
	if (is_decided(&search))
		*peer = search.best;
}

static void find_for_requests(struct index *index, struct request *requests, size_t count)
{
	for (size_t i = 0; i < count; i++)
		find(index, &requests[i].peer, requests[i].qp,
		     (struct stretch){ requests[i].fact.posted ? requests[i].fact.posted
							       : requests[i].time,
				       requests[i].time });
}

static void find_for_life(void *index, struct qp *qp)
{
	struct peer peer = { 0 };

	find(index, &peer, qp, (struct stretch){ qp->ready_at, FAR_FUTURE });
	if (!peer.qp)
		return;
	qp->far_end.trace = peer.qp->origin->trace;
	qp->far_end.pid = peer.qp->setup.process;
	if (peer.qp->owner)
		qp->far_end.place = *process_place(peer.qp->owner);
	qp->far_end.qp = peer.qp;
	qp->far_end.clock = peer.clock;
}

void peers_find(struct job *job)
{
	struct index index = { .job = job };

	for (size_t i = 0; i < job->origins.count; i++)
		qp_visit_all(job->origins.items[i], find_for_life, &index);
	clocks_fit(job->origins.items, job->origins.count);
	for (size_t i = 0; i < job->origins.count; i++) {
		struct request_state *model = request_in(job->origins.items[i]);

		find_for_requests(&index, model->waiting.items, model->waiting.count);
		find_for_requests(&index, model->unchecked.items, model->unchecked.count);
		for (size_t k = 0; k < model->errors.count; k++) {
			struct device_error *error = &model->errors.items[k];

			find(&index, &error->peer, error->qp,
			     (struct stretch){ error->time, error->time });
		}
	}
	free(index.entries.items);
	strays_find(job);
}
