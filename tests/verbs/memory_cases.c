/* Registering memory, and taking it away again. */
#include <dlfcn.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/wait.h>

#include "rig.h"

static void forms(struct rig *rig)
{
	struct ibv_parent_domain_init_attr parent = { .pd = rig->pd };
	char *memory = rig->memory;

	(ibv_reg_mr_iova)(rig->pd, memory, 1, 0x1000, 0);
	ibv_reg_mr_iova2(rig->pd, memory, 2, 0x2000, IBV_ACCESS_ZERO_BASED);
	ibv_reg_dmabuf_mr(rig->pd, 64, 3, 0x3000, -1, 0);
	ibv_reg_dm_mr(rig->pd, NULL, 0, 4, IBV_ACCESS_ZERO_BASED);
	(ibv_reg_mr)(rig->pd, memory, 5, IBV_ACCESS_ON_DEMAND);
	standin_reg_mr_ex(rig->pd, &(struct standin_mr_request){ 6, 0, 1 | 4, .iova = 0x6000 });
	standin_reg_buf_mr(rig->pd, NULL, memory, 7, 0);
	enrol(&(struct rig){ .pd = ibv_alloc_parent_domain(rig->context, &parent) }, memory, 8);
	ibv_rereg_mr(rig->mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, memory, 9, 0);
}

static void refusals(struct rig *rig)
{
	char *memory = map_pages(3, MAP_PRIVATE), *hole = map_pages(3, MAP_PRIVATE);

	setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 4096, 4096 });
	CHECK(!enrol(rig, memory, REFUSED_LENGTH) && errno == ENOMEM);
	mprotect(memory + PAGE, PAGE, PROT_READ);
	munmap(hole + PAGE, PAGE);
	(ibv_reg_mr)(rig->pd, memory + PAGE - 1, REFUSED_LENGTH, IBV_ACCESS_LOCAL_WRITE);
	(ibv_reg_mr)(rig->pd, memory + PAGE - 1, REFUSED_LENGTH, IBV_ACCESS_REMOTE_READ);
	(ibv_reg_mr)(rig->pd, hole + PAGE - 1, REFUSED_LENGTH, 0);
	CHECK(ibv_dereg_mr(enrol(rig, rig->memory, BUSY_LENGTH)) == EBUSY);
}

static void closing(struct rig *rig)
{
	ibv_close_device(rig->context);
	munmap(rig->memory, PAGE);
}

static void vendors_open(struct rig *rig)
{
	rig->pd = ibv_alloc_pd(mlx5dv_open_device(NULL, NULL));
	ibv_dereg_mr(enrol(rig, rig->memory, 1));
	efadv_query_cq(rig->cq, NULL, 0);
}

static void direct(struct rig *rig)
{
	efadv_query_cq(rig->cq, NULL, 1);
	efadv_query_cq(rig->cq, NULL, 1);
}

static void expect(const void *start, size_t length)
{
	say("start", (uintptr_t)start);
	say("length", length);
}

static void unmap(struct rig *rig)
{
	expect(rig->memory + PAGE, PAGE);
	munmap(rig->memory + PAGE, 1);
	munmap(rig->memory + PAGE, 1);
}

static void map_over(struct rig *rig)
{
	expect(rig->memory, 2 * PAGE);
	CHECK(mmap(rig->memory, 2 * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		   0) == rig->memory);
}

static void shrink(struct rig *rig)
{
	expect(rig->memory + 3 * PAGE, PAGE);
	CHECK(mremap(rig->memory, 4 * PAGE, 2 * PAGE + 1, 0) == rig->memory);
}

static void move(struct rig *rig)
{
	char *target = map_pages(4, MAP_PRIVATE);

	expect(rig->memory, 4 * PAGE);
	CHECK(mremap(rig->memory, 4 * PAGE, 4 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target) ==
	      target);
}

static void dont_need(struct rig *rig)
{
	expect(rig->memory + PAGE, 2 * PAGE);
	madvise(rig->memory + PAGE, 2 * PAGE, MADV_DONTNEED);
}

static void lazy_free(struct rig *rig)
{
	expect(rig->memory, PAGE);
	madvise(rig->memory, PAGE, MADV_FREE);
}

