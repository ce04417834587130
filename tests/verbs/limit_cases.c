/* Programs that go past the tracer's limits (docs/reference/limits.md). */
#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "rig.h"
#include "tracepoint/shared.h"

enum { QPS = 2100, REGIONS = 20000, REGION_BYTES = 64, LAST_REQUEST = 77 };

static void fail_on(struct rig *rig, struct ibv_qp *qp)
{
	struct ibv_wc completion;

	post_send(qp, FAIL_WITH(IBV_WC_RETRY_EXC_ERR) + LAST_REQUEST, 0, sge_in(rig->mr, 0));
	CHECK(ibv_poll_cq(rig->cq, 1, &completion) == 1);
	say("status", completion.status);
}

static struct ibv_qp *connected_qp(struct rig *rig)
{
	struct ibv_qp *qp = new_qp(rig, rig->cq, NULL);

	connect_qp(qp, 1);
	return qp;
}

static void many_queues(struct rig *rig)
{
	for (int i = 0; i < QPS; i++)
		new_qp(rig, rig->cq, NULL);
	fail_on(rig, connected_qp(rig));
}

static void many_queues_in_turn(struct rig *rig)
{
	for (int i = 0; i < QPS; i++)
		CHECK(ibv_destroy_qp(new_qp(rig, rig->cq, NULL)) == 0);
	fail_on(rig, connected_qp(rig));
}

/* Every other region is released, and then each page is dropped under the rest. */
static void many_regions(struct rig *rig)
{
	static struct ibv_mr *regions[REGIONS];
	size_t pages = (size_t)REGIONS * REGION_BYTES / PAGE + 1;
	char *memory = map_pages(pages, MAP_PRIVATE);

	for (size_t i = 0; i < REGIONS; i++)
		regions[i] = enrol(rig, memory + i * REGION_BYTES, REGION_BYTES);
	for (size_t i = 0; i < REGIONS; i += 2)
		CHECK(ibv_dereg_mr(regions[i]) == 0);
	munmap(memory, pages * PAGE);
	for (size_t i = 1; i < REGIONS; i += 100)
		post_send(rig->qp, i, 0, sge_in(regions[i], 0));
	fail_on(rig, rig->qp);
}

/* The heap has room for the stand-in's regions, and nothing more can be mapped. */
static void no_memory(struct rig *rig)
{
	struct rlimit limit;

	mallopt(M_TRIM_THRESHOLD, 64 << 20);
	mallopt(M_MMAP_MAX, 0);
	free(malloc(8 << 20));
	getrlimit(RLIMIT_AS, &limit);
	CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){ 0, limit.rlim_max }) == 0);
	for (int i = 0; i < REGIONS / 4; i++)
		CHECK(enrol(rig, rig->memory, 1));
	struct ibv_mr *last = enrol(rig, rig->memory, PAGE);
	post_send(rig->qp, 1, IBV_SEND_SIGNALED, sge_in(last, 0));
	await(rig->cq, 1);
	CHECK(ibv_dereg_mr(last) == 0 && setrlimit(RLIMIT_AS, &limit) == 0);
	fail_on(rig, rig->qp);
}

/* Neighbours with other rights cannot be merged. */
static void no_mappings(struct rig *rig)
{
	for (int rights = PROT_READ;
	     mmap(NULL, PAGE, rights, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;)
		rights ^= PROT_READ;
	fail_on(rig, connected_qp(rig));
}

/* NULL if the program is not traced. */
static struct shared_session *map_session(void)
{
	const char *way = getenv(SESSION_VARIABLE);

	if (!way)
		return NULL;
	int fd = (int)strtol(strchr(way, ':') + 1, NULL, 10);
	struct shared_session *session =
		mmap(NULL, sizeof(*session), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	CHECK(session != MAP_FAILED);
	return session;
}

/* Takes the places of thousands of kinds of event, then runs NEXT, which has one more. */
static void no_event_types(struct rig *rig)
{
	struct shared_session *session = map_session();

	for (size_t i = 0; session && i < MAX_EVENT_TYPES; i++)
		atomic_compare_exchange_strong(&session->types[i].hash, &(uint64_t){ 0 }, 1);
	execl("/bin/sh", "sh", "-c", "$NEXT >/dev/null", NULL);
	abort();
}

/* Stands in for the tens of thousands of threads and queues that it would take. */
static void use_up_blocks(void)
{
	struct shared_session *session = map_session();

	for (size_t i = 0; session && i < MAX_BLOCKS; i++)
		atomic_compare_exchange_strong(&session->blocks[i].state, &(uint32_t){ BLOCK_FREE },
					       BLOCK_CLAIMED);
}

static void no_block_for_a_queue(struct rig *rig)
{
	use_up_blocks();
	fail_on(rig, connected_qp(rig));
}

static void *fail_in_thread(void *rig)
{
	fail_on(rig, ((struct rig *)rig)->qp);
	return NULL;
}

static void no_block_for_a_thread(struct rig *rig)
{
	pthread_t thread;

	use_up_blocks();
	CHECK(pthread_create(&thread, NULL, fail_in_thread, rig) == 0);
	pthread_join(thread, NULL);
}

static void no_block_for_a_process(struct rig *rig)
{
	int status;

	use_up_blocks();
	if (fork() == 0) {
		execl("/proc/self/exe", "limit_cases", "only_fail", NULL);
		abort();
	}
	CHECK(wait(&status) > 0 && status == 0);
}

static struct ibv_qp *qp_with(struct rig *rig, uint32_t depth, uint32_t sges)
{
	struct ibv_qp_init_attr attr = { .send_cq = rig->cq,
					 .recv_cq = rig->cq,
					 .cap = { depth, 1, sges, 1, 0 },
					 .qp_type = IBV_QPT_RC };
	struct ibv_qp *qp = ibv_create_qp(rig->pd, &attr);

	connect_qp(qp, 1);
	return qp;
}

/* With `excess` 0, both are just within their limits. */
static void fill_queue_and_list(struct rig *rig, uint32_t excess)
{
	enum { LARGEST_RING = 1 << 20, MOST_SGES = 64 };
	struct ibv_qp *deep = qp_with(rig, LARGEST_RING + excess, 1);
	struct ibv_sge list[MOST_SGES + 1] = { 0 };
	struct ibv_send_wr *bad, wr = { .sg_list = list,
					.num_sge = (int)(MOST_SGES + excess),
					.opcode = IBV_WR_SEND };

	for (uint32_t i = 0; i < LARGEST_RING + excess; i++)
		post_send(deep, i, 0, sge_in(rig->mr, 0));
	say("result", (uintptr_t)ibv_post_send(qp_with(rig, 1, MOST_SGES + 1), &wr, &bad));
}

static void largest_queue_and_list(struct rig *rig)
{
	fill_queue_and_list(rig, 0);
}

static void larger_queue_and_list(struct rig *rig)
{
	fill_queue_and_list(rig, 1);
}

static void only_fail(struct rig *rig)
{
	fail_on(rig, rig->qp);
}

const struct test_case cases[] = {
	CASE(many_queues),
	CASE(many_queues_in_turn),
	CASE(many_regions),
	CASE(no_memory),
	CASE(no_mappings),
	CASE(no_event_types),
	CASE(no_block_for_a_queue),
	CASE(no_block_for_a_thread),
	CASE(no_block_for_a_process),
	CASE(largest_queue_and_list),
	CASE(larger_queue_and_list),
	CASE(only_fail),
	{ 0 },
};
