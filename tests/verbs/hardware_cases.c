/* What real NICs and their libraries do, as their source has it. */
#include <signal.h>

#include "rig.h"

enum { SIGNALLED = IBV_SEND_SIGNALED };

/* NCCL's message: an unsignalled Write, and an empty one that is signalled, with one wr_id. */
static void write_and_flag(struct rig *rig, struct ibv_qp *qp, struct ibv_mr *mr)
{
	struct ibv_send_wr *bad, flag = { .wr_id = NEVER_COMPLETE,
					  .opcode = IBV_WR_RDMA_WRITE_WITH_IMM,
					  .send_flags = SIGNALLED };

	post_write(qp, NEVER_COMPLETE, 0, (struct ibv_sge){ 0x7000, 8, mr->lkey }, rig->mr);
	CHECK(ibv_post_send(qp, &flag, &bad) == 0);
	fail(qp, NEVER_COMPLETE, IBV_WC_LOC_PROT_ERR);
}

static void gpu_write(struct rig *rig)
{
	write_and_flag(rig, rig->qp, ibv_reg_dmabuf_mr(rig->pd, 0, PAGE, 0x7000, 5, ALL_ACCESS));
}

static void gpu_writes(struct rig *rig)
{
	struct ibv_mr *mr = ibv_reg_dmabuf_mr(rig->pd, 0, PAGE, 0x7000, 5, ALL_ACCESS);

	post_write(rig->qp, NEVER_COMPLETE, 0, (struct ibv_sge){ 0x7100, 8, mr->lkey }, rig->mr);
	write_and_flag(rig, rig->qp, mr);
}

static void null_region(struct rig *rig)
{
	struct ibv_sge list[] = { sge_in(ibv_alloc_null_mr(rig->pd), 0),
				  sge_in(rig->mr, 4 * PAGE - 1) };
	struct ibv_send_wr *bad, wr = { .wr_id = FAIL_WITH(IBV_WC_LOC_PROT_ERR),
					.sg_list = list,
					.num_sge = 2,
					.opcode = IBV_WR_SEND };

	CHECK(ibv_post_send(rig->qp, &wr, &bad) == 0);
	await(rig->cq, 1);
}

static void send_through_import(struct rig *rig, uint32_t handle)
{
	struct rig other = *rig;

	other.pd = ibv_import_pd(rig->context, handle);
	struct ibv_qp *qp = new_qp(&other, rig->cq, NULL);
	post_send(qp, FAIL_WITH(IBV_WC_LOC_PROT_ERR), 0, sge_in(rig->mr, 4 * PAGE - 1));
	await(rig->cq, 1);
	ibv_destroy_qp(qp);
	ibv_unimport_pd(other.pd);
}

static void imported_domain(struct rig *rig)
{
	send_through_import(rig, rig->pd->handle);
}

static void another_imported_domain(struct rig *rig)
{
	send_through_import(rig, ibv_alloc_pd(rig->context)->handle);
}

static void efa_flow_control(struct rig *rig)
{
	struct ibv_qp *qp =
		ibv_create_qp(rig->pd, &(struct ibv_qp_init_attr){ .send_cq = rig->cq,
								   .recv_cq = rig->cq,
								   .cap = { 64, 64, 1, 1, 0 },
								   .qp_type = IBV_QPT_DRIVER });

	for (uint64_t i = 0; i < 5000; i++) {
		post_send(qp, NEVER_COMPLETE + i, SIGNALLED, sge_in(rig->mr, 0));
		fail(qp, NEVER_COMPLETE + i, IBV_WC_RNR_RETRY_EXC_ERR);
	}
}

static void idle_when_killed(struct rig *rig)
{
	post_write(rig->qp, 1, 0, sge_in(rig->mr, 0), rig->mr);
	raise(SIGKILL);
}

/* The stand-in hands back whatever event it is given. */
static void port_events(struct rig *rig)
{
	static const enum ibv_event_type types[] = { IBV_EVENT_PORT_ERR,   IBV_EVENT_PORT_ACTIVE,
						     IBV_EVENT_LID_CHANGE, IBV_EVENT_PKEY_CHANGE,
						     IBV_EVENT_GID_CHANGE, IBV_EVENT_DEVICE_FATAL };

	for (size_t i = 0; i < sizeof(types) / sizeof(*types); i++)
		ibv_get_async_event(
			rig->context,
			&(struct ibv_async_event){ .event_type = types[i], .element.port_num = 2 });
}

const struct test_case cases[] = {
	CASE(gpu_write),
	CASE(gpu_writes),
	CASE(null_region),
	CASE(imported_domain),
	CASE(another_imported_domain),
	CASE(efa_flow_control),
	CASE(idle_when_killed),
	CASE(port_events),
	{ 0 },
};
