#include "job/request/failure.h"

#include "base/units.h"
#include "job/pair/mismatch.h"
#include "job/request/far_end.h"
#include "job/request/link.h"
#include "job/request/shape.h"
#include "model/completion/completion.h"
#include "model/core/origin.h"
#include "model/request/keys.h"
#include "model/request/stall.h"

/* The tracer lists no more, so this many may not be all. */
enum { MOST_SUSPECTS = 256 };

static void describe_path(struct buf *out, const struct request *request)
{
	const struct qp_setup *setup = &request->qp->setup;
	const struct qp_address *peer = request_destination(request);
	const struct qp *far = setup->is_dc_initiator ? request->peer.qp : request->qp->far_end.qp;

	if (request->fact.posted && !request->fact.is_from_ring)
		buf_addf(out, " It had been posted %s before.",
			 show_duration(elapsed(request->fact.posted, request->time)).text);
	if (!peer->qpn && setup->is_dc_initiator)
		buf_adds(out, " It went to a DC target that the trace does not name");
	else if (peer->gid)
		buf_addf(out, " The peer is QP 0x%x at GID %s", peer->qpn, peer->gid);
	else
		buf_addf(out, " The peer is QP 0x%x at LID %u", peer->qpn, peer->lid);
	if (far && far->owner && process_place(far->owner)->has_rank)
		buf_addf(out, " (rank %u)", process_place(far->owner)->rank);
	buf_addf(out, ", through port %u of %s, with timeout %u (%s) and retry count %u.",
		 setup->port, setup->device, setup->timeout_code,
		 setup->timeout_code ? show_duration(qp_timeout(setup)).text : "none",
		 setup->retries);
}

/* Says why the wait was so much longer than the QP's attributes make it. */
static void describe_floor(struct buf *out, const struct request *request)
{
	enum { MLX5_NO_ANSWER = 0x81 };
	const uint64_t reported_floor = 400 * NS_PER_MS;
	const struct request_fact *fact = &request->fact;
	const struct qp_setup *setup = &request->qp->setup;
	uint64_t nominal = qp_timeout(setup) * (qp_retries(setup) + 1);

	if ((nic_of(fact->device) == NIC_MLX5 || fact->vendor_code == MLX5_NO_ANSWER) && nominal &&
	    qp_timeout(setup) < reported_floor && fact->posted &&
	    elapsed(fact->posted, request->time) > 2 * nominal)
		buf_addf(out,
			 " That would be %s in all, but ConnectX is reported to wait about %s for "
			 "each try at the least.",
			 show_duration(nominal).text, show_duration(reported_floor).text);
}

/* Empties `link` if there is a likelier cause. */
static const char *describe_silence(struct buf *out, const struct origin *origin,
				    const struct request *request, struct link_trouble *link,
				    struct evidence *evidence)
{
	describe_path(out, request);
	describe_floor(out, request);
	evidence_append(evidence, &request->qp->set_up);

	const char *advice =
		link_trouble_is_sure(link) ? NULL : request_describe_peer_end(out, origin, request);

	if (advice)
		*link = (struct link_trouble){ 0 };
	if (link->news)
		advice = link_trouble_describe(out, link, request, evidence);
	return advice ? advice
		      : "Check that the peer is alive with its QP in RTR or RTS, that both ends "
			"chose "
			"the right GID index and MTU, and the link's error counters.";
}

static bool is_in_gpu(const struct user_region *region)
{
	return region->use.memory == MEMORY_DEVICE || region->use.memory == MEMORY_DMA_BUF;
}

static const char *describe_sound_key(struct buf *out, const struct origin *origin,
				      const struct request *request, bool in_gpu)
{
	const struct request_fact *fact = &request->fact;
	struct buf peer_end = { 0 };
	const char *advice = fact->status == WC_REMOTE_ACCESS
				     ? request_describe_peer_end(&peer_end, origin, request)
				     : NULL;

	if (fact->posted)
		buf_addf(out,
			 " Its key 0x%x, the range, the protection domain and the access flags",
			 fact->status == WC_REMOTE_ACCESS ? fact->rkey : fact->lkey);
	else
		buf_adds(out, " Several requests share its wr_id, and the keys, ranges, protection "
			      "domains and access flags of each");
	buf_addf(out, " are all right%s%s", advice ? "." : ", so the cause lies in the platform.",
		 buf_string(&peer_end));
	buf_free(&peer_end);
	if (advice)
		return advice;
	if (in_gpu)
		return "This is GPU memory: check the peer-memory module, that ACS is off on the "
		       "PCIe "
		       "switches between GPU and NIC, and the IOMMU's mode. 'rdmatrace doctor' "
		       "shows "
		       "the first and last.";
	return "Look in dmesg on the host that owns the memory for IOMMU or firmware errors, and "
	       "run "
	       "'rdmatrace doctor' there.";
}

