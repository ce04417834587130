/* One healthy program, whose settings come from the environment, as a real one's often do. */
#include "rig.h"

enum { BATCH = 32 };

static unsigned setting(const char *name, unsigned usual)
{
	const char *text = getenv(name);

	return text ? (unsigned)strtoul(text, NULL, 10) : usual;
}

static __attribute__((noinline)) struct ibv_qp *open_channel(struct rig *rig)
{
	struct ibv_qp_init_attr wanted = { .send_cq = rig->cq,
					   .recv_cq = rig->cq,
					   .cap = { setting("CASE_DEPTH", 64), 64, 1, 1, 0 },
					   .qp_type = IBV_QPT_RC };
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTR,
				    .port_num = 1,
				    .path_mtu = setting("CASE_MTU", IBV_MTU_4096),
				    .dest_qp_num = (uint32_t)getpid(),
				    .ah_attr.dlid = 9,
				    .sq_psn = (uint32_t)getpid(),
				    .timeout = (uint8_t)setting("CASE_TIMEOUT", 14) };
	struct ibv_qp *qp = ibv_create_qp(rig->pd, &wanted);

	CHECK(!ibv_modify_qp(qp, &attr,
			     IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				     IBV_QP_AV));
	attr.qp_state = IBV_QPS_RTS;
	CHECK(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT));
	return qp;
}

static __attribute__((noinline)) void stage_buffers(struct rig *rig)
{
	char *memory = map_pages(1, MAP_PRIVATE);

	for (unsigned i = setting("CASE_REGISTRATIONS", 5); i; i--)
		CHECK(!ibv_dereg_mr(enrol(rig, memory, PAGE)));
}

static void work(struct rig *rig)
{
	struct ibv_qp *qp = open_channel(rig);
	uint64_t wr_id = setting("CASE_LATE", 0) ? COMPLETE_LATE : 0;

	stage_buffers(rig);
	for (unsigned batch = setting("CASE_BATCHES", 3); batch; batch--) {
		for (unsigned i = 0; i < BATCH; i++)
			post_send(qp, wr_id + i, IBV_SEND_SIGNALED, sge_in(rig->mr, 0));
		await(rig->cq, BATCH);
	}
	CHECK(!ibv_destroy_qp(qp) && !ibv_destroy_qp(rig->qp) && !ibv_dereg_mr(rig->mr));
}

const struct test_case cases[] = { CASE(work), { 0 } };
