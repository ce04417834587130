/* Posting and polling. */
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "rig.h"

enum { SIGNALLED = IBV_SEND_SIGNALED };

static void set_up(struct rig *rig)
{
	struct ibv_async_event event = { .event_type = IBV_EVENT_QP_FATAL, .element.qp = rig->qp };

	ibv_get_async_event(rig->context, &event);
	event = (struct ibv_async_event){ .event_type = IBV_EVENT_PORT_ERR, .element.port_num = 1 };
	ibv_get_async_event(rig->context, &event);
	ibv_destroy_qp(rig->qp);
}

static void steady(struct rig *rig)
{
	for (uint64_t i = 0; i < 5000; i++) {
		post_receive(rig->qp, i, sge_in(rig->mr, 0));
		post_send(rig->qp, i, 0, sge_in(rig->mr, 8));
		post_send(rig->qp, i, SIGNALLED, sge_in(rig->mr, 16));
		await(rig->cq, 2);
	}
	ibv_destroy_qp(rig->qp);
}

static void failures(struct rig *rig)
{
	/* Far more than the queue holds. */
	for (uint64_t i = 0; i < 1000; i++)
		post_send(rig->qp, i, 0, sge_in(rig->mr, 0));
	post_write(rig->qp, FAIL_WITH(IBV_WC_REM_ACCESS_ERR), 0, sge_in(rig->mr, 8), rig->mr);
	post_receive(rig->qp, FAIL_WITH(IBV_WC_WR_FLUSH_ERR), sge_in(rig->mr, 16));
	post_send(rig->qp, FAIL_WITH(IBV_WC_WR_FLUSH_ERR) + 1, 0, sge_in(rig->mr, 24));
	await(rig->cq, 3);
	fail(rig->qp, 12345, IBV_WC_RETRY_EXC_ERR);
}

static void wrong_sge(struct rig *rig)
{
	struct ibv_sge list[] = { sge_in(rig->mr, 0), sge_in(rig->mr, 4 * PAGE - 1),
				  sge_in(rig->mr, 8) };
	struct ibv_send_wr *bad, wr = { .wr_id = FAIL_WITH(IBV_WC_LOC_PROT_ERR),
					.sg_list = list,
					.num_sge = 3,
					.opcode = IBV_WR_SEND };

	ibv_post_send(rig->qp, &wr, &bad);
	wr.send_flags = IBV_SEND_INLINE;
	wr.wr_id++;
	ibv_post_send(rig->qp, &wr, &bad);
	await(rig->cq, 2);
}

static void same_wr_id(struct rig *rig)
{
	struct ibv_qp *other = new_qp(rig, rig->cq, NULL);
	struct ibv_mr elsewhere = { .rkey = 77 };

	post_receive(rig->qp, NEVER_COMPLETE, sge_in(rig->mr, 0));
	post_send(rig->qp, NEVER_COMPLETE, 0, sge_in(rig->mr, 0));
	post_send(rig->qp, NEVER_COMPLETE, 0, sge_in(rig->mr, 4 * PAGE));
	post_send(rig->qp, NEVER_COMPLETE, SIGNALLED, sge_in(rig->mr, 0));
	fail(rig->qp, NEVER_COMPLETE, IBV_WC_LOC_PROT_ERR);
	post_write(other, NEVER_COMPLETE, 0, sge_in(rig->mr, 0), rig->mr);
	post_write(other, NEVER_COMPLETE, 0, sge_in(rig->mr, 0), &elsewhere);
	fail(other, NEVER_COMPLETE, IBV_WC_REM_ACCESS_ERR);
}

static void build_write(struct rig *rig, struct ibv_qp_ex *qp, uint64_t wr_id)
{
	qp->wr_id = wr_id;
	qp->wr_flags = SIGNALLED;
	ibv_wr_rdma_write(qp, 0x77, 0x7000);
	ibv_wr_set_sge(qp, rig->mr->lkey, (uintptr_t)rig->memory, 32);
}

