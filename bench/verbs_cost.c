/*
 * What the tracer adds to a post and to an empty poll, against the do-nothing stand-in provider.
 * One process has a traced context and one that the tracer never saw, and times them in turns.
 */
#include <time.h>

#include "rig.h"

enum { BATCH = 64, POLLS = 20000, ROUNDS = 2001 };

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* The completions are taken outside the timed part. */
#define TIME_POSTS(rig, post)                   \
	double start = now();                   \
	for (uint64_t i = 1; i <= BATCH; i++) { \
		post;                           \
	}                                       \
	double each = (now() - start) / BATCH;  \
	await((rig)->cq, BATCH);                \
	return each

static double sends(struct rig *rig)
{
	TIME_POSTS(rig, post_write(rig->qp, i, IBV_SEND_SIGNALED, sge_in(rig->mr, 0), rig->mr));
}

static double receives(struct rig *rig)
{
	TIME_POSTS(rig, post_receive(rig->qp, i, sge_in(rig->mr, 0)));
}

static void build_send(struct ibv_qp_ex *qp, uint64_t wr_id, const struct ibv_mr *mr)
{
	ibv_wr_start(qp);
	qp->wr_id = wr_id;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_send(qp);
	ibv_wr_set_sge(qp, mr->lkey, (uintptr_t)mr->addr, 8);
	ibv_wr_complete(qp);
}

static double built_sends(struct rig *rig)
{
	TIME_POSTS(rig, build_send((struct ibv_qp_ex *)rig->qp, i, rig->mr));
}

static double completions(struct rig *rig)
{
	for (uint64_t i = 0; i < BATCH; i++)
		post_send(rig->qp, i, IBV_SEND_SIGNALED, sge_in(rig->mr, 0));
	double start = now();
	for (int i = 0; i < BATCH; i++)
		await(rig->cq, 1);
	return (now() - start) / BATCH;
}

static double empty_polls(struct rig *rig)
{
	struct ibv_wc completion;
	double start = now();

	for (int i = 0; i < POLLS; i++)
		ibv_poll_cq(rig->cq, 1, &completion);
	return (now() - start) / POLLS;
}

static double empty_extended_polls(struct rig *rig)
{
	struct ibv_cq_ex *cq = ibv_create_cq_ex(rig->context, &(struct ibv_cq_init_attr_ex){ 0 });
	struct ibv_poll_cq_attr attr = { 0 };
	double start = now();

	for (int i = 0; i < POLLS; i++)
		ibv_start_poll(cq, &attr);
	double each = (now() - start) / POLLS;
	ibv_destroy_cq(ibv_cq_ex_to_cq(cq));
	return each;
}

void __libc_free(void *block);

/* The plain rig has no memory of its own, and goes round the tracer's free. */
static double frees(struct rig *rig)
{
	void (*release)(void *) = rig->memory ? free : __libc_free;
	double start = now();

	for (int i = 0; i < POLLS / 10; i++)
		release(malloc(64));
	return (now() - start) * 10 / POLLS;
}

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double median(double *times)
{
	qsort(times, ROUNDS, sizeof(*times), ascending);
	return times[ROUNDS / 2];
}

static void compare(const char *name, double (*measure)(struct rig *), struct rig *plain,
		    struct rig *traced)
{
	static double without[ROUNDS], with[ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		without[round] = measure(plain);
		with[round] = measure(traced);
	}
	printf("%-22s %9.1f %9.1f %9.1f\n", name, median(without), median(with),
	       median(with) - median(without));
}

static void cost(struct rig *traced)
{
	struct rig plain = { .context = standin_open_unseen(), .mr = traced->mr };

	CHECK(plain.context->ops.poll_cq != traced->context->ops.poll_cq);
	plain.pd = ibv_alloc_pd(plain.context);
	plain.cq = ibv_create_cq(plain.context, BATCH, NULL, NULL, 0);
	plain.qp = new_qp(&plain, plain.cq, NULL);
	printf("%-22s %9s %9s %9s\n", "median ns", "untraced", "traced", "added");
	compare("ibv_post_send", sends, &plain, traced);
	compare("ibv_post_recv", receives, &plain, traced);
	compare("ibv_wr_*", built_sends, &plain, traced);
	compare("empty ibv_poll_cq", empty_polls, &plain, traced);
	compare("empty ibv_start_poll", empty_extended_polls, &plain, traced);
	compare("one completion", completions, &plain, traced);
	compare("malloc and free", frees, &plain, traced);

	double start = now();
	for (int i = 0; i < POLLS; i++)
		now();
	printf("%-22s %9.1f\n", "clock_gettime (mean)", (now() - start) / POLLS);
}

const struct test_case cases[] = { CASE(cost), { 0 } };
