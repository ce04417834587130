/* Illegal and unusual calls. Each says what it got, which must be the same traced and untraced. */
#include <fcntl.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "rig.h"

#define NOWHERE ((void *)8)

static struct rig *current;

/* Whether failures are still found afterwards is for the test to see. */
static void fail_a_send(struct rig *rig, struct ibv_qp *qp)
{
	post_send(qp, FAIL_WITH(IBV_WC_LOC_PROT_ERR), 0, sge_in(rig->mr, 4 * PAGE));
	await(rig->cq, 1);
}

static void rereg(struct rig *rig)
{
	struct ibv_pd *other = ibv_alloc_pd(rig->context);

	say("moved", !ibv_rereg_mr(rig->mr, IBV_REREG_MR_CHANGE_PD, other, NULL, 0, 0));
	say("refused", !!ibv_rereg_mr(rig->mr, IBV_REREG_MR_CHANGE_PD, NOWHERE, NULL, 0, 1));
	say("errno", (uintptr_t)errno);
}

static void cyclic_chains(struct rig *rig)
{
	struct ibv_srq *srq =
		ibv_create_srq(rig->pd, &(struct ibv_srq_init_attr){ .attr = { 16, 1, 0 } });
	struct ibv_recv_wr *bad, receive = { NEVER_COMPLETE, .next = &receive };
	struct ibv_send_wr *bad_send, second, first = { NEVER_COMPLETE, .next = &second };

	second = (struct ibv_send_wr){ NEVER_COMPLETE, .next = &first };
	say("shared", (uintptr_t)ibv_post_srq_recv(srq, &receive, &bad));
	say("receive", (uintptr_t)ibv_post_recv(rig->qp, &receive, &bad));
	say("send", (uintptr_t)ibv_post_send(rig->qp, &first, &bad_send));
	say("bad", bad_send == &first);
	fail_a_send(rig, rig->qp);
}

static void refused_unread(struct rig *rig)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(rig->qp);
	struct ibv_send_wr *bad, wr = { .next = NOWHERE, .sg_list = NOWHERE, .num_sge = 1000 };
	struct ibv_recv_wr *bad_receive, receive = { .next = NOWHERE, .num_sge = -1 };
	char *edge = map_pages(2, MAP_PRIVATE) + PAGE;
	struct ibv_data_buf *last = (struct ibv_data_buf *)(void *)edge - 1;

	say("send", (uintptr_t)ibv_post_send(rig->qp, &wr, &bad));
	say("receive", (uintptr_t)ibv_post_recv(rig->qp, &receive, &bad_receive));
	mprotect(edge, PAGE, PROT_NONE);
	last->length = PAGE;
	ibv_wr_start(qp);
	ibv_wr_send(qp);
	ibv_wr_set_sge_list(qp, 1000, NOWHERE);
	ibv_wr_send(qp);
	ibv_wr_set_inline_data_list(qp, 1000, last);
	ibv_wr_abort(qp);
	fail_a_send(rig, rig->qp);
}

/* Nothing in their numbers of SGEs shows that these will be refused. */
static void refused_for_other_reasons(struct rig *rig)
{
	struct ibv_qp *idle = new_qp(rig, rig->cq, NULL), *full = new_qp(rig, rig->cq, NULL);
	struct ibv_sge large = { (uintptr_t)rig->memory, 1000, rig->mr->lkey };
	struct ibv_send_wr *bad, wild = { REFUSE, NOWHERE, NOWHERE, 1, .opcode = IBV_WR_SEND };
	struct ibv_send_wr dangling = { REFUSE, NOWHERE, &large, 1, .opcode = IBV_WR_SEND };
	struct ibv_recv_wr *bad_receive, receive = { REFUSE, NOWHERE, &large, 1 };

	say("idle", (uintptr_t)ibv_post_send(idle, &wild, &bad));
	say("reset", (uintptr_t)ibv_post_recv(idle, &receive, &bad_receive));
	connect_qp(full, 1);
	for (int i = 0; i < 64; i++)
		post_send(full, 0, 0, large);
	say("full", (uintptr_t)ibv_post_send(full, &dangling, &bad));
	dangling.send_flags = IBV_SEND_INLINE;
	say("inline", (uintptr_t)ibv_post_send(rig->qp, &dangling, &bad));
	fail_a_send(rig, rig->qp);
}

static void more_than_promised(struct rig *rig)
{
	enum { SGES = 6 };
	struct ibv_sge list[SGES];
	struct ibv_send_wr *bad, wr = { FAIL_WITH(IBV_WC_LOC_PROT_ERR), .sg_list = list,
					.num_sge = SGES, .opcode = IBV_WR_SEND };

	for (size_t i = 0; i < SGES; i++)
		list[i] = sge_in(rig->mr, i == 2 ? 4 * PAGE : 0);
	say("send", (uintptr_t)ibv_post_send(rig->qp, &wr, &bad));
	await(rig->cq, 1);
}