static void punch(struct rig *rig)
{
	struct ibv_mr *mr = enrol(rig, map_pages(2, MAP_SHARED), 2 * PAGE);

	expect(mr->addr, PAGE);
	CHECK(madvise(mr->addr, PAGE, MADV_REMOVE) == 0);
}

static void detach(struct rig *rig)
{
	int segment = shmget(IPC_PRIVATE, 3 * PAGE, 0600);
	char *memory = shmat(segment, NULL, 0);

	shmctl(segment, IPC_RMID, NULL);
	enrol(rig, memory + 2 * PAGE, PAGE);
	madvise(memory + PAGE, PAGE, MADV_DONTFORK);
	expect(memory, 3 * PAGE);
	shmdt(memory);
}

static void lower_break(struct rig *rig)
{
	char *top = sbrk(0), *start = top + -(uintptr_t)top % PAGE;

	CHECK(brk(start + PAGE) == 0);
	enrol(rig, start, PAGE);
	expect(start, PAGE);
	sbrk(-(intptr_t)PAGE);
}

enum { LARGE = 1 << 20, MEDIUM = 100000, BLOCKS = 8 };

static void free_large(struct rig *rig)
{
	char *block = malloc(LARGE);

	enrol(rig, block, LARGE);
	expect(block - (uintptr_t)block % PAGE, LARGE + PAGE);
	free(block);
}

static void realloc_smaller(struct rig *rig)
{
	char *block = malloc(LARGE);

	enrol(rig, block, LARGE);
	expect(block - (uintptr_t)block % PAGE + LARGE / 2 + PAGE, LARGE / 2);
	rig->memory = realloc(block, LARGE / 2);
}

/* Says which of the region's pages are gone, by asking the kernel. */
static void *trim_heap(void *argument)
{
	char *blocks[BLOCKS];
	unsigned char resident;

	/* What the tracer and the stand-in allocate must not lie above the blocks. */
	ibv_dereg_mr(enrol(argument, ((struct rig *)argument)->memory, 1));
	for (int i = 0; i < BLOCKS; i++)
		blocks[i] = malloc(MEDIUM);
	char *page = blocks[BLOCKS - 1] + PAGE - (uintptr_t)blocks[BLOCKS - 1] % PAGE;
	enrol(argument, page, PAGE);
	say("inside", (uintptr_t)page);
	for (int i = 0; i < BLOCKS; i++)
		free(blocks[i]);
	CHECK(mincore(page, PAGE, &resident) != 0 || !(resident & 1));
	return NULL;
}

static void trim(struct rig *rig)
{
	trim_heap(rig);
}

static void trim_arena(struct rig *rig)
{
	pthread_t thread;

	pthread_create(&thread, NULL, trim_heap, rig);
	pthread_join(thread, NULL);
}

static void *free_small(void *rig)
{
	char *block = malloc(4 * PAGE), *above = malloc(4 * PAGE);

	enrol(rig, block, 4 * PAGE);
	free(block);
	return above;
}

static void harmless(struct rig *rig)
{
	char *shared = map_pages(1, MAP_SHARED), *pages = map_pages(3, MAP_PRIVATE);
	pthread_t thread;

	free_small(rig);
	pthread_create(&thread, NULL, free_small, rig);
	pthread_join(thread, NULL);
	madvise(enrol(rig, shared, PAGE)->addr, PAGE, MADV_DONTNEED);
	madvise(rig->memory, PAGE, MADV_WILLNEED);
	CHECK(munmap(rig->memory + 1, PAGE) == -1 && errno == EINVAL);
	(ibv_reg_mr)(rig->pd, pages, PAGE, IBV_ACCESS_ON_DEMAND);
	enrol(rig, pages + PAGE, PAGE);
	ibv_dereg_mr(enrol(rig, pages + 2 * PAGE, PAGE));
	munmap(pages, PAGE);
	munmap(pages + 2 * PAGE, PAGE);
	if (fork() == 0)
		_exit(munmap(rig->memory, PAGE));
	wait(NULL);
}

