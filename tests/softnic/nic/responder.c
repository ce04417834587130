#include "responder.h"

#include "event.h"
#include "system.h"
#include "wqe.h"

enum { GRH_SIZE = sizeof(struct ibv_grh), GRH_VERSION = 6 << 28, GRH_NEXT_IS_BTH = 0x1b };

/* Hardware drops the others in silence. */
static bool is_for(const struct qp *qp, const struct packet *request)
{
	if (!qp || (qp->state != IBV_QPS_RTR && qp->state != IBV_QPS_RTS))
		return false;
	if (request->service == DCI)
		return qp->service == DCT && request->key == qp->dc_key;
	if (request->service != qp->service)
		return false;
	if (qp->service == UD)
		return request->key == qp->attr.qkey;
	return request->from == qp->attr.dest_qp_num &&
	       (qp->service == UC || request->psn == qp->attr.rq_psn);
}

static bool is_last(const struct packet *request)
{
	return request->offset + request->size == request->length;
}

/*
 * An RC responder breaks along with its peer. A DC target serves many, and goes on. What a failed
 * receive has told the program, no event repeats.
 */
static void refuse(struct qp *qp, struct packet *reply, enum failure failure, bool with_event)
{
	reply->verdict = NAK;
	reply->failure = failure;
	if (qp->service != RC)
		return;
	if (with_event)
		event_raise(&qp->object,
			    failure == REMOTE_ACCESS ? EVENT_ACCESS_ERROR : EVENT_INVALID_REQUEST);
	qp_break(qp);
}

static bool take_receive(struct qp *qp, struct packet *reply)
{
	if (qp_take_receive(qp, &reply->receive))
		return true;
	reply->verdict = RNR_NAK;
	reply->rnr_timer = qp->attr.min_rnr_timer;
	return false;
}

static void complete(struct qp *qp, const struct packet *request, uint16_t index, bool in_cqe)
{
	uint8_t opcode = request->opcode == MLX5_OPCODE_SEND	   ? MLX5_CQE_RESP_SEND
			 : request->opcode == MLX5_OPCODE_SEND_IMM ? MLX5_CQE_RESP_SEND_IMM
								   : MLX5_CQE_RESP_WR_IMM;
	struct mlx5_cqe64 cqe = {
		.slid = htobe16(device_is_roce() ? 0 : PORT_LID),
		.flags_rqpn = htobe32(request->from | (request->global ? CQE_HAS_GRH : 0)),
		.srqn_uidx = htobe32(qp->user_index),
		.imm_inval_pkey = opcode == MLX5_CQE_RESP_SEND ? 0 : request->imm,
		.byte_cnt = htobe32(request->length + (qp->service == UD ? GRH_SIZE : 0)),
		.sop_drop_qpn = htobe32(qp->object.number),
		.wqe_counter = htobe16(index),
		.op_own = (uint8_t)(opcode << CQE_TYPE_SHIFT |
				    (request->solicited ? CQE_SOLICITED : 0)),
	};

	qp->receiving = false;
	cq_push(qp->recv_cq, cqe, in_cqe ? request->payload : NULL, request->length);
}

static enum failure put_grh(const struct segments *list, uint32_t pd, const struct packet *request)
{
	struct ibv_grh grh = {
		.version_tclass_flow = htobe32(GRH_VERSION),
		.paylen = htobe16((uint16_t)request->length),
		.next_hdr = GRH_NEXT_IS_BTH,
		.sgid = device_gid(),
		.dgid = device_gid(),
	};

	return segments_access(list, pd, 0, sizeof(grh), TO_MEMORY, &grh);
}

static enum failure scatter(struct qp *qp, const struct packet *request, uint16_t index,
			    bool in_cqe)
{
	uint32_t pd = qp->srq ? qp->srq->queue.pd : qp->pd, lead = qp->service == UD ? GRH_SIZE : 0;
	struct segments list;
	enum failure failure;

	wqe_read_receive(qp, index, &list);
	if (list.length < (uint64_t)lead + request->length)
		return BAD_LENGTH;
	if (in_cqe)
		return NO_FAILURE;
	if (lead && request->global && (failure = put_grh(&list, pd, request)))
		return failure;
	return segments_access(&list, pd, lead + request->offset, request->carried, TO_MEMORY,
			       (void *)request->payload);
}

static void serve_send(struct qp *qp, const struct packet *request, struct packet *reply)
{
	bool in_cqe = request->length && request->length <= qp->message_in_cqe;
	enum failure failure;

	if (!request->offset) {
		if (!take_receive(qp, reply))
			return;
		qp->open_receive = reply->receive;
		qp->receiving = qp->service != DCT;
	} else if (qp->service != DCT) {
		if (!qp->receiving)
			return;
		reply->receive = qp->open_receive;
	}
	failure = scatter(qp, request, reply->receive, in_cqe);
	if (failure) {
		qp_fail_receive(qp, reply->receive, failure);
		refuse(qp, reply, failure == BAD_LENGTH ? REMOTE_INVALID : REMOTE_OPERATION, false);
	} else if (is_last(request)) {
		complete(qp, request, reply->receive, in_cqe);
	}
}

