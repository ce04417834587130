/* Makes a queue through the verbs, and asks mlx5dv_init_obj where its rings are. */
#include <stdio.h>

#include "programs/support.h"
#include "queue.h"

/* With room for these, libmlx5 gives each request two blocks or more. */
enum { MOST_PIECES = 4, REQUESTS = (1 << LOG_SEND_BLOCKS) / 2 };

static struct ibv_cq *create_cq(struct ibv_context *context, unsigned cqe_size)
{
	struct ibv_cq_init_attr_ex wanted = { .cqe = (1 << LOG_CQES) - 1 };
	struct mlx5dv_cq_init_attr sized = { .comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE,
					     .cqe_size = (uint16_t)cqe_size };

	if (cqe_size == sizeof(struct mlx5_cqe64))
		return ibv_create_cq(context, (int)wanted.cqe, NULL, NULL, 0);
	return ibv_cq_ex_to_cq(mlx5dv_create_cq(context, &wanted, &sized));
}

static void create(struct queue *queue, unsigned cqe_size)
{
	struct ibv_cq *cq = create_cq(queue->port->context, cqe_size);
	struct ibv_qp_init_attr wanted = {
		.qp_type = IBV_QPT_RC,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { .max_send_wr = REQUESTS,
			 .max_recv_wr = 1 << LOG_RECEIVES,
			 .max_send_sge = MOST_PIECES,
			 .max_recv_sge = 1 },
	};
	struct ibv_qp *qp;

	MUST(cq);
	MUST(qp = ibv_create_qp(queue->port->pd, &wanted));
	MUST(!mlx5dv_init_obj(
		&(struct mlx5dv_obj){ .qp = { qp, &queue->qp }, .cq = { cq, &queue->cq } },
		MLX5DV_OBJ_QP | MLX5DV_OBJ_CQ));
	queue->qpn = qp->qp_num;
	queue->handles = qp;
}

static bool move(struct queue *queue, enum ibv_qp_state state, uint32_t peer)
{
	static const int masks[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		[IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC,
	};
	struct ibv_qp_attr attr = {
		.qp_state = state,
		.port_num = queue->port->number,
		.qp_access_flags =
			IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC,
		.ah_attr = queue->port->address,
		.path_mtu = (enum ibv_mtu)PATH_MTU,
		.dest_qp_num = peer,
		.max_dest_rd_atomic = 1,
		.max_rd_atomic = 1,
		.min_rnr_timer = RNR_TIMER,
		.timeout = ACK_TIMEOUT,
		.retry_cnt = RETRIES,
		.rnr_retry = RNR_RETRIES,
	};
	int error = ibv_modify_qp(queue->handles, &attr, IBV_QP_STATE | masks[state]);

	if (error)
		printf("truth refusal qpn=%#x errno=%d\n", queue->qpn, error);
	return !error;
}

static void destroy(struct queue *queue)
{
	struct ibv_qp *qp = queue->handles;
	struct ibv_cq *cq = qp->send_cq;

	MUST(!ibv_destroy_qp(qp));
	MUST(!ibv_destroy_cq(cq));
}

const struct queue_maker verbs_maker = { create, move, destroy };