/* Seeded: the test replays what this says against a plain list. */
static void random_unmaps(struct rig *rig)
{
	enum { PAGES = 2000, REGIONS = 100 };
	char *memory = map_pages(PAGES + 8, MAP_PRIVATE);
	struct ibv_mr *regions[REGIONS] = { 0 };
	unsigned seed = 1;

	say("base", (uintptr_t)memory);
	for (int step = 0; step < 1500; step++) {
		int slot = rand_r(&seed) % REGIONS, first = rand_r(&seed) % PAGES;
		size_t pages = 1 + (size_t)rand_r(&seed) % 8;
		char *start = memory + (size_t)first * PAGE;
		if (step % 2) {
			printf("drop %d %zu\n", first, pages);
			madvise(start, pages * PAGE, MADV_DONTNEED);
			continue;
		}
		if (regions[slot])
			ibv_dereg_mr(regions[slot]);
		regions[slot] = enrol(rig, start, pages * PAGE);
		printf("enrol %d %zu %d\n", first, pages, slot);
	}
}

static void keeps_errno(struct rig *rig)
{
	char *block = malloc(LARGE);

	errno = EDOM;
	struct ibv_mr *mr = enrol(rig, block, LARGE);
	free(block);
	madvise(rig->memory, PAGE, MADV_DONTNEED);
	munmap(rig->memory + PAGE, PAGE);
	struct ibv_qp *qp = new_qp(rig, rig->cq, NULL);
	connect_qp(qp, 1);
	post_send(qp, FAIL_WITH(IBV_WC_LOC_PROT_ERR), 0, sge_in(mr, 0));
	await(rig->cq, 1);
	ibv_dereg_mr(mr);
	ibv_destroy_qp(qp);
	ibv_close_device(rig->context);
	CHECK(*(volatile int *)&errno == EDOM);
}

/* What libfabric and UCX do to find the functions that they hook. */
static void next_symbol(struct rig *rig)
{
	void *plugin = dlopen("libverbs_plugin.so", RTLD_NOW | RTLD_LOCAL);
	void *libc = dlopen("libc.so.6", RTLD_NOW);
	void *(*look_up)(void *, const char *) =
		(void *(*)(void *, const char *))dlsym(plugin, "look_up");
	void *(*look_up_version)(const char *) =
		(void *(*)(const char *))dlsym(plugin, "look_up_version");
	const char *const names[] = {
		"munmap", "mmap", "mremap", "madvise", "shmdt", "brk", "sbrk"
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		void *real = dlsym(libc, names[i]);

		CHECK(dlsym(RTLD_NEXT, names[i]) == real && dlsym(RTLD_DEFAULT, names[i]) == real);
		CHECK(look_up(RTLD_NEXT, names[i]) == real &&
		      look_up(RTLD_DEFAULT, names[i]) == real);
		CHECK(dlsym(dlopen(NULL, RTLD_NOW), names[i]) == real);
	}
	CHECK(!dlsym(RTLD_NEXT, "efadv_create_qp_ex") && dlerror());
	CHECK(look_up(RTLD_DEFAULT, "look_up") == (void *)look_up);
	CHECK(dlvsym(RTLD_NEXT, "ibv_alloc_pd", "IBVERBS_1.1") && !look_up_version("ibv_alloc_pd"));
	CHECK(!dlsym(RTLD_DEFAULT, "efadv_create_qp_ex") && dlerror() && !dlerror());
}

int old_twin(void);
__asm__(".symver old_twin, ibv_reg_dmabuf_mr@IBVERBS_1.0");

static void twins(struct rig *rig)
{
	void *library = dlopen("libibverbs.so.1", RTLD_NOW);

	CHECK(old_twin() == 10);
	CHECK(((int (*)(void))dlvsym(library, "ibv_reg_dmabuf_mr", "IBVERBS_1.0"))() == 10);
}

const struct test_case cases[] = {
	CASE(forms),	    CASE(refusals),    CASE(closing),	 CASE(direct),
	CASE(vendors_open), CASE(unmap),       CASE(map_over),	 CASE(shrink),
	CASE(move),	    CASE(dont_need),   CASE(lazy_free),	 CASE(punch),
	CASE(detach),	    CASE(lower_break), CASE(free_large), CASE(realloc_smaller),
	CASE(trim),	    CASE(trim_arena),  CASE(harmless),	 CASE(random_unmaps),
	CASE(keeps_errno),  CASE(next_symbol), CASE(twins),	 { 0 },
};