/* Checks the whole request, and then copies this packet's part of it. */
static bool touch(struct qp *qp, const struct packet *request, struct packet *reply,
		  unsigned access, enum direction way, const void *data)
{
	struct extent whole = { request->rkey, request->raddr, request->length };
	struct extent part = { request->rkey, request->raddr + request->offset, request->size };

	if (!(qp->attr.qp_access_flags & access))
		refuse(qp, reply, REMOTE_INVALID, true);
	else if (mkey_access(whole, qp->pd, access, CHECK_ONLY, NULL))
		refuse(qp, reply, REMOTE_ACCESS, true);
	else
		return !mkey_access(part, qp->pd, access, way, (void *)data);
	return false;
}

static void serve_write(struct qp *qp, const struct packet *request, struct packet *reply)
{
	if (touch(qp, request, reply, IBV_ACCESS_REMOTE_WRITE, TO_MEMORY, request->payload) &&
	    request->opcode == MLX5_OPCODE_RDMA_WRITE_IMM && is_last(request) &&
	    take_receive(qp, reply))
		complete(qp, request, reply->receive, false);
}

static uint64_t atomic_result(uint8_t opcode, const struct atomic *with, uint64_t old)
{
	uint64_t stops = with->compare; /* No carry leaves these bits. */

	if (opcode == MLX5_OPCODE_ATOMIC_FA || opcode == MLX5_OPCODE_ATOMIC_MASKED_FA)
		return ((old & ~stops) + (with->swap_add & ~stops)) ^
		       ((old ^ with->swap_add) & stops);
	if ((old ^ with->compare) & with->compare_mask)
		return old;
	return (old & ~with->swap_mask) | (with->swap_add & with->swap_mask);
}

/* Memory is little-endian. So is an 8-byte answer, while a 4-byte one is big-endian. */
static void serve_atomic(struct qp *qp, const struct packet *request, struct packet *reply)
{
	uint64_t old = 0, new;

	if ((request->size != sizeof(uint32_t) && request->size != sizeof(uint64_t)) ||
	    request->raddr % request->size) {
		refuse(qp, reply, REMOTE_INVALID, true);
		return;
	}
	if (!touch(qp, request, reply, IBV_ACCESS_REMOTE_ATOMIC, FROM_MEMORY, &old))
		return;
	new = atomic_result(request->opcode, &request->atomic, old);
	if (new != old)
		touch(qp, request, reply, IBV_ACCESS_REMOTE_ATOMIC, TO_MEMORY, &new);
	if (request->size == sizeof(uint32_t))
		old = htobe32((uint32_t)old);
	memcpy(reply->payload, &old, request->size);
	reply->carried = request->size;
}

static bool mtus_clash(const struct qp *qp, const struct packet *request)
{
	return qp->service == RC && request->mtu != qp->attr.path_mtu &&
	       request->length > mtu_bytes(MIN(request->mtu, qp->attr.path_mtu));
}

void responder_serve(const struct packet *request, struct packet *reply)
{
	struct qp *qp = object_find(QP, request->to);

	memset(reply, 0, PACKET_HEADER);
	reply->to = request->from;
	reply->token = request->token;
	reply->size = request->size;
	reply->receive = request->receive;
	reply->verdict = is_for(qp, request) && request->size <= MAX_PAYLOAD ? ACK : DROPPED;
	if (reply->verdict == DROPPED) {
		trace("a packet from QP %#x to %#x is dropped", request->from, request->to);
		return;
	}
	if (mtus_clash(qp, request)) {
		refuse(qp, reply, REMOTE_INVALID, true);
		return;
	}
	switch (request->opcode) {
	case MLX5_OPCODE_SEND:
	case MLX5_OPCODE_SEND_IMM:
		serve_send(qp, request, reply);
		break;
	case MLX5_OPCODE_RDMA_WRITE:
	case MLX5_OPCODE_RDMA_WRITE_IMM:
		serve_write(qp, request, reply);
		break;
	case MLX5_OPCODE_RDMA_READ:
		if (touch(qp, request, reply, IBV_ACCESS_REMOTE_READ, FROM_MEMORY, reply->payload))
			reply->carried = request->size;
		break;
	default:
		serve_atomic(qp, request, reply);
	}
	if (reply->verdict == ACK && is_last(request))
		qp->attr.rq_psn = psn_after(request->psn, request->length, request->mtu);
}
