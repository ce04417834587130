#include "batches.h"

#include "dice.h"
#include "log.h"

uint64_t builders_for(enum ibv_qp_type type)
{
	uint64_t builders = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM;

	if (type != IBV_QPT_UD)
		builders |= IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
	if (type == IBV_QPT_RC)
		builders |= IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP |
			    IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD | IBV_QP_EX_WITH_BIND_MW |
			    IBV_QP_EX_WITH_LOCAL_INV | IBV_QP_EX_WITH_SEND_WITH_INV;
	return builders;
}

/* Returns whether the request takes data. */
static bool begin_request(struct ibv_qp_ex *qp, const struct ibv_send_wr *request)
{
	__auto_type rdma = &request->wr.rdma;
	__auto_type atomic = &request->wr.atomic;

	qp->wr_id = request->wr_id;
	qp->wr_flags = request->send_flags;
	switch (request->opcode) {
	case IBV_WR_SEND_WITH_IMM:
		DO(ibv_wr_send_imm, qp, request->imm_data);
		return true;
	case IBV_WR_SEND_WITH_INV:
		DO(ibv_wr_send_inv, qp, request->invalidate_rkey);
		return true;
	case IBV_WR_RDMA_WRITE:
		DO(ibv_wr_rdma_write, qp, rdma->rkey, rdma->remote_addr);
		return true;
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		DO(ibv_wr_rdma_write_imm, qp, rdma->rkey, rdma->remote_addr, request->imm_data);
		return true;
	case IBV_WR_RDMA_READ:
		DO(ibv_wr_rdma_read, qp, rdma->rkey, rdma->remote_addr);
		return true;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
		DO(ibv_wr_atomic_cmp_swp, qp, atomic->rkey, atomic->remote_addr,
		   atomic->compare_add, atomic->swap);
		return true;
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		DO(ibv_wr_atomic_fetch_add, qp, atomic->rkey, atomic->remote_addr,
		   atomic->compare_add);
		return true;
	case IBV_WR_ATOMIC_WRITE:
		DO(ibv_wr_atomic_write, qp, rdma->rkey, rdma->remote_addr, &request->wr_id);
		return false;
	case IBV_WR_BIND_MW:
		DO(ibv_wr_bind_mw, qp, request->bind_mw.mw, request->bind_mw.rkey,
		   &request->bind_mw.bind_info);
		return false;
	case IBV_WR_LOCAL_INV:
		DO(ibv_wr_local_inv, qp, request->invalidate_rkey);
		return false;
	default:
		DO(ibv_wr_send, qp);
		return true;
	}
}

static void set_data(struct ibv_qp_ex *qp, const struct ibv_send_wr *request)
{
	const struct ibv_sge *list = request->sg_list;
	size_t count = (size_t)request->num_sge;

	if (request->send_flags & IBV_SEND_INLINE) {
		struct ibv_data_buf piece = { (void *)(uintptr_t)list->addr, list->length };
		struct ibv_data_buf pieces[] = { piece, piece };

		if (count == 1 && one_in(2))
			DO(ibv_wr_set_inline_data, qp, piece.addr, piece.length);
		else /* A piece that is too long ends the provider's walk. */
			DO(ibv_wr_set_inline_data_list, qp, piece.length == PAGE ? SIZE_MAX : count,
			   pieces);
	} else if (count == 1) {
		DO(ibv_wr_set_sge, qp, list->lkey, list->addr, list->length);
	} else {
		DO(ibv_wr_set_sge_list, qp, count, list);
	}
}

void start_batch(struct ibv_qp *qp, const struct sends *sends)
{
	struct ibv_qp_ex *extended = ibv_qp_to_qp_ex(qp);

	DO(ibv_wr_start, extended);
	for (unsigned i = 0; i < sends->count; i++) {
		const struct ibv_send_wr *request = &sends->requests[i];

		if (!begin_request(extended, request))
			continue;
		if (qp->qp_type == IBV_QPT_UD)
			DO(ibv_wr_set_ud_addr, extended, request->wr.ud.ah,
			   request->wr.ud.remote_qpn, request->wr.ud.remote_qkey);
		set_data(extended, request);
	}
}

int post_as_batch(struct ibv_qp *qp, const struct sends *sends)
{
	struct ibv_qp_ex *extended = ibv_qp_to_qp_ex(qp);

	if (one_in(6)) {
		start_batch(qp, sends);
		DO(ibv_wr_abort, extended);
	}
	start_batch(qp, sends);
	return CALL(ibv_wr_complete, extended);
}
