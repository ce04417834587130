#include "ends.h"

#include <sys/mman.h>
#include <time.h>

#include "cases.h"

struct ibv_context *context;
struct ibv_device_attr device;
struct ibv_pd *pd;

static struct end ends[4];
static size_t end_count;

void open_device(void)
{
	MUST(context = ibv_open_device(rig_device()));
	MUST(!ibv_query_device(context, &device));
	MUST(pd = ibv_alloc_pd(context));
}

void close_device(void)
{
	MUST(!pd || !ibv_dealloc_pd(pd));
	MUST(!ibv_close_device(context));
}

char *map_pages(size_t bytes)
{
	char *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(pages != MAP_FAILED);
	return pages;
}

struct ibv_srq *make_srq(void)
{
	struct ibv_srq_init_attr wanted = { .attr = { .max_wr = DEPTH, .max_sge = 1 } };
	struct ibv_srq *srq;

	MUST(srq = ibv_create_srq(pd, &wanted));
	return srq;
}

static void make_qp(struct end *end, struct shape shape)
{
	struct ibv_qp_init_attr_ex wanted = {
		.qp_type = shape.type ? shape.type : IBV_QPT_RC,
		.send_cq = end->cq,
		.recv_cq = end->cq,
		.srq = end->srq ? end->srq : shape.srq,
		.cap = { DEPTH, DEPTH, .max_send_sge = 4, .max_recv_sge = 4,
			 .max_inline_data = 64 },
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = pd,
	};

	if (shape.builders) {
		wanted.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
		wanted.send_ops_flags =
			IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD;
	}
	MUST(end->qp = ibv_create_qp_ex(context, &wanted));
	end->qpn = end->qp->qp_num;
	end->cap = wanted.cap;
}

struct end *make_end(struct shape shape)
{
	struct end *end;

	MUST(end_count < sizeof(ends) / sizeof(*ends));
	end = &ends[end_count++];
	*end = (struct end){ .bytes = shape.bytes ? shape.bytes : 2UL * PAGE };
	end->buffer = map_pages(end->bytes);
	MUST(!shape.channel || (end->channel = ibv_create_comp_channel(context)));
	MUST(end->cq = ibv_create_cq(context, shape.cqe ? shape.cqe : 127, NULL, end->channel, 0));
	end->srq = shape.own_srq ? make_srq() : NULL;
	make_qp(end, shape);
	MUST(end->mr = ibv_reg_mr(pd, end->buffer, end->bytes, ALL_ACCESS | shape.access));
	end->path = path_to(context, end->qpn);
	end->path.qkey = QKEY;
	end->path.rnr_retry = 7;
	end->path.timeout = 19;
	return end;
}

void drop_ends(void)
{
	while (end_count) {
		struct end *end = &ends[--end_count];

		MUST(!end->mw || !ibv_dealloc_mw(end->mw));
		MUST(!end->qp || !ibv_destroy_qp(end->qp));
		MUST(!end->ah || !ibv_destroy_ah(end->ah));
		MUST(!end->srq || !ibv_destroy_srq(end->srq));
		MUST(!end->cq || !ibv_destroy_cq(end->cq));
		MUST(!end->channel || !ibv_destroy_comp_channel(end->channel));
		MUST(!end->mr || (!ibv_dereg_mr(end->mr) && !munmap(end->buffer, end->bytes)));
	}
}

void bring_up(struct end *end, enum ibv_qp_state state)
{
	struct ibv_qp *qp = end->qp;

	while (qp->state < state) {
		end->path.qp_state = qp->state + 1;
		MUST(!ibv_modify_qp(qp, &end->path, mask_for(qp->qp_type, end->path.qp_state)));
	}
}

void set_state(struct end *end, enum ibv_qp_state state)
{
	MUST(!ibv_modify_qp(end->qp, &(struct ibv_qp_attr){ .qp_state = state }, IBV_QP_STATE));
}

void join(struct end *a, struct end *b)
{
	a->path.dest_qp_num = b->qpn;
	b->path.dest_qp_num = a->qpn;
	bring_up(a, IBV_QPS_RTS);
	bring_up(b, IBV_QPS_RTS);
}

struct ibv_send_wr a_send(void)
{
	return (struct ibv_send_wr){ .opcode = IBV_WR_SEND, .send_flags = IBV_SEND_SIGNALED };
}

struct ibv_send_wr a_write(struct target to)
{
	return (struct ibv_send_wr){ .opcode = IBV_WR_RDMA_WRITE,
				     .send_flags = IBV_SEND_SIGNALED,
				     .wr.rdma = { to.address, to.rkey } };
}

struct ibv_send_wr a_read(struct target from)
{
	struct ibv_send_wr request = a_write(from);

	request.opcode = IBV_WR_RDMA_READ;
	return request;
}

struct ibv_send_wr unsignalled(struct ibv_send_wr request)
{
	request.send_flags &= ~(unsigned)IBV_SEND_SIGNALED;
	return request;
}

struct ibv_sge first_bytes(const struct end *end, uint32_t bytes)
{
	return (struct ibv_sge){ (uintptr_t)end->buffer, bytes, end->mr->lkey };
}

void post_request(struct end *end, struct ibv_send_wr request, uint32_t bytes)
{
	static uint64_t id;
	struct ibv_sge sge = first_bytes(end, bytes);
	struct ibv_send_wr *bad;

	request.wr_id = ++id;
	request.sg_list = &sge;
	request.num_sge = bytes != 0;
	MUST(!ibv_post_send(end->qp, &request, &bad));
}

void post_receive(struct end *end, uint32_t bytes)
{
	static uint64_t id = 1000000;
	struct ibv_sge sge = first_bytes(end, bytes);
	struct ibv_recv_wr *bad, receive = { .wr_id = ++id, .sg_list = &sge, .num_sge = 1 };

	if (end->qp->srq)
		MUST(!ibv_post_srq_recv(end->qp->srq, &receive, &bad));
	else
		MUST(!ibv_post_recv(end->qp, &receive, &bad));
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int reap_within(struct end *end, unsigned ms)
{
	long deadline = now_ms() + ms;
	struct ibv_wc done;

	while (ibv_poll_cq(end->cq, 1, &done) != 1) {
		if (now_ms() >= deadline)
			return NOTHING;
		sleep_ms(1);
	}
	return (int)done.status;
}

int reap(struct end *end)
{
	return reap_within(end, 20000);
}

int reap_if_healthy(struct end *end)
{
	return healthy ? reap(end) : reap_within(end, VAIN_MS);
}

int perform(struct end *end, struct ibv_send_wr request, uint32_t bytes)
{
	post_request(end, request, bytes);
	return reap(end);
}
