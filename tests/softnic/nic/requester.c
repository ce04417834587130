#include "requester.h"

#include "link.h"
#include "system.h"
#include "wqe.h"

enum { BURST = 64, RNR_FOR_EVER = 7, TIMER_CODES = 32, ACK_UNIT_NS = 4096, RNR_UNIT_NS = 10000 };
#define QKEY_OF_QP 0x80000000u

static bool is_reliable(const struct qp *qp)
{
	return qp->service == RC || qp->service == DCI;
}

static bool fetches(const struct wqe *wqe)
{
	return wqe->opcode == MLX5_OPCODE_RDMA_READ || wqe->atomic_size;
}

static uint32_t message_length(const struct wqe *wqe)
{
	return wqe->atomic_size ? wqe->atomic_size : (uint32_t)wqe->data.length;
}

static void fail(struct qp *qp, enum failure failure)
{
	qp_fail_send(qp, failure);
	qp_break(qp);
}

/* Hardware would now wait in vain for an ACK. A timeout of 0 is endless. */
static void unanswered(struct qp *qp)
{
	struct progress *progress = &qp->progress;

	progress->awaited = 0;
	progress->timeouts++;
	progress->resume_at = qp->attr.timeout
				      ? progress->sent_at + ((uint64_t)ACK_UNIT_NS
							     << qp->attr.timeout % TIMER_CODES)
				      : UINT64_MAX;
}

/* The codes from 1 to 31, and then 0, stand for 0.01, 0.02, 0.03, 0.04, 0.06 ... 655.36 ms. */
static uint64_t rnr_delay_ns(unsigned code)
{
	code = code % TIMER_CODES ? code % TIMER_CODES : TIMER_CODES;
	if (code == 1)
		return RNR_UNIT_NS;
	return (uint64_t)(RNR_UNIT_NS + code % 2 * RNR_UNIT_NS / 2) << code / 2;
}

static void part_done(struct qp *qp, const struct wqe *wqe, uint32_t size, const void *answer)
{
	uint32_t length = message_length(wqe);

	qp->progress.offset += size;
	qp->progress.timeouts = 0;
	if (qp->progress.offset < length)
		return;
	qp->attr.sq_psn = psn_after(qp->attr.sq_psn, length, qp->attr.path_mtu);
	qp_complete_send(qp, fetches(wqe) ? length : 0, answer);
}

/* What keeps a request from leaving the NIC. */
static enum failure local_error(const struct qp *qp, const struct wqe *wqe)
{
	bool sends = wqe->opcode == MLX5_OPCODE_SEND || wqe->opcode == MLX5_OPCODE_SEND_IMM;

	if ((qp->service == UD && !sends) || (qp->service == UC && fetches(wqe)))
		return BAD_WQE;
	if (wqe->data.length >
		    (qp->service == UD ? mtu_bytes(IBV_MTU_4096) : 1u << LOG_MAX_MESSAGE) ||
	    wqe->data.length < wqe->atomic_size)
		return BAD_LENGTH;
	if (fetches(wqe))
		return NO_FAILURE;
	return segments_access(&wqe->data, qp->pd, 0, wqe->data.length, CHECK_ONLY, NULL);
}

/* Fills in where the packet goes, and is false if no port has that address. */
static bool address(const struct qp *qp, const struct wqe *wqe, struct packet *packet)
{
	uint32_t qkey = be32toh(wqe->av.key.qkey.qkey);

	if (qp->service == RC || qp->service == UC) {
		packet->to = qp->attr.dest_qp_num;
		return device_answers_to(qp->attr.dest.dlid, qp->attr.dest.dgid);
	}
	packet->to = be32toh(wqe->av.dqp_dct) & MASK24;
	packet->global = device_is_roce() || (be32toh(wqe->av.grh_gid_fl) & AV_HAS_GRH);
	if (qp->service == DCI)
		packet->key = be64toh(wqe->av.key.dc_key);
	else
		packet->key = qkey & QKEY_OF_QP ? qp->attr.qkey : qkey;
	return device_answers_to(be16toh(wqe->av.rlid), wqe->av.rgid);
}

