/*
 * What the tracer adds to a post and to a poll, against the do-nothing stand-in provider.
 * One process has a traced context and one that the tracer never saw, and times them in turns.
 */
#include <pthread.h>

#include "rig.h"
#include "timing.h"

enum { BATCH = 64, POLLS = 20000, ROUNDS = 2001, THREADS = 4 };

/* The completions are taken outside the timed part. */
#define TIME_POSTS(rig, post)                     \
	double start = now_ns();                  \
	for (uint64_t i = 1; i <= BATCH; i++) {   \
		post;                             \
	}                                         \
	double each = (now_ns() - start) / BATCH; \
	await((rig)->cq, BATCH);                  \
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
	double start = now_ns();
	for (int i = 0; i < BATCH; i++)
		await(rig->cq, 1);
	return (now_ns() - start) / BATCH;
}

static double empty_polls(struct rig *rig)
{
	struct ibv_wc completion;
	double start = now_ns();

	for (int i = 0; i < POLLS; i++)
		ibv_poll_cq(rig->cq, 1, &completion);
	return (now_ns() - start) / POLLS;
}

static double empty_extended_polls(struct rig *rig)
{
	struct ibv_cq_ex *cq = ibv_create_cq_ex(rig->context, &(struct ibv_cq_init_attr_ex){ 0 });
	struct ibv_poll_cq_attr attr = { 0 };
	double start = now_ns();

	for (int i = 0; i < POLLS; i++)
		ibv_start_poll(cq, &attr);
	double each = (now_ns() - start) / POLLS;
	ibv_destroy_cq(ibv_cq_ex_to_cq(cq));
	return each;
}

void __libc_free(void *block);

/* The plain rig has no memory of its own, and goes round the tracer's free. */
static double frees(struct rig *rig)
{
	void (*release)(void *) = rig->memory ? free : __libc_free;
	double start = now_ns();

	for (int i = 0; i < POLLS / 10; i++)
		release(malloc(64));
	return (now_ns() - start) * 10 / POLLS;
}

static double clock_readings(struct rig *unused)
{
	struct timespec time;
	double start = now_ns();

	(void)unused;
	for (int i = 0; i < POLLS / 10; i++)
		clock_gettime(CLOCK_MONOTONIC, &time);
	return (now_ns() - start) * 10 / POLLS;
}

struct contest {
	struct rig plain, traced;
	double (*measure)(struct rig *);
	size_t rounds;
	pthread_barrier_t *start;
	double without, with; /* the medians */
};

static void *hold(void *context)
{
	struct contest *contest = context;
	double *without = calloc(2 * contest->rounds, sizeof(double));
	double *with = without + contest->rounds;

	CHECK(without);
	if (contest->start)
		pthread_barrier_wait(contest->start);
	for (size_t round = 0; round < contest->rounds; round++) {
		without[round] = contest->measure(&contest->plain);
		with[round] = contest->measure(&contest->traced);
	}
	contest->without = median_of(without, contest->rounds);
	contest->with = median_of(with, contest->rounds);
	free(without);
	return NULL;
}

static struct rig with_own_queues(struct rig rig)
{
	rig.cq = ibv_create_cq(rig.context, 4 * BATCH, NULL, NULL, 0);
	rig.qp = new_qp(&rig, rig.cq, NULL);
	connect_qp(rig.qp, 0x999);
	return rig;
}

/* That of the thread to whose posts the most is added. A median leaves out the others' turns. */
static struct contest dearest_of_threads(const struct contest *model, unsigned count)
{
	struct contest contests[THREADS];
	pthread_t threads[THREADS];
	pthread_barrier_t start;
	const struct contest *dearest = contests;

	pthread_barrier_init(&start, NULL, count);
	for (unsigned i = 0; i < count; i++) {
		contests[i] = (struct contest){ with_own_queues(model->plain),
						with_own_queues(model->traced), sends,
						.rounds = 20 * model->rounds, &start };
		CHECK(!pthread_create(&threads[i], NULL, hold, &contests[i]));
	}
	for (unsigned i = 0; i < count; i++) {
		pthread_join(threads[i], NULL);
		if (contests[i].with - contests[i].without > dearest->with - dearest->without)
			dearest = &contests[i];
	}
	return *dearest;
}

static void print_row(const char *name, const struct contest *contest, double clock,
		      const char *target)
{
	double added = contest->with - contest->without;

	printf("%-22s %9.1f %9.1f %9.1f %9.2f %9s\n", name, contest->without, contest->with, added,
	       added / clock, target);
}

static void cost(struct rig *traced)
{
	static const struct {
		const char *name;
		double (*measure)(struct rig *);
		const char *target;
	} rows[] = {
		{ "ibv_post_send", sends, "1 clock" },
		{ "ibv_post_recv", receives, "1 clock" },
		{ "ibv_wr_*", built_sends, "1 clock" },
		{ "one completion", completions, "1 clock" },
		{ "empty ibv_poll_cq", empty_polls, "2 ns" },
		{ "empty ibv_start_poll", empty_extended_polls, "2 ns" },
		{ "malloc and free", frees, "-" },
	};
	struct rig plain = { .context = standin_open_unseen(), .mr = traced->mr };

	CHECK(plain.context->ops.poll_cq != traced->context->ops.poll_cq);
	plain.pd = ibv_alloc_pd(plain.context);

	struct contest contest = { with_own_queues(plain), *traced, clock_readings,
				   .rounds = ROUNDS };

	hold(&contest);

	double clock = contest.without;

	printf("One clock is a call of clock_gettime: %.1f ns\n", clock);
	printf("%-22s %9s %9s %9s %9s %9s\n", "median ns", "untraced", "traced", "added", "clocks",
	       "at most");
	for (size_t i = 0; i < sizeof(rows) / sizeof(*rows); i++) {
		contest.measure = rows[i].measure;
		hold(&contest);
		print_row(rows[i].name, &contest, clock, rows[i].target);
	}

	struct contest alone = dearest_of_threads(&contest, 1);
	struct contest together = dearest_of_threads(&contest, THREADS);

	print_row("send, 1 thread", &alone, clock, "1 clock");
	print_row("send, worst of 4", &together, clock, "the same");
	printf("Among %d threads with QPs of their own, on %ld cores, %.2f times as much is added "
	       "as in one "
	       "alone.\nUntraced, a post took %.2f times as long: well over 1 means that they "
	       "shared a core.\n",
	       THREADS, sysconf(_SC_NPROCESSORS_ONLN),
	       (together.with - together.without) / (alone.with - alone.without),
	       together.without / alone.without);
}

const struct test_case cases[] = { CASE(cost), { 0 } };