static void extended(struct rig *rig)
{
	struct ibv_cq_ex *cq = ibv_create_cq_ex(rig->context, &(struct ibv_cq_init_attr_ex){ 0 });
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(new_qp(rig, ibv_cq_ex_to_cq(cq), NULL));

	connect_qp(&qp->qp_base, 1);
	ibv_wr_start(qp);
	build_write(rig, qp, 1);
	ibv_wr_abort(qp);
	ibv_wr_start(qp);
	build_write(rig, qp, REFUSE);
	CHECK(ibv_wr_complete(qp) == EINVAL);
	ibv_wr_start(qp);
	build_write(rig, qp, 2);
	build_write(rig, qp, FAIL_WITH(IBV_WC_REM_ACCESS_ERR));
	CHECK(ibv_wr_complete(qp) == 0);
	CHECK(ibv_start_poll(cq, &(struct ibv_poll_cq_attr){ 0 }) == 0 && cq->wr_id == 2);
	CHECK(ibv_next_poll(cq) == 0);
	CHECK(ibv_next_poll(cq) == ENOENT);
	ibv_end_poll(cq);
}

static void stall(struct rig *rig)
{
	post_send(rig->qp, COMPLETE_LATE, SIGNALLED, sge_in(rig->mr, 0));
	FILE *counter = fopen("ports/1/hw_counters/rcvd_rnr_err", "w");
	CHECK(counter && fputs("12\n", counter) >= 0 && fclose(counter) == 0);
	await(rig->cq, 1);
}

static void late_polls(struct rig *rig)
{
	for (uint64_t i = 0; i < 50; i++)
		post_send(rig->qp, i, SIGNALLED, sge_in(rig->mr, 0));
	usleep(15000);
	await(rig->cq, 50);
}

static void waiting(struct rig *rig)
{
	int ends[2];
	struct ibv_cq *woken;
	void *owner;

	CHECK(pipe(ends) == 0);
	ibv_req_notify_cq(rig->cq, 0);
	post_send(rig->qp, 1, SIGNALLED, sge_in(rig->mr, 0));
	if (fork() == 0) {
		usleep(100000);
		_exit(write(ends[1], &rig->cq, sizeof(void *)) < 0);
	}
	ibv_get_cq_event(&(struct ibv_comp_channel){ .fd = ends[0] }, &woken, &owner);
	await(rig->cq, 1);
	wait(NULL);

	/* This event is there before the program asks for it. */
	ibv_req_notify_cq(rig->cq, 0);
	post_send(rig->qp, 2, SIGNALLED, sge_in(rig->mr, 0));
	CHECK(write(ends[1], &rig->cq, sizeof(void *)) > 0);
	usleep(15000);
	ibv_get_cq_event(&(struct ibv_comp_channel){ .fd = ends[0] }, &woken, &owner);
	await(rig->cq, 1);
}

static void shared_receives(struct rig *rig)
{
	struct ibv_srq *srq =
		ibv_create_srq(rig->pd, &(struct ibv_srq_init_attr){ .attr = { 8, 1, 0 } });
	struct ibv_qp *qp = new_qp(rig, rig->cq, srq);

	say("srq", (uintptr_t)srq);
	usleep(6000);
	post_receive(qp, 1, sge_in(rig->mr, 8));
	usleep(6000);
	post_receive(qp, 2, sge_in(rig->mr, 16));
	standin_complete(rig->cq,
			 (struct ibv_wc){ 2, .opcode = IBV_WC_RECV, .qp_num = qp->qp_num });
	await(rig->cq, 1);
	fail(qp, 1, IBV_WC_LOC_LEN_ERR);
	usleep(6000);
	post_receive(qp, 3, sge_in(rig->mr, 24));
	ibv_destroy_qp(qp);
	ibv_destroy_srq(srq);
}

static void lost_pages(struct rig *rig)
{
	struct ibv_qp *near = new_qp(rig, rig->cq, NULL), *far = new_qp(rig, rig->cq, NULL);
	struct ibv_mr *target = enrol(rig, map_pages(1, MAP_PRIVATE), PAGE);

	connect_qp(near, far->qp_num);
	connect_qp(far, near->qp_num);
	munmap(rig->memory + PAGE, PAGE);
	munmap(target->addr, PAGE);
	post_send(rig->qp, 1, 0, sge_in(rig->mr, PAGE - 8));
	post_send(rig->qp, 2, IBV_SEND_INLINE, sge_in(rig->mr, PAGE));
	post_send(rig->qp, 3, 0, sge_in(rig->mr, PAGE - 7));
	post_send(rig->qp, 4, 0, sge_in(rig->mr, PAGE));
	/* The first QP's peer is elsewhere, where this key means something else. */
	post_write(rig->qp, 5, 0, sge_in(rig->mr, 0), target);
	post_write(near, 6, 0, sge_in(rig->mr, 0), target);
}

