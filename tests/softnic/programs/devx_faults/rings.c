#include "rings.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "programs/support.h"

enum { UNIT = 16, LONGEST_WQE = 4 * MLX5_SEND_WQE_BB, NAP_US = 50 };
enum { CONSUMER_MASK = 0xffffff };

struct wqe {
	_Alignas(MLX5_SEND_WQE_BB) uint8_t bytes[LONGEST_WQE];
	size_t size;
};

static void *grow(struct wqe *wqe, size_t size)
{
	void *segment = wqe->bytes + wqe->size;

	wqe->size += howmany(size, UNIT) * UNIT;
	MUST(wqe->size <= sizeof(wqe->bytes));
	return segment;
}

static void add_data(struct wqe *wqe, const struct request *request)
{
	const struct ibv_sge *data = &request->local;

	if (request->inlined) {
		struct mlx5_wqe_inl_data_seg *header = grow(wqe, sizeof(*header) + data->length);

		header->byte_count = htobe32(data->length | MLX5_INLINE_SEG);
		memcpy(header + 1, (void *)(uintptr_t)data->addr, data->length);
		return;
	}
	for (unsigned i = 0; i < request->pieces; i++) {
		uint32_t length = data->length / request->pieces;

		mlx5dv_set_data_seg(grow(wqe, sizeof(struct mlx5_wqe_data_seg)), length, data->lkey,
				    data->addr + i * length);
	}
}

static void build(struct wqe *wqe, const struct queue *queue, const struct request *request)
{
	struct mlx5_wqe_ctrl_seg *control = grow(wqe, sizeof(*control));

	if (request->opcode != MLX5_OPCODE_NOP && request->opcode != MLX5_OPCODE_SEND) {
		struct mlx5_wqe_raddr_seg *remote = grow(wqe, sizeof(*remote));

		remote->raddr = htobe64(request->remote);
		remote->rkey = htobe32(request->rkey);
	}
	if (request->opcode == MLX5_OPCODE_ATOMIC_FA) {
		struct mlx5_wqe_atomic_seg *operands = grow(wqe, sizeof(*operands));

		operands->swap_add = htobe64(1);
	}
	add_data(wqe, request);
	mlx5dv_set_ctrl_seg(control, (uint16_t)queue->blocks_posted, request->opcode, 0, queue->qpn,
			    request->signalled ? MLX5_WQE_CTRL_CQ_UPDATE : 0,
			    (uint8_t)(wqe->size / UNIT), 0, 0);
}

/* The fences are full ones, since a NIC is no other processor. */
static void publish(__be32 *record, uint32_t value)
{
	__sync_synchronize();
	*(volatile __be32 *)record = htobe32(value);
	__sync_synchronize();
}

void rings_post(struct queue *queue, const struct request *request)
{
	struct wqe wqe = { 0 };
	uint64_t doorbell;

	build(&wqe, queue, request);
	for (size_t done = 0; done < wqe.size; done += MLX5_SEND_WQE_BB) {
		size_t block = queue->blocks_posted++ % queue->qp.sq.wqe_cnt;

		memcpy((char *)queue->qp.sq.buf + block * MLX5_SEND_WQE_BB, wqe.bytes + done,
		       MLX5_SEND_WQE_BB);
	}
	publish(&queue->qp.dbrec[MLX5_SND_DBR], (uint16_t)queue->blocks_posted);
	memcpy(&doorbell, wqe.bytes, sizeof(doorbell));
	*(volatile uint64_t *)queue->qp.bf.reg = doorbell;
	__sync_synchronize();
}

void rings_post_receive(struct queue *queue, struct ibv_sge buffer)
{
	size_t index = queue->receives_posted++ % queue->qp.rq.wqe_cnt;

	mlx5dv_set_data_seg((void *)((char *)queue->qp.rq.buf + index * queue->qp.rq.stride),
			    buffer.length, buffer.lkey, buffer.addr);
	publish(&queue->qp.dbrec[MLX5_RCV_DBR], (uint16_t)queue->receives_posted);
}

struct mlx5_err_cqe rings_await(struct queue *queue)
{
	size_t index = queue->cqes_taken % queue->cq.cqe_cnt;
	const struct mlx5_err_cqe *next =
		(void *)((char *)queue->cq.buf + (index + 1) * queue->cq.cqe_size - sizeof(*next));
	bool owner = queue->cqes_taken & queue->cq.cqe_cnt;
	struct mlx5_err_cqe cqe;

	for (;; usleep(NAP_US)) {
		uint8_t op_own = __atomic_load_n(&next->op_own, __ATOMIC_ACQUIRE);

		if (op_own >> 4 != MLX5_CQE_INVALID && (op_own & MLX5_CQE_OWNER_MASK) == owner)
			break;
	}
	cqe = *next;
	if (cqe.op_own >> 4 != MLX5_CQE_REQ_ERR && cqe.op_own >> 4 != MLX5_CQE_RESP_ERR)
		cqe.syndrome = cqe.vendor_err_synd = 0;
	publish(queue->cq.dbrec, ++queue->cqes_taken & CONSUMER_MASK);
	return cqe;
}

void rings_restart(struct queue *queue)
{
	memset(queue->qp.sq.buf, 0, (size_t)queue->qp.sq.wqe_cnt * queue->qp.sq.stride);
	queue->blocks_posted = queue->receives_posted = 0;
	publish(&queue->qp.dbrec[MLX5_RCV_DBR], 0);
}

static int forbid(void *pages, size_t size)
{
	return mprotect(pages, size, PROT_NONE);
}

static void for_each_ring(const struct queue *queue, int (*change)(void *pages, size_t size))
{
	const struct {
		char *start;
		size_t size;
	} rings[] = {
		{ queue->qp.sq.buf, (size_t)queue->qp.sq.wqe_cnt * queue->qp.sq.stride },
		{ queue->cq.buf, (size_t)queue->cq.cqe_cnt * queue->cq.cqe_size },
		{ (char *)queue->qp.dbrec, sizeof(*queue->qp.dbrec) },
	};

	for (size_t i = 0; i < COUNT(rings); i++) {
		size_t lead = (uintptr_t)rings[i].start % (size_t)getpagesize();

		MUST(!change(rings[i].start - lead, lead + rings[i].size));
	}
}

void rings_unmap(const struct queue *queue)
{
	for_each_ring(queue, munmap);
}

void rings_protect(const struct queue *queue)
{
	for_each_ring(queue, forbid);
}
