#include "job/pair/mismatch.h"

#include <inttypes.h>

#include "base/units.h"
#include "job/pair/difference.h"
#include "model/completion/completion.h"

/* `start` begins the message. `request` may be NULL. */
static void report(struct difference *found, struct qp *subject, const struct request *request,
		   enum level level, const char *start)
{
	struct qp *qp = found->qp, *other = found->other;
	const struct call_stack *call = found->call;
	struct evidence evidence = { 0 };

	evidence_append(&evidence, &qp->set_up);
	if (other && other != qp)
		evidence_append(&evidence, &other->set_up);
	if (request)
		evidence_append(&evidence, &request->evidence);
	claim(subject->origin,
	      &(struct claim){ .rule = RULE_QP_MISMATCH,
			       .level = level,
			       .cause = found->cause,
			       .blame = call ? call->id : (uint32_t)qp->setup.process,
			       .is_job_wide = call,
			       .time = request ? request->time : subject->ready_at,
			       .advice = found->advice,
			       .object =
				       &(struct object){ .has = HAS_QPN | HAS_PID,
							 .qpn = subject->setup.own.qpn,
							 .pid = subject->setup.process,
							 .device = subject->setup.device,
							 .peer = subject->life.object.peer,
							 .call = call == qp->life.object.created_at
									 ? NULL
									 : "ibv_modify_qp",
							 .called_at = call },
			       .evidence = &evidence },
	      "%s%s", start, buf_string(&found->text));
	qp->mismatch_is_told = true;
	if (other)
		other->mismatch_is_told = true;
	evidence_free(&evidence);
}

/* Across hosts, a pair of numbers that connected several times may have been paired wrongly. */
static bool is_sure_pair(const struct qp *qp, const struct qp *peer, struct clock_gap clock)
{
	return !clock.skew || (qp->series.count == 1 && peer->series.count == 1);
}

bool mismatch_fits_mtu(const struct qp *qp, const struct qp *peer, uint64_t length)
{
	return qp && peer && qp->setup.mtu && peer->setup.mtu && qp->setup.mtu != peer->setup.mtu &&
	       length > min_u64(qp->setup.mtu, peer->setup.mtu);
}

static bool find_silence_of_stray(struct difference *found, const struct request *request)
{
	struct qp *qp = request->qp, *target = qp->target, *later = qp->far_end.qp;

	if (later) {
		uint64_t failed = their_time(qp->far_end.clock, request->time);

		return request->fact.reason == REQUEST_FAILED &&
		       later->ready_at > failed + qp->far_end.clock.skew &&
		       differ_in_state(found, qp, later, later->ready_at - failed);
	}
	if (qp->suitor && differ_in_address(found, qp, qp->suitor))
		return true;
	return target &&
	       (differ_in_state(found, qp, target, 0) || differ_in_address(found, target, qp));
}

static bool find(struct difference *found, const struct request *request)
{
	const struct request_fact *fact = &request->fact;
	struct qp *qp = request->qp, *peer = request->peer.qp;
	bool is_silence = fact->reason != REQUEST_FAILED || fact->status == WC_RETRY_EXCEEDED;
	bool is_refusal = fact->status == WC_REMOTE_INVALID;
	bool reads = fact->operation->local_access;

	if (is_silence && !peer && find_silence_of_stray(found, request))
		return true;
	if (peer && !is_sure_pair(qp, peer, request->peer.clock))
		peer = NULL;
	if (is_silence && peer &&
	    (differ_in_type(found, qp, peer) || differ_in_psn(found, qp, peer) ||
	     differ_in_gid_type(found, qp, peer)))
		return true;
	if (reads && (fact->reason != REQUEST_FAILED || fact->status == WC_LOCAL_QP_OPERATION) &&
	    allows_no_reads(found, qp))
		return true;
	if (reads && peer && (is_refusal || (is_silence && !peer->setup.peer_read_depth)) &&
	    differ_in_read_depth(found, qp, peer))
		return true;
	if ((is_silence || is_refusal || fact->status == WC_REMOTE_OPERATION ||
	     fact->status == WC_BAD_RESPONSE || (reads && fact->status == WC_LOCAL_LENGTH)) &&
	    mismatch_fits_mtu(qp, peer, fact->posted ? fact->total_length : UINT64_MAX))
		return differ_in_mtu(found, qp, peer);
	/* Packets to the same port never cross the link. */
	return is_silence && qp->setup.peer.gid != qp->setup.own.gid &&
	       (!peer || peer->origin->host.boot_id != qp->origin->host.boot_id) &&
	       exceeds_port_mtu(found, qp, fact->total_length);
}

