/*
 * Holds as many objects of one kind as COUNT in the environment says, all at once, and uses each.
 * It runs on the stand-in provider, and prints its own CPU time and peak memory for scale.py.
 */
#include <sys/resource.h>
#include <sys/wait.h>

#include "rig.h"

enum { REQUESTS = 16, REGION_BYTES = 64, THREAD_STACK = 256 << 10 };

static size_t count;
static double cpu_seconds, peak_mib;
static pthread_barrier_t all_running;

static void add_usage(const struct rusage *usage)
{
	cpu_seconds += (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
		       (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1e6;
	peak_mib += (double)usage->ru_maxrss / 1024;
}

static void measure(void (*load)(struct rig *), struct rig *rig)
{
	const char *wanted = getenv("COUNT");
	struct rusage usage;

	CHECK(wanted);
	count = strtoul(wanted, NULL, 10);
	load(rig);
	getrusage(RUSAGE_SELF, &usage);
	add_usage(&usage);
	printf("%f %f\n", cpu_seconds, peak_mib);
}

static struct ibv_qp *used_qp(struct rig *rig, struct ibv_cq *cq)
{
	struct ibv_qp *qp = new_qp(rig, cq, NULL);

	connect_qp(qp, 1);
	for (uint64_t i = 0; i < REQUESTS; i++) {
		post_receive(qp, i, sge_in(rig->mr, 0));
		post_send(qp, i, IBV_SEND_SIGNALED, sge_in(rig->mr, 0));
	}
	await(cq, 2 * REQUESTS);
	return qp;
}

static void hold_qps(struct rig *rig)
{
	struct ibv_qp **all = calloc(count, sizeof(struct ibv_qp *));

	for (size_t i = 0; i < count; i++)
		all[i] = used_qp(rig, rig->cq);
	for (size_t i = 0; i < count; i++)
		CHECK(ibv_destroy_qp(all[i]) == 0);
	free(all);
}

static void hold_regions(struct rig *rig)
{
	struct ibv_mr **all = calloc(count, sizeof(struct ibv_mr *));
	char *memory = map_pages(count * REGION_BYTES / PAGE + 1, MAP_PRIVATE);

	for (size_t i = 0; i < count; i++)
		all[i] = enrol(rig, memory + i * REGION_BYTES, REGION_BYTES);
	for (size_t i = 0; i < count; i++)
		CHECK(ibv_dereg_mr(all[i]) == 0);
	free(all);
}

static void *work_in_thread(void *argument)
{
	struct rig *rig = argument;
	struct ibv_cq *cq = ibv_create_cq(rig->context, 2 * REQUESTS, NULL, NULL, 0);
	struct ibv_qp *qp = used_qp(rig, cq);

	pthread_barrier_wait(&all_running);
	CHECK(ibv_destroy_qp(qp) == 0 && ibv_destroy_cq(cq) == 0);
	return NULL;
}

static void hold_threads(struct rig *rig)
{
	pthread_t *all = calloc(count, sizeof(*all));
	pthread_attr_t attr;

	pthread_barrier_init(&all_running, NULL, (unsigned)count);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, THREAD_STACK);
	for (size_t i = 0; i < count; i++)
		CHECK(pthread_create(&all[i], &attr, work_in_thread, rig) == 0);
	for (size_t i = 0; i < count; i++)
		pthread_join(all[i], NULL);
	free(all);
}

/* Its reading of `gate` ends once every process has closed the other end. */
static void work_in_process(char *memory, const int gate[2])
{
	struct rig rig = { .context = ibv_open_device(NULL) };
	char nothing;

	rig.pd = ibv_alloc_pd(rig.context);
	rig.mr = enrol(&rig, memory, PAGE);
	struct ibv_qp *qp = used_qp(&rig, ibv_create_cq(rig.context, 2 * REQUESTS, NULL, NULL, 0));
	CHECK(close(gate[1]) == 0 && read(gate[0], &nothing, 1) == 0);
	exit(ibv_destroy_qp(qp) || ibv_dereg_mr(rig.mr));
}

static void hold_processes(struct rig *rig)
{
	struct rusage usage;
	int gate[2], status;

	CHECK(pipe(gate) == 0);
	for (size_t i = 0; i < count; i++)
		if (fork() == 0)
			work_in_process(rig->memory, gate);
	close(gate[1]);
	for (size_t i = 0; i < count; i++) {
		CHECK(wait4(-1, &status, 0, &usage) > 0 && status == 0);
		add_usage(&usage);
	}
}

static void qps(struct rig *rig)
{
	measure(hold_qps, rig);
}

static void regions(struct rig *rig)
{
	measure(hold_regions, rig);
}

static void threads(struct rig *rig)
{
	measure(hold_threads, rig);
}

static void processes(struct rig *rig)
{
	measure(hold_processes, rig);
}

const struct test_case cases[] = {
	CASE(qps), CASE(regions), CASE(threads), CASE(processes), { 0 },
};
