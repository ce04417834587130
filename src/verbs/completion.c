#include "verbs/completion.h"

#include "verbs/events.h"
#include "verbs/suspects.h"

enum { STALL_BURST = 100, LATE_POLL_BURST = 8, MOST_SUSPECTS = 256 };
#define SLOW (10 * NS_PER_MS)
#define STALL_INTERVAL (250 * NS_PER_MS)
#define LATE_POLL_INTERVAL (10 * NS_PER_S)
#define NOT_FOUND UINT64_MAX

struct arrival {
	const struct poll *poll;
	const struct ibv_wc *completion;
	struct qp *qp;
};

static uint64_t pending_until(const struct poll *poll, const struct request *request)
{
	uint64_t until = poll->empty_at;

	if (request->posted >= poll->waited_from)
		until = max_u64(until, poll->waited_until);
	return request->posted && until > request->posted ? until : 0;
}

static void record(const struct arrival *arrival, const struct queue *queue,
		   const struct request *request, enum reason reason)
{
	KEEP_ERRNO;
	const struct ibv_wc *completion = arrival->completion;
	struct outcome outcome = { .reason = reason, .qpn = completion->qp_num };
	const struct ibv_sge *sge = NULL;

	if (reason == REASON_FAILED || reason == REASON_SUSPECT) {
		outcome.status = completion->status;
		outcome.vendor_err = completion->vendor_err;
		sge = wrong_sge(queue, request);
	}
	if (request->signalled)
		outcome.pending_until = pending_until(arrival->poll, request);
	if (reason == REASON_FAILED)
		outcome.rnr_naks = rnr_rise(queue->device, arrival->qp->port);
	trace_verbs_request(queue, request, sge ? sge : &request->sge, &outcome);
}

/* Takes `polling`, unless the queue is not followed or its QP has just been destroyed. */
static bool enter(struct queue *queue, const struct arrival *arrival)
{
	lock_take(&queue->polling);
	if (likely(queue->requests && queue->device == arrival->poll->device &&
		   (queue->qpn == arrival->completion->qp_num || !queue->qpn)))
		return true;
	lock_drop(&queue->polling);
	return false;
}

static uint64_t find(const struct queue *queue, uint64_t wr_id, bool only_signalled)
{
	uint64_t tail = load_acquire(&queue->tail);

	for (uint64_t i = load_relaxed(&queue->head); i < tail; i++) {
		const struct request *request = queue_at(queue, i);
		if (request->wr_id == wr_id && !request->done &&
		    (request->signalled || !only_signalled))
			return i;
	}
	return NOT_FOUND;
}

/* Sends complete in order, so those before `index` are done, though none of them said so. */
static void retire_earlier(const struct arrival *arrival, struct queue *sends, uint64_t index,
			   bool succeeded)
{
	for (uint64_t i = load_relaxed(&sends->head); i < index; i++) {
		const struct request *request = queue_at(sends, i);
		if (request->done || (request->signalled && arrival->qp->unordered))
			continue;
		if (unlikely(rdmatrace_wants_all()) && succeeded)
			record(arrival, sends, request, REASON_COMPLETED);
		queue_retire(sends, i);
	}
}

static bool slowness_is_news(const struct arrival *arrival, const struct request *request)
{
	const struct poll *poll = arrival->poll;

	if (likely(elapsed(request->posted, poll->time) < SLOW))
		return false;
	/* A program that polls late must not use up the ration of real stalls. */
	if (elapsed(request->posted, pending_until(poll, request)) >= SLOW / 2)
		return ration_allows(&arrival->qp->stalls, STALL_BURST, STALL_INTERVAL, poll->time);
	return ration_allows(&arrival->qp->late_polls, LATE_POLL_BURST, LATE_POLL_INTERVAL,
			     poll->time);
}

static uint64_t find_succeeded(struct queue *queue, uint64_t wr_id)
{
	if (likely(!queue->forgotten || !queue->qpn))
		return find(queue, wr_id, true);
	queue->forgotten--;
	return NOT_FOUND;
}

