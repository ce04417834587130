#include "rig/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void give_up(const char *what)
{
	perror(what);
	exit(99);
}

void tell(const char *kind, long long value)
{
	printf("{\"kind\": \"%s\", \"value\": %lld}\n", kind, value);
	fflush(stdout);
}

struct ibv_device *rig_device(void)
{
	static struct ibv_device **devices;

	if (!devices)
		devices = ibv_get_device_list(NULL);
	for (size_t i = 0; devices && devices[i]; i++)
		if (!strcmp(ibv_get_device_name(devices[i]), "rxe0"))
			return devices[i];
	give_up("rxe0");
}

struct rig rig_open(void)
{
	struct rig rig;

	MUST(rig.context = ibv_open_device(rig_device()));
	MUST(rig.pd = ibv_alloc_pd(rig.context));
	MUST(rig.cq = ibv_create_cq(rig.context, 64, NULL, NULL, 0));
	return rig;
}

struct ibv_mr *rig_region(const struct rig *rig)
{
	void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ibv_mr *mr;

	MUST(page != MAP_FAILED);
	MUST(mr = ibv_reg_mr(rig->pd, page, PAGE, ALL_ACCESS));
	return mr;
}

struct target target_of(const struct ibv_mr *mr)
{
	return (struct target){ (uintptr_t)mr->addr, mr->rkey };
}

struct ibv_qp *rig_qp(const struct rig *rig)
{
	struct ibv_qp_init_attr_ex wanted = {
		.qp_type = IBV_QPT_RC,
		.send_cq = rig->cq,
		.recv_cq = rig->cq,
		.cap = { .max_send_wr = 8, .max_recv_wr = 8, .max_send_sge = 1, .max_recv_sge = 1 },
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = rig->pd,
		.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE,
	};
	struct ibv_qp *qp;

	MUST(qp = ibv_create_qp_ex(rig->context, &wanted));
	return qp;
}

struct ibv_qp_attr path_to(struct ibv_context *context, uint32_t peer)
{
	struct ibv_qp_attr path = {
		.dest_qp_num = peer,
		.qp_access_flags = ALL_ACCESS | IBV_ACCESS_REMOTE_ATOMIC,
		.port_num = 1,
		.path_mtu = IBV_MTU_1024,
		.max_rd_atomic = 4,
		.max_dest_rd_atomic = 4,
		.min_rnr_timer = 1,
		.timeout = 16, /* 268 ms, which a busy emulator can keep to. */
		.retry_cnt = 5,
		.ah_attr = { .is_global = 1,
			     .port_num = 1,
			     .grh = { .sgid_index = GID_INDEX, .hop_limit = 1 } },
	};

	MUST(!ibv_query_gid(context, 1, GID_INDEX, &path.ah_attr.grh.dgid));
	return path;
}

int mask_for(enum ibv_qp_type type, enum ibv_qp_state state)
{
	bool reliable = type == IBV_QPT_RC, datagram = type == IBV_QPT_UD;
	int mask = IBV_QP_STATE;

	if (state == IBV_QPS_INIT)
		mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT |
			(datagram ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	if (state == IBV_QPS_RTR && !datagram)
		mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	if (state == IBV_QPS_RTR && reliable)
		mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	if (state == IBV_QPS_RTS)
		mask |= IBV_QP_SQ_PSN;
	if (state == IBV_QPS_RTS && reliable)
		mask |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			IBV_QP_MAX_QP_RD_ATOMIC;
	return mask;
}

void rig_connect(struct ibv_qp *qp, uint32_t peer)
{
	struct ibv_qp_attr path = path_to(qp->context, peer);

	for (path.qp_state = IBV_QPS_INIT; path.qp_state <= IBV_QPS_RTS; path.qp_state++)
		MUST(!ibv_modify_qp(qp, &path, mask_for(qp->qp_type, path.qp_state)));
}

struct ibv_qp *rig_loop(const struct rig *rig)
{
	struct ibv_qp *near = rig_qp(rig), *far = rig_qp(rig);

	rig_connect(near, far->qp_num);
	rig_connect(far, near->qp_num);
	return near;
}

enum ibv_wc_status rig_await(struct ibv_cq *cq)
{
	struct ibv_wc done;
	int count;

	while (!(count = ibv_poll_cq(cq, 1, &done)))
		usleep(200);
	MUST(count == 1);
	return done.status;
}

enum ibv_wc_status rig_write(struct ibv_qp *qp, const struct ibv_mr *from, struct target to)
{
	struct ibv_sge bytes = { (uintptr_t)from->addr, 64, from->lkey };
	struct ibv_send_wr *bad, request = { .opcode = IBV_WR_RDMA_WRITE,
					     .send_flags = IBV_SEND_SIGNALED,
					     .sg_list = &bytes,
					     .num_sge = 1,
					     .wr.rdma = { to.address, to.rkey } };

	MUST(!ibv_post_send(qp, &request, &bad));
	return rig_await(qp->send_cq);
}

void write_after_unmap(void)
{
	struct rig rig = rig_open();
	struct ibv_mr *from = rig_region(&rig), *to = rig_region(&rig);
	struct ibv_qp *qp = rig_loop(&rig);

	MUST(!munmap(from->addr, PAGE));
	tell("status", rig_write(qp, from, target_of(to)));
	MUST(!ibv_dereg_mr(from) && !ibv_dereg_mr(to));
}