static void unsignalled_stall(struct rig *rig)
{
	post_send(rig->qp, 1, 0, sge_in(rig->mr, 0));
	post_send(rig->qp, 2, 0, sge_in(rig->mr, 0));
	post_write(rig->qp, COMPLETE_LATE, SIGNALLED, sge_in(rig->mr, 0), rig->mr);
	await(rig->cq, 1);
}

static void flushed_batch(struct rig *rig)
{
	post_send(rig->qp, NEVER_COMPLETE + 1, 0, sge_in(rig->mr, 0));
	post_send(rig->qp, NEVER_COMPLETE + 2, 0, sge_in(rig->mr, 4 * PAGE));
	fail(rig->qp, NEVER_COMPLETE + 1, IBV_WC_WR_FLUSH_ERR);
	fail(rig->qp, NEVER_COMPLETE + 2, IBV_WC_WR_FLUSH_ERR);
}

static void giving_up(struct rig *rig)
{
	struct ibv_qp *destroyed = new_qp(rig, rig->cq, NULL), *quiet = new_qp(rig, rig->cq, NULL);
	struct ibv_qp *unpolled = new_qp(rig, rig->cq, NULL);
	struct ibv_wc completion;

	post_send(destroyed, NEVER_COMPLETE + 1, SIGNALLED, sge_in(rig->mr, 0));
	post_send(rig->qp, NEVER_COMPLETE + 2, SIGNALLED, sge_in(rig->mr, 0));
	post_send(quiet, 3, 0, sge_in(rig->mr, 0));
	usleep(300000);
	CHECK(ibv_poll_cq(rig->cq, 1, &completion) == 0);
	post_send(unpolled, 4, SIGNALLED, sge_in(rig->mr, 0));
	usleep(15000);
	ibv_destroy_qp(destroyed);
}

static void lost_under_a_receive(struct rig *rig)
{
	post_receive(rig->qp, 1, sge_in(rig->mr, 0));
	post_receive(rig->qp, 2, sge_in(rig->mr, PAGE));
	munmap(rig->memory + PAGE, PAGE);
	await(rig->cq, 2);
}

/* The second of two pages is still mapped elsewhere, and the first is not. */
static void shared_pages(struct rig *rig)
{
	int file = memfd_create("shared", 0);

	CHECK(ftruncate(file, 2 * (off_t)PAGE) == 0);
	CHECK(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, (off_t)PAGE) != MAP_FAILED);
	for (uint64_t page = 0; page < 2; page++) {
		char *memory = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
		struct ibv_mr *mr = enrol(rig, memory, 2 * PAGE);

		munmap(memory, 2 * PAGE);
		post_send(rig->qp, page, 0, sge_in(mr, page * PAGE));
	}
}

static void killed(struct rig *rig)
{
	struct ibv_qp *reset = new_qp(rig, rig->cq, NULL);
	struct ibv_send_wr *bad, refused = { .wr_id = REFUSE },
				 taken = { .wr_id = NEVER_COMPLETE + 3, .next = &refused };

	post_send(rig->qp, 1, SIGNALLED, sge_in(rig->mr, 0));
	await(rig->cq, 1);
	post_receive(rig->qp, NEVER_COMPLETE + 2, sge_in(rig->mr, 0));
	CHECK(ibv_post_send(rig->qp, &taken, &bad) == ENOMEM && bad == &refused);
	post_send(reset, NEVER_COMPLETE + 4, SIGNALLED, sge_in(rig->mr, 0));
	ibv_modify_qp(reset, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_RESET }, IBV_QP_STATE);
	if (fork() == 0) {
		post_send(rig->qp, NEVER_COMPLETE + 5, SIGNALLED, sge_in(rig->mr, 0));
		_exit(0);
	}
	wait(NULL);
	raise(SIGKILL);
}

static void stale_key_and_wait(struct rig *rig)
{
	struct ibv_sge sge = sge_in(rig->mr, 0);

	ibv_dereg_mr(rig->mr);
	post_send(rig->qp, FAIL_WITH(IBV_WC_LOC_PROT_ERR), 0, sge);
	await(rig->cq, 1);
	puts("waiting");
	getchar();
}