static bool takes_receive(const struct request *request)
{
	return request->opcode == IBV_WR_SEND || request->opcode == IBV_WR_SEND_WITH_IMM ||
	       request->opcode == IBV_WR_SEND_WITH_INV ||
	       request->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

/* An unsignalled send that meets an RNR NAK shows only in the signalled request behind it. */
static uint64_t what_held_up(const struct queue *sends, uint64_t index)
{
	for (uint64_t i = index + 1; i-- > load_relaxed(&sends->head);) {
		const struct request *request = queue_at(sends, i);
		if (!request->done && (i == index || !request->signalled) && takes_receive(request))
			return i;
	}
	return index;
}

static void record_wait(const struct poll *poll, const struct qp *qp, uint64_t cause,
			uint64_t index, enum reason reason)
{
	KEEP_ERRNO;
	const struct request *late = queue_at(&qp->sends, index);
	const struct request *request = queue_at(&qp->sends, cause);
	/* One from long before may have completed before the other was posted. */
	bool together = elapsed(request->posted, late->posted) < SLOW;

	trace_verbs_request(
		&qp->sends, request, &request->sge,
		&(struct outcome){ .reason = reason,
				   .qpn = qp->sends.qpn,
				   .pending_until = together ? pending_until(poll, late) : 0,
				   .rnr_naks = rnr_rise(qp->sends.device, qp->port) });
}

void completion_abandoned(const struct poll *poll, struct qp *qp)
{
	struct queue *sends = &qp->sends;

	/* No waiting: exit may have been called by a handler that interrupted the holder. */
	if (!lock_try(&sends->polling))
		return;
	uint64_t tail = sends->requests && !qp->sends_failed ? load_acquire(&sends->tail) : 0;
	for (uint64_t i = load_relaxed(&sends->head); i < tail; i++) {
		const struct request *request = queue_at(sends, i);
		if (request->done || !request->signalled)
			continue;
		if (elapsed(request->posted, poll->empty_at) >= SLOW)
			record_wait(poll, qp, what_held_up(sends, i), i, REASON_ABANDONED);
		break;
	}
	lock_drop(&sends->polling);
}

static void send_succeeded(const struct arrival *arrival, struct queue *sends)
{
	uint64_t index = find_succeeded(sends, arrival->completion->wr_id);

	if (index == NOT_FOUND)
		return;
	const struct request *request = queue_at(sends, index);
	bool written = false;
	if (slowness_is_news(arrival, request)) {
		uint64_t cause = what_held_up(sends, index);
		retire_earlier(arrival, sends, cause, true);
		record_wait(arrival->poll, arrival->qp, cause, index, REASON_SLOW);
		written = cause == index;
		if (!written)
			queue_retire(sends, cause);
	}
	retire_earlier(arrival, sends, index, true);
	if (unlikely(rdmatrace_wants_all()) && !written)
		record(arrival, sends, request, REASON_COMPLETED);
	queue_retire(sends, index);
}

static void retire_receive(const struct arrival *arrival, struct queue *receives, uint64_t index)
{
	uint64_t completed = load_relaxed(&receives->completed);

	if (index != NOT_FOUND)
		queue_retire(receives, index);
	if (completed + load_relaxed(&receives->discarded) >= load_acquire(&receives->tail))
		return;
	store_relaxed(&receives->last_completion, arrival->poll->time);
	store_release(&receives->completed, completed + 1);
}

/* A receive waits for long, so its pages may go after it is posted. */
static void check_landing(const struct arrival *arrival, const struct queue *receives,
			  const struct request *request)
{
	const struct outcome outcome = { .reason = REASON_UNMAPPED,
					 .qpn = arrival->completion->qp_num,
					 .pending_until = pending_until(arrival->poll, request) };
	const struct ibv_sge *sge = sge_on_lost_pages(receives, request);

	if (sge)
		trace_verbs_request(receives, request, sge, &outcome);
}

static void receive_succeeded(const struct arrival *arrival, struct queue *receives)
{
	uint64_t index = find_succeeded(receives, arrival->completion->wr_id);

	if (unlikely(load_relaxed(&stale_regions)) && index != NOT_FOUND &&
	    arrival->completion->opcode == IBV_WC_RECV)
		check_landing(arrival, receives, queue_at(receives, index));
	if (unlikely(rdmatrace_wants_all()) && index != NOT_FOUND)
		record(arrival, receives, queue_at(receives, index), REASON_COMPLETED);
	retire_receive(arrival, receives, index);
}

static bool is_local_fault(enum ibv_wc_status status)
{
	return status == IBV_WC_LOC_PROT_ERR || status == IBV_WC_LOC_LEN_ERR ||
	       status == IBV_WC_LOC_QP_OP_ERR || status == IBV_WC_LOC_ACCESS_ERR;
}

static bool is_remote_fault(enum ibv_wc_status status)
{
	return status == IBV_WC_REM_ACCESS_ERR || status == IBV_WC_REM_INV_REQ_ERR ||
	       status == IBV_WC_REM_OP_ERR;
}

static bool only_sends_fail_with(enum ibv_wc_status status)
{
	return status == IBV_WC_REM_ACCESS_ERR || status == IBV_WC_REM_OP_ERR ||
	       status == IBV_WC_RETRY_EXC_ERR || status == IBV_WC_RNR_RETRY_EXC_ERR ||
	       status == IBV_WC_BAD_RESP_ERR || status == IBV_WC_MW_BIND_ERR;
}

struct suspect {
	uint64_t index;
	bool wrong;    /* The key table finds a fault that fits the status. */
	bool in_doubt; /* Another request, which asked for something else, fits as well. */
};

static bool ask_the_same(const struct request *a, const struct request *b, bool remotely)
{
	if (a->opcode != b->opcode || a->total != b->total)
		return false;
	return remotely ? a->rkey == b->rkey && a->remote_addr == b->remote_addr
			: a->sge.lkey == b->sge.lkey && a->sge.addr == b->sge.addr;
}

/*
 * A send that fails completes even if it was not signalled, and many programs give them all one
 * wr_id. It may then be any up to the first that is signalled. Of those with a wrong key the last
 * is taken, since an earlier one may have succeeded before its key went bad.
 */
static struct suspect suspect_send(const struct arrival *arrival, const struct queue *sends)
{
	enum ibv_wc_status status = arrival->completion->status;
	bool local = is_local_fault(status), remote = is_remote_fault(status);
	uint64_t wr_id = arrival->completion->wr_id, tail = load_acquire(&sends->tail);
	struct suspect suspect = { .index = find(sends, wr_id, false) };

	if (status == IBV_WC_WR_FLUSH_ERR)
		return suspect;
	for (uint64_t i = suspect.index; i < tail; i++) {
		const struct request *request = queue_at(sends, i);
		if (request->wr_id == wr_id && !request->done) {
			if ((local && wrong_sge(sends, request)) ||
			    (remote && rkey_is_wrong(arrival->qp, request)))
				suspect = (struct suspect){ .index = i, .wrong = true };
			else if (!suspect.wrong && (local || remote))
				suspect.in_doubt |= !ask_the_same(
					request, queue_at(sends, suspect.index), remote);
		}
		if (request->signalled)
			break;
	}
	return suspect;
}

static struct suspect suspect_receive(const struct arrival *arrival, const struct queue *receives)
{
	struct suspect suspect = { .index = find(receives, arrival->completion->wr_id, false) };

	suspect.wrong = suspect.index != NOT_FOUND && is_local_fault(arrival->completion->status) &&
			wrong_sge(receives, queue_at(receives, suspect.index));
	return suspect;
}

/* Only the peer's regions can tell which of these it refused, so that is left to the report. */
static void record_remote_suspects(const struct arrival *arrival, const struct queue *sends,
				   uint64_t first)
{
	const struct request *last = NULL;
	uint64_t tail = load_acquire(&sends->tail), left = MOST_SUSPECTS;

	for (uint64_t i = first; i < tail && left; i++) {
		const struct request *request = queue_at(sends, i);
		if (request->wr_id == arrival->completion->wr_id && !request->done &&
		    request->rkey && !(last && ask_the_same(last, request, true))) {
			record(arrival, sends, request, REASON_SUSPECT);
			last = request;
			left--;
		}
		if (request->signalled)
			break;
	}
}

/* Soft-RoCE answers a wrong local key by flushing all sends, and the guilty need not come first. */
static void record_local_suspect(const struct arrival *arrival, const struct queue *sends)
{
	uint64_t tail = load_acquire(&sends->tail);

	for (uint64_t i = load_relaxed(&sends->head); i < tail; i++) {
		const struct request *request = queue_at(sends, i);
		if (!request->done && wrong_sge(sends, request)) {
			record(arrival, sends, request, REASON_SUSPECT);
			return;
		}
	}
}

/* A failed completion has no opcode, so both queues may be searched. Either may be NULL. */
static void request_failed(const struct arrival *arrival, struct queue *sends,
			   struct queue *receives)
{
	const struct ibv_wc *completion = arrival->completion;
	const struct suspect nobody = { .index = NOT_FOUND };
	struct suspect send = sends ? suspect_send(arrival, sends) : nobody;
	struct suspect receive = receives ? suspect_receive(arrival, receives) : nobody;
	bool flush = completion->status == IBV_WC_WR_FLUSH_ERR;
	bool is_send = sends && (receive.index == NOT_FOUND ||
				 (send.index != NOT_FOUND && (send.wrong || !receive.wrong)));
	struct suspect chosen = is_send ? send : receive;
	struct queue *queue = is_send ? sends : receives;

	if (!queue)
		return;
	if (send.index != NOT_FOUND && receive.index != NOT_FOUND && !chosen.wrong && !flush)
		chosen.in_doubt = true;
	if (sends && !atomic_exchange(&arrival->qp->sends_failed, true) && flush)
		record_local_suspect(arrival, sends);
	if (chosen.in_doubt && is_remote_fault(completion->status) && sends && !sends->forgotten)
		record_remote_suspects(arrival, sends, send.index);
	if (chosen.index != NOT_FOUND && is_send)
		retire_earlier(arrival, sends, chosen.index, !flush);

	const struct request unknown = { .wr_id = completion->wr_id,
					 .opcode = is_send ? IBV_WR_SEND : OPCODE_RECEIVE };
	bool known = chosen.index != NOT_FOUND && !chosen.in_doubt && !queue->forgotten;
	if (!flush || !atomic_exchange(&arrival->qp->flushed, true))
		record(arrival, queue, known ? queue_at(queue, chosen.index) : &unknown,
		       REASON_FAILED);
	if (!is_send)
		retire_receive(arrival, receives, chosen.index);
	else if (chosen.index != NOT_FOUND)
		queue_retire(sends, chosen.index);
}

void completion_take(const struct poll *poll, const struct ibv_wc *completion)
{
	struct qp *qp = qp_numbered(poll->device, completion->qp_num);

	if (!qp)
		return;
	const struct arrival arrival = { poll, completion, qp };
	struct srq *srq = load_relaxed(&qp->srq);
	struct queue *sends = &qp->sends, *receives = srq ? &srq->receives : &qp->receives;
	bool may_send = load_relaxed(&qp->send_cq) == poll->cq;
	bool may_receive = load_relaxed(&qp->recv_cq) == poll->cq;
	bool failed = completion->status != IBV_WC_SUCCESS;

	if (may_send && may_receive && !failed) {
		may_receive = completion->opcode == IBV_WC_RECV ||
			      completion->opcode == IBV_WC_RECV_RDMA_WITH_IMM;
		may_send = !may_receive;
	} else if (may_send && only_sends_fail_with(completion->status)) {
		may_receive = false;
	}
	may_send = may_send && enter(sends, &arrival);
	may_receive = may_receive && enter(receives, &arrival);
	if (unlikely(failed))
		request_failed(&arrival, may_send ? sends : NULL, may_receive ? receives : NULL);
	else if (may_send)
		send_succeeded(&arrival, sends);
	else if (may_receive)
		receive_succeeded(&arrival, receives);
	if (may_receive)
		lock_drop(&receives->polling);
	if (may_send)
		lock_drop(&sends->polling);
}