static void *complete_batch(void *verbs)
{
	say("batch", (uintptr_t)ibv_wr_complete(ibv_qp_to_qp_ex(verbs)));
	return NULL;
}

static void batch(struct ibv_qp *verbs)
{
	ibv_wr_start(ibv_qp_to_qp_ex(verbs));
	complete_batch(verbs);
}

static void destroy_in_batch(struct rig *rig)
{
	ibv_wr_start(ibv_qp_to_qp_ex(rig->qp));
	say("destroyed", (uintptr_t)ibv_destroy_qp(rig->qp));

	struct ibv_qp *next = new_qp(rig, rig->cq, NULL);

	batch(next);
	fail_a_send(rig, next);
}

static void devx_modify(struct rig *rig)
{
	mlx5dv_devx_qp_modify(rig->qp, NULL, 0, NULL, 0);
	batch(rig->qp);
	batch(rig->qp);
	fail_a_send(rig, rig->qp);
}

static void batch_across_threads(struct rig *rig)
{
	pthread_t thread;

	complete_batch(rig->qp);
	ibv_wr_start(ibv_qp_to_qp_ex(rig->qp));
	pthread_create(&thread, NULL, complete_batch, rig->qp);
	pthread_join(thread, NULL);
	fail_a_send(rig, rig->qp);
}

static void modify_in_batch(struct rig *rig)
{
	ibv_wr_start(ibv_qp_to_qp_ex(rig->qp));
	mlx5dv_devx_qp_modify(rig->qp, NULL, 0, NULL, 0);
	complete_batch(rig->qp);
	batch(rig->qp);
	fail_a_send(rig, rig->qp);
}

static void *start_batch(void *verbs)
{
	ibv_wr_start(ibv_qp_to_qp_ex(verbs));
	return NULL;
}

static void batch_never_ended(struct rig *rig)
{
	pthread_t thread;

	pthread_create(&thread, NULL, start_batch, rig->qp);
	pthread_join(thread, NULL);
	batch(rig->qp);
	fail_a_send(rig, rig->qp);
}

static void cq_flags(struct rig *rig)
{
	struct ibv_cq_init_attr_ex attrs[3] = { 0 };

	errno = EDOM;
	bool made = mlx5dv_create_cq(rig->context, &attrs[0], NULL) &&
		    efadv_create_cq(rig->context, &attrs[1], NULL, 0) &&
		    ibv_create_cq_ex(rig->context, &attrs[2]);
	say("errno", (uintptr_t)errno);
	CHECK(made);
	for (int i = 0; i < 3; i++)
		say("size_and_flags", attrs[i].cqe + attrs[i].wc_flags);
}

static sigjmp_buf way_out;

static void post_again(int signal)
{
	post_send(current->qp, 1, 0, sge_in(current->mr, 0));
}

static void jump_out(int signal)
{
	siglongjmp(way_out, 1);
}

static void tear_down(int signal)
{
	say("destroyed", (uintptr_t)ibv_destroy_qp(current->qp));
	say("released", (uintptr_t)ibv_dereg_mr(current->mr));
	exit(0);
}

static void interrupt_a_post(struct rig *rig, void (*handler)(int))
{
	current = rig;
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = handler }, NULL);
	if (!sigsetjmp(way_out, 1))
		post_send(rig->qp, INTERRUPT, 0, sge_in(rig->mr, 0));
	fail_a_send(rig, rig->qp);
}

static void post_in_handler(struct rig *rig)
{
	interrupt_a_post(rig, post_again);
}

static void jump_from_handler(struct rig *rig)
{
	interrupt_a_post(rig, jump_out);
}

static void destroy_in_handler(struct rig *rig)
{
	interrupt_a_post(rig, tear_down);
}

enum { PAGES_TO_UNMAP = 2000 };
static char *volatile next_page, *last_page;

static void unmap_a_page(int signal)
{
	if (next_page < last_page && !munmap(next_page, PAGE))
		next_page += PAGE;
}

static int stop_at_once(struct dl_phdr_info *library, size_t size, void *unused)
{
	return 1;
}