bool mismatch_explains(struct origin *origin, const struct request *request)
{
	const struct request_fact *fact = &request->fact;
	struct difference found = { 0 };
	struct buf start = { 0 };

	if (!request->qp || request->qp->origin != origin || !request->qp->setup.is_connected ||
	    fact->operation->is_receive || !find(&found, request))
		return false;
	buf_adds(&start, fact->operation->name);
	if (fact->posted)
		buf_addf(&start, " of %" PRIu64 " bytes", fact->total_length);
	buf_addf(&start, " on QP 0x%x ", fact->qpn);
	if (fact->reason == REQUEST_FAILED)
		buf_addf(&start, "failed with %s (status %u). ", wc_status_name(fact->status),
			 fact->status);
	else
		buf_adds(&start, "never completed. ");
	report(&found, request->qp, request, LEVEL_ERROR, buf_string(&start));
	buf_free(&start);
	buf_free(&found.text);
	return true;
}

static bool find_unshown(struct difference *found, struct qp *qp)
{
	struct qp *peer = qp->far_end.qp;

	/* Two that name each other's ports, and of which one has the other's number wrong. */
	if (!peer)
		return qp->suitor && qp->suitor != qp && qps_face(qp, qp->suitor) &&
		       differ_in_address(found, qp, qp->suitor);
	return peer->far_end.qp == qp && is_sure_pair(qp, peer, qp->far_end.clock) &&
	       (differ_in_type(found, qp, peer) || differ_in_psn(found, qp, peer) ||
		differ_in_mtu(found, qp, peer) || differ_in_read_depth(found, qp, peer));
}

static bool has_lost_some(const struct difference *found, const struct qp *qp)
{
	return found->stops_all && qp->sends_posted;
}

/* If both ends have something to tell, the order of the files must not decide which does. */
static bool leaves_it_to_peer(const struct difference *ours, struct qp *qp)
{
	struct qp *peer = qp->far_end.qp;
	struct difference theirs = { 0 };

	if (!peer || peer == qp || peer->mismatch_is_told || !find_unshown(&theirs, peer))
		return false;
	buf_free(&theirs.text);
	if (has_lost_some(ours, qp) != has_lost_some(&theirs, peer))
		return has_lost_some(&theirs, peer);
	return their_time(qp->far_end.clock, qp->ready_at) != peer->ready_at
		       ? their_time(qp->far_end.clock, qp->ready_at) > peer->ready_at
		       : qp->setup.own.qpn > peer->setup.own.qpn;
}

static void report_unshown(void *unused, struct qp *qp)
{
	struct difference found = { 0 };
	struct buf start = { 0 };

	(void)unused;
	if (qp->mismatch_is_told || !qp->setup.is_connected || !find_unshown(&found, qp))
		return;
	if (has_lost_some(&found, qp))
		buf_addf(&start, "QP 0x%x sent %" PRIu64 " request%s that cannot have arrived. ",
			 qp->setup.own.qpn, qp->sends_posted, plural(qp->sends_posted));
	else
		buf_adds(&start, "The two ends of a connection disagree, though nothing has failed "
				 "of it yet. ");
	if (!leaves_it_to_peer(&found, qp))
		report(&found, qp, NULL, has_lost_some(&found, qp) ? LEVEL_ERROR : LEVEL_WARNING,
		       buf_string(&start));
	buf_free(&start);
	buf_free(&found.text);
}

void mismatches_report(struct origin *origin)
{
	qp_visit_all(origin, report_unshown, NULL);
}