/* What is left to say when no key is at fault. Returns the advice, or NULL for the rule's own. */
static const char *describe_key(struct buf *out, struct origin *origin,
				const struct request *request, enum key_use use,
				enum key_verdict verdict, const struct user_region *region)
{
	uint32_t key = use == KEY_LOCAL ? request->fact.lkey : request->fact.rkey;

	if (verdict == KEY_FINE)
		return describe_sound_key(out, origin, request,
					  region ? is_in_gpu(region)
						 : request->qp &&
							   request->qp->requests.cleared_in_gpu);
	if (verdict == KEY_FOREIGN) {
		buf_addf(out,
			 " Its key 0x%x is of process %d, and the QP that reached for it is not. "
			 "That "
			 "works only in an imported protection domain, which this recording does "
			 "not show.",
			 key, region->process);
		return "Unless the two share a domain through ibv_import_pd, check how the key "
		       "reaches "
		       "this request: it may be from before a restart.";
	}
	if (verdict == KEY_UNKNOWN) {
		buf_addf(out,
			 " No region in the trace had key 0x%x then, which proves nothing: it may "
			 "be a wrong number, or one that the tracer did not see made.",
			 key);
		return "Check how the key reaches this request: lkey against rkey, byte order, and "
		       "the order of the exchange.";
	}
	if (verdict == KEY_INDIRECT) {
		buf_addf(
			out,
			" Its key 0x%x is an indirect one. The trace shows nothing wrong with that "
			"key itself, and does not follow it to the keys beneath.",
			key);
		return "Check that the regions beneath the key are still registered, and cover the "
		       "request.";
	}
	if (verdict == KEY_REUSED) {
		buf_addf(out,
			 " Its key 0x%x was deregistered and given out again at about that time, "
			 "and the ring does not show when the request was posted.",
			 key);
		return "Check that no region is deregistered while a request that names it is "
		       "under "
		       "way.";
	}
	if (verdict == KEY_TOO_CLOSE)
		buf_addf(out,
			 " The peer's key 0x%x came or went within %s of it, which is too close "
			 "for two hosts' clocks to tell the order (see --clock-skew).",
			 key, show_duration(origin->analysis->settings.clock_skew).text);
	if (verdict == KEY_OUT_OF_SIGHT)
		claim(origin,
		      &(struct claim){ .rule = RULE_NOT_VISIBLE,
				       .cause = "peer",
				       .time = request->time,
				       .object = &(struct object){ .has = HAS_QPN,
								   .qpn = request->fact.qpn,
								   .device = request->fact.device },
				       .advice = "Run the peer under 'rdmatrace run' too, and give "
						 "both files to 'rdmatrace report'." },
		      "Key 0x%x, which a request on QP 0x%x was refused for, could not be checked: "
		      "its owner is not in the trace, or events were lost.",
		      key, request->fact.qpn);
	return NULL;
}

/* Likewise, for a failure that is about no key. */
static const char *describe_request(struct buf *out, const struct request_fact *fact)
{
	if (fact->operation->takes_receive &&
	    (fact->status == WC_REMOTE_OPERATION || fact->status == WC_REMOTE_INVALID))
		return "The peer's receive may be too short or have a wrong key. Its own "
		       "completion "
		       "says which, once the peer polls it.";
	if (!fact->posted && fact->is_from_ring)
		buf_adds(out, " Its ring did not have the request.");
	else if (!fact->posted)
		buf_adds(out, " The tracer could not tell which request this was; give each a "
			      "wr_id of its own.");
	return NULL;
}