static void send_part(struct qp *qp, const struct wqe *wqe)
{
	static struct packet packet;
	static uint32_t tokens;
	struct progress *progress = &qp->progress;
	bool sent;

	memset(&packet, 0, PACKET_HEADER);
	packet.service = (uint8_t)qp->service;
	packet.opcode = wqe->opcode;
	packet.mtu = qp->attr.path_mtu;
	packet.solicited = wqe->flags & MLX5_WQE_CTRL_SOLICITED;
	packet.receive = progress->receive;
	packet.from = qp->object.number;
	packet.psn = qp->attr.sq_psn;
	packet.imm = wqe->imm;
	packet.rkey = wqe->rkey;
	packet.raddr = wqe->raddr;
	packet.atomic = wqe->atomic;
	packet.length = message_length(wqe);
	packet.offset = progress->offset;
	packet.size = MIN(packet.length - packet.offset, MAX_PAYLOAD);
	packet.carried = fetches(wqe) ? 0 : packet.size;
	packet.token = is_reliable(qp) ? ++tokens % INT32_MAX + 1 : 0;
	segments_access(&wqe->data, qp->pd, packet.offset, packet.carried, FROM_MEMORY,
			packet.payload);

	sent = address(qp, wqe, &packet) && link_send(&packet);
	progress->sent_at = now_ns();
	progress->slot = packet.to >> INDEX_BITS;
	progress->awaited = packet.token;
	if (!is_reliable(qp))
		part_done(qp, wqe, packet.size, NULL);
	else if (!sent)
		unanswered(qp);
}

static void step(struct qp *qp)
{
	struct wqe wqe;
	enum failure failure;

	if (qp->progress.timeouts > qp->attr.retry_cnt)
		fail(qp, NO_ANSWER);
	else if (!wqe_read_send(qp, &wqe))
		fail(qp, BAD_WQE);
	else if (wqe.opcode == MLX5_OPCODE_NOP)
		qp_complete_send(qp, 0, NULL);
	else if ((failure = local_error(qp, &wqe)))
		fail(qp, failure);
	else
		send_part(qp, &wqe);
}

bool requester_run(struct qp *qp)
{
	unsigned steps = 0;

	if (qp->state == IBV_QPS_ERR)
		qp_flush(qp);
	for (; steps < BURST && qp->state == IBV_QPS_RTS && qp_has_send(qp); steps++) {
		if (qp->progress.awaited ||
		    (qp->progress.resume_at && now_ns() < qp->progress.resume_at))
			break;
		step(qp);
	}
	return steps;
}

static bool answer_fits_cqe(const struct qp *qp, const struct wqe *wqe)
{
	return fetches(wqe) && (wqe->flags & MLX5_WQE_CTRL_CQ_UPDATE) && message_length(wqe) &&
	       message_length(wqe) <= qp->answer_in_cqe;
}

static void acknowledged(struct qp *qp, const struct packet *reply)
{
	enum failure failure;
	struct wqe wqe;

	qp->progress.receive = reply->receive;
	if (!wqe_read_send(qp, &wqe))
		fail(qp, BAD_WQE);
	else if (answer_fits_cqe(qp, &wqe))
		part_done(qp, &wqe, reply->size, reply->payload);
	else if ((failure = segments_access(&wqe.data, qp->pd, qp->progress.offset, reply->carried,
					    TO_MEMORY, (void *)reply->payload)))
		fail(qp, failure);
	else
		part_done(qp, &wqe, reply->size, NULL);
}

void requester_hear(const struct packet *reply)
{
	struct qp *qp = object_find(QP, reply->to);

	if (!qp || qp->state != IBV_QPS_RTS || qp->progress.awaited != reply->token)
		return;
	qp->progress.awaited = 0;
	if (reply->verdict == ACK)
		acknowledged(qp, reply);
	else if (reply->verdict == NAK)
		fail(qp, reply->failure);
	else if (reply->verdict == DROPPED)
		unanswered(qp);
	else if (qp->attr.rnr_retry != RNR_FOR_EVER &&
		 qp->progress.rnr_naks++ >= qp->attr.rnr_retry)
		fail(qp, NO_RECEIVE);
	else
		qp->progress.resume_at = now_ns() + rnr_delay_ns(reply->rnr_timer);
}

void requester_lose(unsigned slot)
{
	for (struct qp *qp = object_first(QP); qp; qp = object_next(qp))
		if (qp->progress.awaited && qp->progress.slot == slot)
			unanswered(qp);
}
