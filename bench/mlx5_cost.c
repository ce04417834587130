/*
 * Usage: mlx5_cost [ROUNDS]
 * Prints the median ns of each post and poll through the real libmlx5, on an InfiniBand port. Two
 * QPs of this process lead to each other. Waiting for the NIC is not timed. softnic.py runs it.
 */
#include <infiniband/verbs.h>
#include <sched.h>
#include <stdio.h>

#include "programs/support.h"
#include "timing.h"

enum { BATCH = 64, DEPTH = 2 * BATCH, POLLS = 256, DEFAULT_ROUNDS = 101, MOST_ROUNDS = 100000 };
enum { PORT = 1, ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE };
enum { POST_SEND, COMPLETION, POST_RECV, BUILDERS, EMPTY_POLL, EMPTY_START_POLL, CLOCK, CALLS };

static const char *const names[CALLS] = {
	[POST_SEND] = "ibv_post_send",	    [COMPLETION] = "one completion",
	[POST_RECV] = "ibv_post_recv",	    [BUILDERS] = "ibv_wr_*",
	[EMPTY_POLL] = "empty ibv_poll_cq", [EMPTY_START_POLL] = "empty ibv_start_poll",
	[CLOCK] = "clock_gettime",
};

static struct words {
	uint64_t source, target, mark;
} * words;

static struct ibv_mr *mr;
static struct ibv_qp *sender, *receiver;
static struct ibv_cq_ex *idle_cq;

#define NS_EACH(count, call)                           \
	({                                             \
		double start = now_ns();               \
		for (uint64_t i = 0; i < (count); i++) \
			(void)(call);                  \
		(now_ns() - start) / (count);          \
	})

static struct ibv_qp *new_qp(struct ibv_pd *pd)
{
	struct ibv_cq *cq = ibv_create_cq(pd->context, DEPTH, NULL, NULL, 0);
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { DEPTH, DEPTH, 1, 1, 0 },
		.qp_type = IBV_QPT_RC,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = pd,
		.send_ops_flags = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_RDMA_WRITE,
	};
	struct ibv_qp *qp = cq ? ibv_create_qp_ex(pd->context, &attr) : NULL;

	MUST(qp);
	return qp;
}

static void connect_to(struct ibv_qp *qp, const struct ibv_qp *peer)
{
	static const struct {
		enum ibv_qp_state state;
		int mask;
	} steps[] = {
		{ IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS },
		{ IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				       IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER },
		{ IBV_QPS_RTS, IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				       IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC },
	};
	struct ibv_port_attr port;

	MUST(ibv_query_port(qp->context, PORT, &port) == 0);
	struct ibv_qp_attr attr = { .port_num = PORT,
				    .qp_access_flags = ACCESS,
				    .path_mtu = port.active_mtu,
				    .dest_qp_num = peer->qp_num,
				    .ah_attr = { .dlid = port.lid, .port_num = PORT },
				    .min_rnr_timer = 12,
				    .timeout = 14,
				    .retry_cnt = 7 };
	for (size_t i = 0; i < COUNT(steps); i++) {
		attr.qp_state = steps[i].state;
		MUST(ibv_modify_qp(qp, &attr, IBV_QP_STATE | steps[i].mask) == 0);
	}
}

static void set_up(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = devices && *devices ? ibv_open_device(*devices) : NULL;
	struct ibv_pd *pd = context ? ibv_alloc_pd(context) : NULL;

	MUST(pd);
	words = new_pages(sizeof(*words));
	mr = ibv_reg_mr(pd, words, sizeof(*words), ACCESS);
	idle_cq = ibv_create_cq_ex(context, &(struct ibv_cq_init_attr_ex){ .cqe = DEPTH });
	MUST(mr && idle_cq);
	sender = new_qp(pd);
	receiver = new_qp(pd);
	connect_to(sender, receiver);
	connect_to(receiver, sender);
}

