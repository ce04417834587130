#include "job/request/death.h"

#include <ctype.h>

/* The signal that stops a job does not reach every rank at once. */
#define TOLD_WITHIN (100 * NS_PER_MS)

void death_report(struct process *process, const struct death *death)
{
	struct origin *origin = process->origin;
	const struct fate *fate = death->fate;
	bool has_rank = process_place(process)->has_rank;
	struct object object = { .has = HAS_PID, .pid = fate->pid };
	struct evidence evidence = { 0 };
	struct buf text = { 0 };

	process_describe(&text, process,
			 death->with_host ||
				 (has_rank && origin->analysis->has_several_recordings));
	text.data[0] = (char)toupper((unsigned char)text.data[0]);
	buf_addc(&text, ' ');
	if (fate->dead_by)
		fate_describe(&text, fate);
	else
		buf_adds(&text, "was told to stop");
	if (has_rank && origin->host.name)
		buf_addf(&text, " at %s,", show_date(origin_real_time(origin, death->time)).text);
	buf_adds(&text, death->how);
	if (process->aftermath.sequel)
		buf_addf(&text, " %s", process->aftermath.sequel);
	object_set_rank(&object, process_place(process));
	if (death->qp) {
		object.has |= HAS_QPN;
		object.qpn = death->qp->setup.own.qpn;
		object.device = death->qp->setup.device;
		evidence_append(&evidence, &death->qp->set_up);
	}
	evidence_append(&evidence, &process->fate.evidence);
	if (death->evidence)
		evidence_append(&evidence, death->evidence);
	process->aftermath.is_blamed = true;
	claim(origin,
	      &(struct claim){ .rule = RULE_PROCESS_DIED,
			       .cause = "peer",
			       .blame = process_identity(process),
			       .time = death->time,
			       .count = death->count,
			       .object = &object,
			       .evidence = &evidence,
			       .advice = fate_is_bad(fate) || !fate->dead_by
						 ? NULL
						 : "Make that process wait, as with a "
						   "barrier, until its peers' requests "
						   "have completed." },
	      "%s", buf_string(&text));
	evidence_free(&evidence);
	buf_free(&text);
}

/* When it stopped answering, at the earliest; 0 if it has not. */
static uint64_t closed_at(const struct qp *qp)
{
	if (qp->stopped_at)
		return qp->stopped_at;
	if (!qp->ended_at && origin_is_cut(qp->origin))
		return qp->owner->aftermath.stopped_at;
	return qp->ended_with && qp->ended_with->alive_until ? qp->ended_with->alive_until
							     : qp->ended_at;
}

bool request_is_echo(const struct request *request)
{
	const struct qp *peer = request->peer.qp;

	if (!peer || !peer->owner || !request->qp->owner || !closed_at(peer))
		return false;

	const struct aftermath *theirs = &peer->owner->aftermath;
	uint64_t stopped_at = request->qp->owner->aftermath.stopped_at;

	if (closed_at(peer) >
	    their_time(request->peer.clock, request->time) + request->peer.clock.skew)
		return false;
	if (theirs->follows_since &&
	    max_u64(closed_at(peer), peer->ended_at) >= theirs->follows_since) {
		++*theirs->echoes;
		return true;
	}
	return theirs->stopped_at && stopped_at && stopped_at <= request->time + TOLD_WITHIN;
}