/* EFA's QPs outlive a failed request. mlx5's DC QPs have the same type, but larger vendor codes. */
static bool is_on_efa(const struct request *request)
{
	enum { EFA_CODES = 0x40 };

	return request->qp && request->qp->setup.is_drivers_own &&
	       request->fact.vendor_code < EFA_CODES && nic_of(request->fact.device) != NIC_MLX5;
}

static bool ended_badly(const struct origin *origin, int32_t process)
{
	const struct fate *fate;

	for (size_t at = 0; (fate = program_next_failure(&origin->program, &at));)
		if (fate->pid == process)
			return true;
	return false;
}

/* Why a failure is no fault, or NULL. */
static const char *excuse(const struct origin *origin, const struct request *request)
{
	const struct request_fact *fact = &request->fact;
	bool peer_has_left = fact->status == WC_REMOTE_INVALID_DATAGRAM ||
			     fact->status == WC_REMOTE_ABORT || fact->status == WC_RESPONSE_TIMEOUT;

	if (!is_on_efa(request))
		return NULL;
	if (fact->status == WC_RNR_RETRY_EXCEEDED)
		return " On EFA this is flow control: the QP goes on, and libfabric sends again.";
	if (peer_has_left && !fact->operation->remote_access && !ended_badly(origin, fact->process))
		return " On EFA the QP goes on, and libfabric expects this of a greeting to a peer "
		       "that "
		       "has left.";
	return NULL;
}

static void report_failure(struct origin *origin, const struct request *request,
			   struct completion_fact fact)
{
	fact.work = request->fact.operation->name;
	fact.status = request->fact.status;
	fact.vendor_code = request->fact.vendor_code;
	fact.is_on_efa = is_on_efa(request);
	fact.time = request->time;
	completion_failed(origin, &fact);
}

/* What the peer refused or left unanswered is blamed on its port, which any host calls the same. */
static void lay_blame(struct completion_fact *failure, const struct request *request,
		      enum key_verdict verdict, const struct link_trouble *link)
{
	uint32_t status = request->fact.status;
	uint64_t parts[3] = { verdict };

	if (status == WC_RETRY_EXCEEDED)
		failure->cause = "silence";
	if (link->news) {
		parts[1] = link_trouble_identity(link);
		failure->is_job_wide = true;
	} else if (request->qp && status >= WC_REMOTE_INVALID && status <= WC_RETRY_EXCEEDED) {
		const struct qp_address *peer = request_destination(request);

		parts[1] = peer->gid ? (uintptr_t)peer->gid : peer->lid;
		failure->is_job_wide = parts[1];
	}
	failure->blame = hash_bytes(parts, sizeof(parts));
}

static bool suspects_are_cleared(const struct qp *qp)
{
	return qp && qp->requests.suspects && qp->requests.suspects < MOST_SUSPECTS &&
	       qp->requests.suspects_cleared == qp->requests.suspects;
}

void request_judge_suspect(struct origin *origin, const struct request *request)
{
	enum key_use use = request->fact.status == WC_LOCAL_PROTECTION ? KEY_LOCAL : KEY_REMOTE;
	struct qp *qp = request->qp;
	const struct user_region *region;

	if (!qp || qp->requests.key_at_fault)
		return;
	qp->requests.suspects++;
	if (request_check_key(origin, request, use, &region) != KEY_FINE)
		return;
	qp->requests.suspects_cleared++;
	qp->requests.cleared_in_gpu |= is_in_gpu(region);
}

/* Its receive failed of the packets' size, and the sender's finding is going to say so. */
static bool is_effect_of_mtu(const struct request *request)
{
	const struct qp *peer = request->peer.qp;

	return request->fact.operation->is_receive && peer &&
	       peer->requests.refused_length <= request->fact.total_length &&
	       mismatch_fits_mtu(request->qp, peer, peer->requests.refused_length);
}

static bool report_shape(struct origin *origin, const struct request *request)
{
	struct buf more = { 0 };
	struct shape_fault fault = request_describe_shape(&more, request);
	struct object object = request_object(request);

	object.called_at = fault.call;
	object.created_at = request->qp && !fault.call ? request->qp->life.object.created_at : NULL;
	if (fault.cause)
		report_failure(origin, request,
			       (struct completion_fact){ .object = object,
							 .evidence = &request->evidence,
							 .more = buf_string(&more),
							 .advice = fault.advice,
							 .cause = fault.cause,
							 .blame = fault.call ? fault.call->id : 0,
							 .is_job_wide = fault.call });
	buf_free(&more);
	return fault.cause;
}