static void post_write(uint64_t wr_id, const uint64_t *to)
{
	struct ibv_sge sge = { (uintptr_t)&words->source, sizeof(*to), mr->lkey };
	struct ibv_send_wr *bad, wr = { .wr_id = wr_id,
					.sg_list = &sge,
					.num_sge = 1,
					.opcode = IBV_WR_RDMA_WRITE,
					.send_flags = IBV_SEND_SIGNALED,
					.wr.rdma = { (uintptr_t)to, mr->rkey } };

	MUST(ibv_post_send(sender, &wr, &bad) == 0);
}

static void post_receive(uint64_t wr_id)
{
	struct ibv_sge sge = { (uintptr_t)&words->target, sizeof(words->target), mr->lkey };
	struct ibv_recv_wr *bad, wr = { .wr_id = wr_id, .sg_list = &sge, .num_sge = 1 };

	MUST(ibv_post_recv(receiver, &wr, &bad) == 0);
}

static void build_send(struct ibv_qp_ex *qp, uint64_t wr_id)
{
	ibv_wr_start(qp);
	qp->wr_id = wr_id;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_send(qp);
	ibv_wr_set_sge(qp, mr->lkey, (uintptr_t)&words->source, sizeof(words->source));
	MUST(ibv_wr_complete(qp) == 0);
}

static void await(struct ibv_cq *cq, int count)
{
	struct ibv_wc completion;

	while (count--) {
		while (!ibv_poll_cq(cq, 1, &completion))
			sched_yield();
		MUST(completion.status == IBV_WC_SUCCESS);
	}
}

/* Once one more write has landed, those before it have their completions. */
static void await_without_polling(void)
{
	words->source++;
	post_write(BATCH, &words->mark);
	while (__atomic_load_n(&words->mark, __ATOMIC_ACQUIRE) != words->source)
		sched_yield();
}

/* The software NIC's thread wakes less often once it is idle, and so keeps out of the timings. */
static void let_nic_doze(void)
{
	enum { DOZE_NS = 400000 };

	for (double start = now_ns(); now_ns() - start < DOZE_NS;)
		continue;
}

static void time_round(double *times[CALLS], size_t round)
{
	struct ibv_qp_ex *builder = ibv_qp_to_qp_ex(sender);
	struct ibv_poll_cq_attr attr = { 0 };
	struct ibv_wc completion;

	times[POST_SEND][round] = NS_EACH(BATCH, post_write(i, &words->target));
	await_without_polling();
	let_nic_doze();
	times[COMPLETION][round] = NS_EACH(BATCH, await(sender->send_cq, 1));
	await(sender->send_cq, 1);

	let_nic_doze();
	times[POST_RECV][round] = NS_EACH(BATCH, post_receive(i));
	times[BUILDERS][round] = NS_EACH(BATCH, build_send(builder, i));
	await(sender->send_cq, BATCH);
	await(receiver->recv_cq, BATCH);

	let_nic_doze();
	times[EMPTY_POLL][round] = NS_EACH(POLLS, ibv_poll_cq(sender->send_cq, 1, &completion));
	times[EMPTY_START_POLL][round] = NS_EACH(POLLS, ibv_start_poll(idle_cq, &attr));
	times[CLOCK][round] = NS_EACH(POLLS, now_ns());
}

int main(int argc, char **argv)
{
	size_t rounds = argc > 1 ? (size_t)number_between("ROUNDS", argv[1], 1, MOST_ROUNDS)
				 : DEFAULT_ROUNDS;
	double *times[CALLS];

	if (argc > 2)
		refuse_usage("[ROUNDS]");
	for (size_t call = 0; call < CALLS; call++)
		times[call] = new_pages(rounds * sizeof(double));
	set_up();
	for (size_t round = 0; round < rounds; round++)
		time_round(times, round);
	for (size_t call = 0; call < CALLS; call++)
		printf("%s=%.3f\n", names[call], median_of(times[call], rounds));
	MUST(ibv_destroy_qp(sender) == 0 && ibv_destroy_qp(receiver) == 0 && ibv_dereg_mr(mr) == 0);
	return 0;
}
