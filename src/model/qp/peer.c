#include "model/qp/peer.h"

enum { MAX_SEARCHED = 64 };

/* On InfiniBand one end may use a GID and the other only a LID. */
static bool is_same_port(const struct qp_address *told, const struct qp_address *own)
{
	if (told->gid && own->gid)
		return told->gid == own->gid;
	return told->lid && told->lid == own->lid;
}

bool qps_face(const struct qp *a, const struct qp *b)
{
	return is_same_port(&a->setup.peer, &b->setup.own) &&
	       is_same_port(&b->setup.peer, &a->setup.own);
}

static bool ends_before(const struct qp *a, const struct qp *b)
{
	return a->ended_at && a->ended_at < b->ready_at;
}

/* Numbers recur, so sequence numbers and then time choose among the latest that fit. */
struct peer qp_local_peer(const struct qp *qp)
{
	struct link *head =
		multimap_get(&qp_in(qp->origin)->by_pair, qp->setup.peer.qpn, qp->setup.own.qpn);
	struct link *link = head && qp->ready_at ? head->previous : head;
	struct qp *best = NULL;

	for (unsigned i = 0; link != head && i < MAX_SEARCHED; link = link->previous, i++) {
		struct qp *other = container_of(link, struct qp, in_pair);

		if (!qps_face(qp, other) || ends_before(qp, other) || ends_before(other, qp))
			continue;
		if (other->setup.peer.psn == qp->setup.own.psn)
			return (struct peer){ .qp = other, .regions = other->origin };
		best = best ? best : other;
	}
	return (struct peer){ .qp = best, .regions = best ? best->origin : NULL };
}

struct peer qp_local_target(const struct origin *origin, const struct qp_address *address)
{
	struct link *head = multimap_get(&qp_in(origin)->by_pair, address->qpn, 0);
	struct link *link = head ? head->previous : head;

	for (unsigned i = 0; link != head && i < MAX_SEARCHED; link = link->previous, i++) {
		struct qp *target = container_of(link, struct qp, in_pair);

		if (target->setup.is_dc_target && is_same_port(address, &target->setup.own))
			return (struct peer){ .qp = target, .regions = target->origin };
	}
	return (struct peer){ 0 };
}

static bool faces_out(const struct qp *qp)
{
	const struct qp_setup *setup = &qp->setup;
	const struct qp *peer = qp_local_peer(qp).qp;

	/* The other end may have yet to connect, but on our own port its number is enough. */
	if (!peer && is_same_port(&setup->peer, &setup->own))
		peer = qp_at(qp->origin, setup->device, setup->peer.qpn, setup->process, 0);
	return !peer || peer->setup.process != setup->process;
}

static uint64_t time_connected(const struct qp *qp, uint64_t since)
{
	uint64_t end = qp->stopped_at ? qp->stopped_at : qp->ended_at;

	if (!qp->ready_at || !qp->setup.peer.qpn)
		return 0;
	return elapsed(max_u64(since, qp->ready_at), end ? end : qp->origin->now);
}

static uint64_t live_time_facing_out(struct process *process, uint64_t since, uint64_t least)
{
	const struct link *live = qps_of(process);
	struct process_qps *qps = process_state(process, MODEL_qp);
	uint64_t changes = qp_in(process->origin)->changes;
	bool are_all_inward = true;

	/* Each region asks as it ends, and a process may have as many QPs as regions. */
	if (qps->all_inward_at == changes)
		return 0;
	for (struct link *link = live->previous; link != live; link = link->previous) {
		const struct qp *qp = container_of(link, struct qp, in_process);

		if (!qp->ready_at || !faces_out(qp))
			continue;
		if (time_connected(qp, since) >= least)
			return time_connected(qp, since);
		are_all_inward = false;
	}
	if (are_all_inward)
		qps->all_inward_at = changes;
	return 0;
}

uint64_t qp_time_facing_out(const struct origin *origin, int32_t process, uint64_t since,
			    uint64_t least)
{
	struct process *owner = process_find(origin, process);
	const struct link *dead = &qp_in(origin)->dead;
	uint64_t time = owner ? live_time_facing_out(owner, since, least) : 0;

	for (struct link *link = dead->previous; !time && link != dead; link = link->previous) {
		const struct qp *qp = container_of(link, struct qp, in_model);

		if (qp->ended_at < since)
			break;
		if (qp->setup.process == process && time_connected(qp, since) >= least &&
		    faces_out(qp))
			time = time_connected(qp, since);
	}
	return time;
}
