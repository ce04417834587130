/* Traffic, and waiting for it. */
#include <signal.h>
#include <sys/wait.h>

#include "rig.h"

enum { SIGNALLED = IBV_SEND_SIGNALED, ELSEWHERE = 0x999 };

static size_t requests, bytes;

static void post_chain(struct rig *rig, uint64_t last_id)
{
	struct ibv_sge list[] = { sge_in(rig->mr, 0),
				  { (uintptr_t)rig->memory, 100, rig->mr->lkey } };
	struct ibv_send_wr last = {
		.wr_id = last_id, .sg_list = list, .num_sge = 1, .opcode = IBV_WR_SEND
	};
	struct ibv_send_wr *bad = NULL, first = { .next = &last,
						  .sg_list = list,
						  .num_sge = 2,
						  .opcode = IBV_WR_RDMA_READ,
						  .send_flags = SIGNALLED };

	ibv_post_send(rig->qp, &first, &bad);
	CHECK(bad == (last_id == REFUSE ? &last : NULL));
	requests += bad ? 1 : 2;
	bytes += bad ? 108 : 116;
	await(rig->cq, 1);
}

static void post_extended(struct rig *rig, bool is_kept)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(rig->qp);

	ibv_wr_start(qp);
	qp->wr_id = qp->wr_flags = 0;
	ibv_wr_rdma_write(qp, rig->mr->rkey, (uintptr_t)rig->memory);
	ibv_wr_set_sge(qp, rig->mr->lkey, (uintptr_t)rig->memory, 33);
	if (is_kept)
		CHECK(!ibv_wr_complete(qp));
	else
		ibv_wr_abort(qp);
	requests += is_kept;
	bytes += is_kept ? 33 : 0;
}

static void count_rounds(struct rig *rig, unsigned rounds)
{
	for (unsigned i = 0; i < rounds; i++) {
		post_extended(rig, i % 3);
		post_chain(rig, i == 7 ? REFUSE : 0);
	}
	say("requests", requests);
	say("bytes", bytes);
	fflush(stdout);
}

static void few_then_exit(struct rig *rig)
{
	count_rounds(rig, 100);
}

static void many_then_exit(struct rig *rig)
{
	count_rounds(rig, 200000);
}

static void few_then_destroy(struct rig *rig)
{
	count_rounds(rig, 100);
	ibv_destroy_qp(rig->qp);
}

static void few_then_reset(struct rig *rig)
{
	count_rounds(rig, 100);
	ibv_modify_qp(rig->qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_RESET }, IBV_QP_STATE);
}

static void few_then_killed(struct rig *rig)
{
	count_rounds(rig, 100);
	raise(SIGKILL);
}

static bool has_line(void)
{
	fd_set input;

	FD_ZERO(&input);
	FD_SET(STDIN_FILENO, &input);
	return select(1, &input, NULL, NULL, &(struct timeval){ .tv_usec = 1000 }) > 0;
}

/* Sends to a child that never polls, and polls for an answer until it gets a line. */
static void unanswered(struct rig *rig)
{
	struct ibv_wc completion;
	int ready[2];

	rig->qp = new_qp(rig, rig->cq, NULL);
	/* The stand-in gives out numbers in order. */
	connect_qp(rig->qp, rig->qp->qp_num + 1);
	CHECK(!pipe(ready));

	pid_t child = fork();

	if (!child) {
		connect_qp(new_qp(rig, rig->cq, NULL), rig->qp->qp_num);
		close(ready[1]);
		while (!has_line())
			usleep(100000);
		_exit(0);
	}
	close(ready[1]);
	CHECK(!read(ready[0], &completion, 1));
	post_send(rig->qp, 1, SIGNALLED, sge_in(rig->mr, 0));
	await(rig->cq, 1);
	puts("waiting");
	say("child", (uintptr_t)child);
	say("parent", (uintptr_t)getpid());
	fflush(stdout);
	while (!has_line())
		ibv_poll_cq(rig->cq, 1, &completion);
	waitpid(child, NULL, 0);
}

static void exchange(struct rig *rig, bool polls_late)
{
	struct ibv_qp *qps[4];

	for (size_t i = 0; i < 4; i++)
		connect_qp(qps[i] = new_qp(rig, rig->cq, NULL), ELSEWHERE);
	say("slow", qps[0]->qp_num);
	for (size_t i = 0; i < 100; i++) {
		post_write(qps[i % 4], i % 4 || polls_late ? 0 : COMPLETE_LATE, SIGNALLED,
			   sge_in(rig->mr, 0), rig->mr);
		if (polls_late && i % 4 == 0)
			usleep(40000);
		await(rig->cq, 1);
	}
}

static void slow_link(struct rig *rig)
{
	exchange(rig, false);
}

static void late_poller(struct rig *rig)
{
	exchange(rig, true);
}

const struct test_case cases[] = {
	CASE(few_then_exit),  CASE(many_then_exit),  CASE(few_then_destroy),
	CASE(few_then_reset), CASE(few_then_killed), CASE(unanswered),
	CASE(slow_link),      CASE(late_poller),     { 0 },
};