/* The handler interrupts the loader's lock, and then the tracer's own. */
static void unmap_in_handler(struct rig *rig)
{
	next_page = enrol(rig, map_pages(PAGES_TO_UNMAP, MAP_PRIVATE), PAGES_TO_UNMAP * PAGE)->addr;
	last_page = next_page + PAGES_TO_UNMAP * PAGE;
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = unmap_a_page }, NULL);
	while (next_page < last_page) {
		char *before = next_page;
		bool is_first_half = last_page - before > PAGES_TO_UNMAP / 2 * (ptrdiff_t)PAGE;

		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 100 }, NULL);
		while (next_page == before && is_first_half)
			dl_iterate_phdr(stop_at_once, NULL);
		while (next_page == before)
			ibv_unimport_pd(ibv_import_pd(rig->context, 1));
	}
	say("unmapped", PAGES_TO_UNMAP);
}

static void unmap_on_a_small_stack(struct rig *rig)
{
	size_t size = (size_t)MINSIGSTKSZ + 2048, pages = size / PAGE + 1;
	char *guard = map_pages(1 + pages, MAP_PRIVATE);

	next_page = rig->memory;
	last_page = next_page + 2 * PAGE;
	unmap_a_page(0);
	mprotect(guard, PAGE, PROT_NONE);
	CHECK(sigaltstack(&(stack_t){ .ss_sp = guard + PAGE, .ss_size = size }, NULL) == 0);
	sigaction(SIGUSR2,
		  &(struct sigaction){ .sa_handler = unmap_a_page, .sa_flags = SA_ONSTACK }, NULL);
	raise(SIGUSR2);
	say("unmapped", next_page == last_page);
}

#define COUNTER "ports/1/hw_counters/rcvd_rnr_err"

static void *poll_one(void *cq)
{
	await(cq, 1);
	return NULL;
}

/* Only for the tracer: one thread is stuck reading the RNR counter, and another goes on. */
static void slow_counter(struct rig *rig)
{
	pthread_t thread;

	CHECK(unlink(COUNTER) == 0 && mkfifo(COUNTER, 0600) == 0);
	post_send(rig->qp, FAIL_WITH(IBV_WC_RETRY_EXC_ERR), 0, sge_in(rig->mr, 0));
	pthread_create(&thread, NULL, poll_one, rig->cq);
	int counter = open(COUNTER, O_WRONLY);
	post_send(rig->qp, 1, IBV_SEND_SIGNALED, sge_in(rig->mr, 0));
	CHECK(unlink(COUNTER) == 0);
	await(rig->cq, 1);
	CHECK(write(counter, "12\n", 3) == 3 && close(counter) == 0);
	pthread_join(thread, NULL);
}

static volatile sig_atomic_t looks;

/* Takes every lock that a post takes. The query fails, as on a kernel before 6.11. */
static void on_look(int signal)
{
	looks++;
	post_again(signal);
	ibv_unimport_pd(ibv_import_pd(current->context, 1));
	errno = ENOTTY;
}

/* The tracer begins each look at the mappings with an ioctl. */
static void post_from_unmapped(struct rig *rig, char *memory)
{
	struct sock_filter trap[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct ibv_mr *mr = enrol(rig, memory, PAGE);

	current = rig;
	sigaction(SIGSYS, &(struct sigaction){ .sa_handler = on_look }, NULL);
	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, trap }) == 0);
	munmap(memory, PAGE);
	post_send(rig->qp, 2, 0, sge_in(mr, 0));
	say("looks", (uintptr_t)looks);
}

static void anonymous_pages_unmapped(struct rig *rig)
{
	post_from_unmapped(rig, map_pages(1, MAP_SHARED));
}

static void anonymous_pages_mapped_twice(struct rig *rig)
{
	char *memory = map_pages(1, MAP_SHARED);

	CHECK(mremap(memory, 0, PAGE, MREMAP_MAYMOVE) != MAP_FAILED);
	post_from_unmapped(rig, memory);
}

static void file_pages_unmapped(struct rig *rig)
{
	int file = memfd_create("shared", 0);

	CHECK(ftruncate(file, (off_t)PAGE) == 0);
	post_from_unmapped(rig, mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
}

const struct test_case cases[] = {
	CASE(rereg),
	CASE(cyclic_chains),
	CASE(refused_unread),
	CASE(refused_for_other_reasons),
	CASE(more_than_promised),
	CASE(destroy_in_batch),
	CASE(devx_modify),
	CASE(batch_across_threads),
	CASE(modify_in_batch),
	CASE(batch_never_ended),
	CASE(cq_flags),
	CASE(post_in_handler),
	CASE(jump_from_handler),
	CASE(destroy_in_handler),
	CASE(unmap_in_handler),
	CASE(unmap_on_a_small_stack),
	CASE(slow_counter),
	CASE(anonymous_pages_unmapped),
	CASE(anonymous_pages_mapped_twice),
	CASE(file_pages_unmapped),
	{ 0 },
};
