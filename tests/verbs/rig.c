#include "rig.h"

void say(const char *name, uintptr_t value)
{
	printf("%s %zu\n", name, (size_t)value);
}

char *map_pages(size_t count, int sharing)
{
	char *memory =
		mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED);
	return memory;
}

struct ibv_mr *enrol(struct rig *rig, void *memory, size_t length)
{
	/* Pinning would make the pages resident. */
	return (ibv_reg_mr)(rig->pd, memset(memory, 1, length), length, ALL_ACCESS);
}

struct ibv_qp *new_qp(struct rig *rig, struct ibv_cq *cq, struct ibv_srq *srq)
{
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = cq,
		.recv_cq = cq,
		.srq = srq,
		.cap = { 64, 64, 4, 4, 64 },
		.qp_type = IBV_QPT_RC,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = rig->pd,
	};

	return ibv_create_qp_ex(rig->context, &attr);
}

void connect_qp(struct ibv_qp *qp, uint32_t peer)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTR,
		.port_num = 1,
		.qp_access_flags = ALL_ACCESS,
		.dest_qp_num = peer,
		.ah_attr = { .dlid = 7, .is_global = 1, .grh.dgid.raw = { 0xfe, 0x80, [15] = 1 } },
		.rq_psn = 0x22,
		.sq_psn = 0x11,
		.min_rnr_timer = 12,
		.timeout = 14,
		.retry_cnt = 6,
		.rnr_retry = 5,
	};

	ibv_modify_qp(qp, &attr,
		      IBV_QP_STATE | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS | IBV_QP_DEST_QPN |
			      IBV_QP_AV | IBV_QP_RQ_PSN | IBV_QP_MIN_RNR_TIMER);
	attr.qp_state = IBV_QPS_RTS;
	ibv_modify_qp(qp, &attr,
		      IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
			      IBV_QP_RNR_RETRY);
}

struct ibv_sge sge_in(const struct ibv_mr *mr, size_t offset)
{
	return (struct ibv_sge){ (uintptr_t)mr->addr + offset, 8, mr->lkey };
}

void post_write(struct ibv_qp *qp, uint64_t wr_id, unsigned flags, struct ibv_sge from,
		const struct ibv_mr *to)
{
	struct ibv_send_wr *bad, wr = { .wr_id = wr_id,
					.sg_list = &from,
					.num_sge = 1,
					.opcode = to ? IBV_WR_RDMA_WRITE : IBV_WR_SEND,
					.send_flags = flags };

	if (to) {
		wr.wr.rdma.rkey = to->rkey;
		wr.wr.rdma.remote_addr = (uintptr_t)to->addr;
	}
	CHECK(ibv_post_send(qp, &wr, &bad) == 0);
}

void post_send(struct ibv_qp *qp, uint64_t wr_id, unsigned flags, struct ibv_sge sge)
{
	post_write(qp, wr_id, flags, sge, NULL);
}

void post_receive(struct ibv_qp *qp, uint64_t wr_id, struct ibv_sge sge)
{
	struct ibv_recv_wr *bad, wr = { .wr_id = wr_id, .sg_list = &sge, .num_sge = 1 };

	CHECK((qp->srq ? ibv_post_srq_recv(qp->srq, &wr, &bad) : ibv_post_recv(qp, &wr, &bad)) ==
	      0);
}

void await(struct ibv_cq *cq, int count)
{
	struct ibv_wc completions[8];

	while (count > 0)
		count -= ibv_poll_cq(cq, count < 8 ? count : 8, completions);
}

void fail(struct ibv_qp *qp, uint64_t wr_id, enum ibv_wc_status status)
{
	standin_complete(qp->send_cq,
			 (struct ibv_wc){ .wr_id = wr_id, .status = status, .qp_num = qp->qp_num });
	await(qp->send_cq, 1);
}

int main(int count, char **arguments)
{
	static char output[4096];
	struct rig rig = { .context = ibv_open_device(NULL), .memory = map_pages(4, MAP_PRIVATE) };
	const struct test_case *chosen = cases;

	setvbuf(stdout, output, _IOLBF, sizeof(output));
	while (chosen->name && (count != 2 || strcmp(chosen->name, arguments[1]) != 0))
		chosen++;
	CHECK(chosen->name);
	rig.pd = ibv_alloc_pd(rig.context);
	rig.cq = ibv_create_cq(rig.context, 256, NULL, NULL, 0);
	rig.qp = new_qp(&rig, rig.cq, NULL);
	connect_qp(rig.qp, 0x999);
	rig.mr = enrol(&rig, rig.memory, 4 * PAGE);
	chosen->run(&rig);
	return 0;
}