void request_judge_failure(struct origin *origin, const struct request *request)
{
	const struct request_fact *fact = &request->fact;
	bool remote = fact->status == WC_REMOTE_ACCESS || fact->status == WC_REMOTE_INVALID;
	enum key_use use = remote ? KEY_REMOTE : KEY_LOCAL;
	enum key_verdict verdict = KEY_NOT_USED;
	const struct user_region *region = NULL;
	struct evidence evidence = { 0 };
	struct buf more = { 0 };

	if (((!fact->posted || fact->is_from_ring) && request->qp &&
	     request->qp->requests.key_at_fault) ||
	    is_effect_of_mtu(request))
		return;
	if (excuse(origin, request)) {
		report_failure(
			origin, request,
			(struct completion_fact){
				.level = LEVEL_NOTE,
				.object = request_object(request),
				.evidence = &request->evidence,
				.more = excuse(origin, request),
				.advice = "Nothing, unless the program treats it as fatal." });
		return;
	}
	request_mark_explained(request);
	if (fact->status == WC_RNR_RETRY_EXCEEDED) {
		if (!request_blame_death(origin, request, false))
			request_judge_exhaustion(origin, request);
		return;
	}
	if (remote || fact->status == WC_LOCAL_PROTECTION || fact->status == WC_LOCAL_LENGTH ||
	    fact->status == WC_LOCAL_QP_OPERATION)
		verdict = request_check_key(origin, request, use, &region);
	if (verdict == KEY_FAULTY || request_blame_window(origin, request) ||
	    report_shape(origin, request))
		return;
	if (!fact->posted && suspects_are_cleared(request->qp)) {
		verdict = KEY_FINE;
		region = NULL;
	}
	/* Another of its buffers is in doubt. */
	if (fact->is_from_ring && verdict == KEY_FINE && request->qp &&
	    request->qp->requests.suspects > request->qp->requests.suspects_cleared)
		verdict = KEY_NOT_USED;

	struct link_trouble link = { 0 };

	if (fact->status == WC_RETRY_EXCEEDED)
		link = link_trouble_of(request);
	if (fact->status >= WC_REMOTE_INVALID && fact->status <= WC_RETRY_EXCEEDED &&
	    !link_failed_before_peer(&link, request) &&
	    request_blame_death(origin, request,
				fact->status == WC_REMOTE_ACCESS && verdict == KEY_FINE))
		return;
	if (!link_trouble_is_sure(&link) && mismatch_explains(origin, request))
		return;

	bool is_about_keys =
		(fact->posted || verdict == KEY_FINE) &&
		(fact->status == WC_REMOTE_ACCESS || fact->status == WC_LOCAL_PROTECTION);
	const char *advice = is_about_keys
				     ? describe_key(&more, origin, request, use, verdict, region)
				     : describe_request(&more, fact);
	struct object object = request_object(request);
	bool peer_had_ended = false;

	if (is_about_keys && fact->posted && verdict != KEY_NOT_USED) {
		object.has |= HAS_KEY;
		object.key = remote ? fact->rkey : fact->lkey;
		object.made_at =
			region && verdict != KEY_UNKNOWN ? region->use.life.object.made_at : NULL;
	}
	if (fact->status == WC_RETRY_EXCEEDED && request->qp)
		advice = describe_silence(&more, origin, request, &link, &evidence);
	else if (fact->status >= WC_REMOTE_INVALID && fact->status <= WC_REMOTE_OPERATION &&
		 !(is_about_keys && verdict == KEY_FINE))
		peer_had_ended = request_describe_peer_end(&more, origin, request);
	evidence_append(&evidence, &request->evidence);

	struct completion_fact failure = {
		.object = object, .evidence = &evidence, .more = buf_string(&more), .advice = advice
	};

	lay_blame(&failure, request, is_about_keys ? verdict : KEY_NOT_USED, &link);
	if (peer_had_ended)
		failure.blame ^= request_peer_identity(request);
	report_failure(origin, request, failure);
	evidence_free(&evidence);
	buf_free(&more);
}
