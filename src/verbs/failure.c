/* Finds the request that a failed completion is about, which its wr_id alone may not tell. */
#include "verbs/arrival.h"
#include "verbs/suspects.h"

enum { MOST_SUSPECTS = 256, RNR_BURST = 100 };
#define RNR_INTERVAL (250 * NS_PER_MS)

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

bool only_sends_fail_with(enum ibv_wc_status status)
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

/* A NIC checks no key of an empty request, such as the one that NCCL sends after each Write. */
static bool can_fail_with(const struct request *request, enum ibv_wc_status status)
{
	if (status == IBV_WC_LOC_PROT_ERR)
		return request->total && request->sges;
	return status != IBV_WC_REM_ACCESS_ERR || request->total;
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
	struct suspect suspect = { .index = find_request(sends, wr_id, false) };

	if (status == IBV_WC_WR_FLUSH_ERR)
		return suspect;
	for (uint64_t i = suspect.index; i < tail; i++) {
		const struct request *request = queue_at(sends, i);
		const struct request *best = queue_at(sends, suspect.index);

		if (request->wr_id == wr_id && request->is_live && can_fail_with(request, status)) {
			if ((local && wrong_sge(sends, request)) ||
			    (remote && rkey_is_wrong(arrival->qp, request)))
				suspect = (struct suspect){ .index = i, .wrong = true };
			else if (!can_fail_with(best, status))
				suspect.index = i;
			else if (!suspect.wrong && (local || remote))
				suspect.in_doubt |= !ask_the_same(request, best, remote);
		}
		if (request->signalled)
			break;
	}
	return suspect;
}

static struct suspect suspect_receive(const struct arrival *arrival, const struct queue *receives)
{
	struct suspect suspect = { .index = find_request(receives, arrival->completion->wr_id,
							 false) };

	suspect.wrong = suspect.index != NOT_FOUND && is_local_fault(arrival->completion->status) &&
			wrong_sge(receives, queue_at(receives, suspect.index));
	return suspect;
}

/* The report has the peer's regions, and knows what kind of memory each key is for. */
static void record_suspects(const struct arrival *arrival, const struct queue *sends,
			    uint64_t first)
{
	enum ibv_wc_status status = arrival->completion->status;
	bool remote = is_remote_fault(status);
	const struct request *last = NULL;
	uint64_t tail = load_acquire(&sends->tail), left = MOST_SUSPECTS;

	if (!remote && status != IBV_WC_LOC_PROT_ERR)
		return;
	for (uint64_t i = first; i < tail && left; i++) {
		const struct request *request = queue_at(sends, i);
		if (request->wr_id == arrival->completion->wr_id && request->is_live &&
		    (request->rkey || !remote) && can_fail_with(request, status) &&
		    !(last && ask_the_same(last, request, remote))) {
			arrival_record(arrival, sends, request, REQUEST_SUSPECT);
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
		if (request->is_live && wrong_sge(sends, request)) {
			arrival_record(arrival, sends, request, REQUEST_SUSPECT);
			return;
		}
	}
}

/* Of a QP's flushes, only the first. On EFA an RNR failure is flow control, and has no end. */
static bool is_news(const struct arrival *arrival)
{
	struct qp *qp = arrival->qp;

	if (arrival->completion->status == IBV_WC_RNR_RETRY_EXC_ERR && qp->unordered)
		return ration_allows(&qp->rnr_refusals, RNR_BURST, RNR_INTERVAL,
				     arrival->poll->time);
	return arrival->completion->status != IBV_WC_WR_FLUSH_ERR ||
	       !atomic_exchange(&qp->flushed, true);
}

void unknown_request_failed(const struct arrival *arrival)
{
	const struct request unknown = { .wr_id = arrival->completion->wr_id,
					 .opcode = IBV_WR_SEND };

	if (is_news(arrival))
		arrival_record(arrival, &arrival->qp->sends, &unknown, REQUEST_FAILED);
}

void request_failed(const struct arrival *arrival, struct queue *sends, struct queue *receives)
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
	/* A receive may be the one as well, and no list of sends would say so. */
	if (chosen.in_doubt && sends && !sends->forgotten &&
	    (receive.index == NOT_FOUND || is_remote_fault(completion->status)))
		record_suspects(arrival, sends, send.index);
	if (chosen.index != NOT_FOUND && is_send)
		retire_earlier(arrival, sends, chosen.index, !flush);

	const struct request unknown = { .wr_id = completion->wr_id,
					 .opcode = is_send ? IBV_WR_SEND : OPCODE_RECEIVE };
	bool known = chosen.index != NOT_FOUND && !chosen.in_doubt && !queue->forgotten;
	if (is_news(arrival))
		arrival_record(arrival, queue, known ? queue_at(queue, chosen.index) : &unknown,
			       REQUEST_FAILED);
	if (!is_send)
		retire_receive(receives, chosen.index, arrival->completion->qp_num,
			       arrival->poll->time);
	else if (chosen.index != NOT_FOUND)
		queue_retire(sends, chosen.index);
}