/* Connects rig->qp anew, to a child that waits to be killed. */
static pid_t start_server(struct rig *rig)
{
	rig->qp = new_qp(rig, rig->cq, NULL);
	/* The stand-in gives out numbers in order. */
	connect_qp(rig->qp, rig->qp->qp_num + 1);
	pid_t server = fork();
	if (!server) {
		connect_qp(new_qp(rig, rig->cq, NULL), rig->qp->qp_num);
		raise(SIGSTOP);
	}
	waitpid(server, NULL, WUNTRACED);
	return server;
}

static void stop_server(pid_t server)
{
	kill(server, SIGKILL);
	waitpid(server, NULL, 0);
}

static void fail_with(struct rig *rig, enum ibv_wc_status status)
{
	post_send(rig->qp, FAIL_WITH(status), 0, sge_in(rig->mr, 0));
	await(rig->cq, 1);
}

static void peer_is_killed(struct rig *rig)
{
	pid_t server = start_server(rig);

	stop_server(server);
	puts("waiting");
	say("server", (uintptr_t)server);
	getchar();
	fail_with(rig, IBV_WC_RETRY_EXC_ERR);
}

/* These two leave `run` no time to look. */
static void peer_is_killed_before(struct rig *rig)
{
	stop_server(start_server(rig));
	fail_with(rig, IBV_WC_REM_OP_ERR);
}

static void peer_is_killed_after(struct rig *rig)
{
	pid_t server = start_server(rig);

	fail_with(rig, IBV_WC_REM_OP_ERR);
	stop_server(server);
}

static void quick_exit_0(struct rig *rig)
{
	quick_exit(0);
}

static void exec_true(struct rig *rig)
{
	execl("/bin/true", "true", NULL);
}

static void crash_in_a_library(struct rig *rig)
{
	CHECK(setenv("PLUGIN_CRASHES", "", 1) == 0 && dlopen("libverbs_plugin.so", RTLD_NOW));
}

static void just_killed(struct rig *rig)
{
	raise(SIGKILL);
}

static void exit_3(struct rig *rig)
{
	exit(3);
}

enum { THREADS = 4, ROUNDS = 400 };

/* Posts on the shared QP and on short-lived ones, and takes whatever the shared CQ has. */
static void *churn(void *argument)
{
	static atomic_uint last_id;
	struct rig *rig = argument;
	struct ibv_wc completions[8];

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t id = atomic_fetch_add_explicit(&last_id, 1, memory_order_relaxed);
		post_send(rig->qp, id, SIGNALLED, sge_in(rig->mr, 0));
		post_receive(rig->qp, id, sge_in(rig->mr, 0));
		if (round % 10 == 0) {
			struct ibv_qp *qp = new_qp(rig, rig->cq, NULL);
			struct ibv_mr *mr = enrol(rig, map_pages(1, MAP_PRIVATE), PAGE);
			connect_qp(qp, rig->qp->qp_num);
			munmap(mr->addr, PAGE);
			post_write(qp, FAIL_WITH(IBV_WC_REM_ACCESS_ERR), 0, sge_in(mr, 0), mr);
			ibv_dereg_mr(mr);
			ibv_destroy_qp(qp);
		}
		while (ibv_poll_cq(rig->cq, 8, completions) > 0)
			continue;
	}
	return NULL;
}

static void threads(struct rig *rig)
{
	pthread_t all[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&all[i], NULL, churn, rig);
	for (int i = 0; i < THREADS; i++)
		pthread_join(all[i], NULL);
}

const struct test_case cases[] = {
	CASE(set_up),
	CASE(steady),
	CASE(failures),
	CASE(wrong_sge),
	CASE(same_wr_id),
	CASE(extended),
	CASE(stall),
	CASE(late_polls),
	CASE(waiting),
	CASE(shared_receives),
	CASE(lost_pages),
	CASE(killed),
	CASE(stale_key_and_wait),
	CASE(peer_is_killed),
	CASE(just_killed),
	CASE(exit_3),
	CASE(quick_exit_0),
	CASE(exec_true),
	CASE(crash_in_a_library),
	CASE(peer_is_killed_before),
	CASE(peer_is_killed_after),
	CASE(threads),
	CASE(unsignalled_stall),
	CASE(flushed_batch),
	CASE(giving_up),
	CASE(lost_under_a_receive),
	CASE(shared_pages),
	{ 0 },
};
