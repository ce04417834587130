/* Makes a queue out of umems and firmware commands alone. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "prm.h"
#include "programs/support.h"
#include "queue.h"

/* The two doorbell records share a page, and neither is at its start. */
enum { CQ_RECORD = 64, QP_RECORD = 128, LOG_MAX_MESSAGE = 30, FIRST_UDP_PORT = 0xc000 };
enum { RECEIVE_BYTES = sizeof(struct mlx5_wqe_data_seg) << LOG_RECEIVES };

struct handles {
	struct mlx5dv_devx_uar *uar;
	struct mlx5dv_devx_umem *records, *cq_ring, *qp_rings;
	struct mlx5dv_devx_obj *cq, *qp;
};

static void *new_umem(const struct queue *queue, size_t size, struct mlx5dv_devx_umem **umem)
{
	void *pages = new_pages(size);

	MUST(*umem = mlx5dv_devx_umem_reg(queue->port->context, pages, size,
					  IBV_ACCESS_LOCAL_WRITE));
	return pages;
}

static uint32_t create_object(const struct queue *queue, enum opcode opcode,
			      uint8_t in[COMMAND_SIZE], struct mlx5dv_devx_obj **object)
{
	uint8_t out[ANSWER_SIZE] = { 0 };

	prm_set(in, IN_OPCODE, opcode);
	MUST(*object = mlx5dv_devx_obj_create(queue->port->context, in, COMMAND_SIZE, out,
					      sizeof(out)));
	return prm_get(out, OUT_NUMBER);
}

static void create_cq(struct queue *queue, struct handles *handles, unsigned cqe_size)
{
	uint8_t in[COMMAND_SIZE] = { 0 }, *cqc = in + CQC_PART, *ring;
	uint32_t event_queue;

	queue->cq.cqe_cnt = 1 << LOG_CQES;
	queue->cq.cqe_size = cqe_size;
	queue->cq.buf = ring = new_umem(queue, cqe_size << LOG_CQES, &handles->cq_ring);
	for (unsigned i = 1; i <= queue->cq.cqe_cnt; i++)
		ring[i * cqe_size - 1] = MLX5_CQE_INVALID << 4 | MLX5_CQE_OWNER_MASK;
	MUST(!mlx5dv_devx_query_eqn(queue->port->context, 0, &event_queue));
	prm_set(in, CQ_UMEM, handles->cq_ring->umem_id);
	prm_set(cqc, CQC_ENTRY_SIZE, cqe_size > sizeof(struct mlx5_cqe64));
	prm_set(cqc, CQC_LOG_SIZE, LOG_CQES);
	prm_set(cqc, CQC_UAR, handles->uar->page_id);
	prm_set(cqc, CQC_EVENT_QUEUE, event_queue);
	prm_set(cqc, CQC_DOORBELL_UMEM, handles->records->umem_id);
	prm_set(cqc, CQC_DOORBELL, CQ_RECORD);
	queue->cq.cqn = create_object(queue, CREATE_CQ, in, &handles->cq);
}

static void create_qp(struct queue *queue, struct handles *handles)
{
	uint8_t in[COMMAND_SIZE] = { 0 }, *qpc = in + QPC_PART;
	char *rings = new_umem(queue, RECEIVE_BYTES + (MLX5_SEND_WQE_BB << LOG_SEND_BLOCKS),
			       &handles->qp_rings);

	queue->qp.rq.buf = rings;
	queue->qp.rq.wqe_cnt = 1 << LOG_RECEIVES;
	queue->qp.rq.stride = sizeof(struct mlx5_wqe_data_seg);
	queue->qp.sq.buf = rings + RECEIVE_BYTES;
	queue->qp.sq.wqe_cnt = 1 << LOG_SEND_BLOCKS;
	queue->qp.sq.stride = MLX5_SEND_WQE_BB;
	queue->qp.bf.reg = handles->uar->reg_addr;
	prm_set(in, QP_UMEM, handles->qp_rings->umem_id);
	prm_set(qpc, QPC_SERVICE, SERVICE_RC);
	prm_set(qpc, QPC_PATH_STATE, PATH_MIGRATED);
	prm_set(qpc, QPC_PD, queue->port->pd_number);
	prm_set(qpc, QPC_UAR, handles->uar->page_id);
	prm_set(qpc, QPC_TIMESTAMPS, TIMESTAMPS_DEFAULT);
	prm_set(qpc, QPC_LOG_RQ_SIZE, LOG_RECEIVES);
	prm_set(qpc, QPC_LOG_SQ_SIZE, LOG_SEND_BLOCKS);
	prm_set(qpc, QPC_SEND_CQ, queue->cq.cqn);
	prm_set(qpc, QPC_RECEIVE_CQ, queue->cq.cqn);
	prm_set(qpc, QPC_DOORBELL_UMEM, handles->records->umem_id);
	prm_set(qpc, QPC_DOORBELL, QP_RECORD);
	queue->qpn = create_object(queue, CREATE_QP, in, &handles->qp);
}

static void create(struct queue *queue, unsigned cqe_size)
{
	struct handles *handles = queue->handles = calloc(1, sizeof(*handles));
	struct ibv_context *context = queue->port->context;
	char *records;

	MUST(handles);
	handles->uar = mlx5dv_devx_alloc_uar(context, MLX5DV_UAR_ALLOC_TYPE_BF);
	if (!handles->uar)
		MUST(handles->uar = mlx5dv_devx_alloc_uar(context, MLX5DV_UAR_ALLOC_TYPE_NC));
	records = new_umem(queue, (size_t)getpagesize(), &handles->records);
	queue->cq.dbrec = (__be32 *)(records + CQ_RECORD);
	queue->qp.dbrec = (__be32 *)(records + QP_RECORD);
	create_cq(queue, handles, cqe_size);
	create_qp(queue, handles);
}

/* Only the kernel can find the peer's MAC address, and it puts that into an address handle. */
static void set_ethernet_path(const struct port *port, uint8_t *qpc)
{
	struct ibv_ah_attr address = port->address;
	struct mlx5dv_ah inside = { 0 };
	struct ibv_ah *handle;

	MUST(handle = ibv_create_ah(port->pd, &address));
	MUST(!mlx5dv_init_obj(&(struct mlx5dv_obj){ .ah = { handle, &inside } }, MLX5DV_OBJ_AH));
	memcpy(qpc + QPC_REMOTE_MAC_PART, inside.av->rmac, sizeof(inside.av->rmac));
	/* Version 2 has its UDP port in the place of the LID. */
	if (be16toh(inside.av->rlid) >= FIRST_UDP_PORT)
		prm_set(qpc, QPC_UDP_PORT, be16toh(inside.av->rlid));
	MUST(!ibv_destroy_ah(handle));
}

static void set_path(const struct port *port, uint8_t *qpc)
{
	const struct ibv_global_route *route = &port->address.grh;

	prm_set(qpc, QPC_PORT, port->number);
	prm_set(qpc, QPC_GID_INDEX, route->sgid_index);
	prm_set(qpc, QPC_HOP_LIMIT, route->hop_limit);
	memcpy(qpc + QPC_REMOTE_GID_PART, &route->dgid, sizeof(route->dgid));
	if (port->roce) {
		set_ethernet_path(port, qpc);
	} else {
		prm_set(qpc, QPC_GLOBAL, port->address.is_global);
		prm_set(qpc, QPC_REMOTE_LID, port->address.dlid);
	}
}

static bool move(struct queue *queue, enum ibv_qp_state state, uint32_t peer)
{
	uint8_t in[COMMAND_SIZE] = { 0 }, out[ANSWER_SIZE] = { 0 }, *qpc = in + QPC_PART;
	const struct handles *handles = queue->handles;
	int error;

	prm_set(in, IN_NUMBER, queue->qpn);
	if (state == IBV_QPS_RESET) {
		prm_set(in, IN_OPCODE, TO_RST_QP);
	} else if (state == IBV_QPS_INIT) {
		prm_set(in, IN_OPCODE, RST2INIT_QP);
		prm_set(qpc, QPC_PATH_STATE, PATH_MIGRATED);
		prm_set(qpc, QPC_PORT, queue->port->number);
	} else if (state == IBV_QPS_RTR) {
		prm_set(in, IN_OPCODE, INIT2RTR_QP);
		prm_set(in, QP_OPTIONS, OPTION_READ | OPTION_WRITE | OPTION_ATOMIC);
		prm_set(qpc, QPC_MTU, PATH_MTU);
		prm_set(qpc, QPC_LOG_MAX_MESSAGE, LOG_MAX_MESSAGE);
		prm_set(qpc, QPC_REMOTE_QPN, peer);
		prm_set(qpc, QPC_ATOMIC_MODE, ATOMICS_STANDARD);
		prm_set(qpc, QPC_READ, true);
		prm_set(qpc, QPC_WRITE, true);
		prm_set(qpc, QPC_ATOMIC, true);
		prm_set(qpc, QPC_MIN_RNR_NAK, RNR_TIMER);
		set_path(queue->port, qpc);
	} else {
		prm_set(in, IN_OPCODE, RTR2RTS_QP);
		prm_set(qpc, QPC_ACK_TIMEOUT, ACK_TIMEOUT);
		prm_set(qpc, QPC_RETRY_COUNT, RETRIES);
		prm_set(qpc, QPC_RNR_RETRY, RNR_RETRIES);
	}
	error = mlx5dv_devx_obj_modify(handles->qp, in, sizeof(in), out, sizeof(out));
	if (error)
		printf("truth refusal qpn=%#x opcode=%#x errno=%d status=%#x syndrome=%#x\n",
		       queue->qpn, prm_get(in, IN_OPCODE), error, prm_get(out, OUT_STATUS),
		       prm_get(out, OUT_SYNDROME));
	return !error;
}

static void destroy(struct queue *queue)
{
	struct handles *handles = queue->handles;

	MUST(!mlx5dv_devx_obj_destroy(handles->qp));
	MUST(!mlx5dv_devx_obj_destroy(handles->cq));
	MUST(!mlx5dv_devx_umem_dereg(handles->qp_rings));
	MUST(!mlx5dv_devx_umem_dereg(handles->cq_ring));
	MUST(!mlx5dv_devx_umem_dereg(handles->records));
	mlx5dv_devx_free_uar(handles->uar);
	free(handles);
}

const struct queue_maker devx_maker = { create, move, destroy };
