/*
 * What traced calls on memory cost among 20,000 more mappings, against 20 more, on the do-nothing
 * stand-in provider. The two take turns. The crowd lies below the memory that is timed, so that it
 * comes first in /proc/self/maps.
 */
#include <sys/shm.h>

#include "old_kernel.h"
#include "timing.h"

enum { FEW = 20, MANY = 20000, TURNS = 7, CALLS = 31, MOST_TIMES = 2 };

static int file;
static char *place, *crowd;

static void map_at_place(int flags, int fd)
{
	CHECK(mmap(place, PAGE, PROT_READ | PROT_WRITE, flags | MAP_FIXED, fd, 0) == place);
	*place = 1;
}

static void map_private(void)
{
	map_at_place(MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

static void map_shared(void)
{
	map_at_place(MAP_SHARED | MAP_ANONYMOUS, -1);
}

static void map_memfd(void)
{
	map_at_place(MAP_SHARED, file);
}

static void map_segment(void)
{
	int segment = shmget(IPC_PRIVATE, PAGE, 0600);

	CHECK(shmat(segment, place, SHM_REMAP) == place && shmctl(segment, IPC_RMID, NULL) == 0);
	*place = 1;
}

static void unmap(void)
{
	CHECK(munmap(place, PAGE) == 0);
}

static void discard(void)
{
	CHECK(madvise(place, PAGE, MADV_DONTNEED) == 0);
}

static void detach(void)
{
	CHECK(shmdt(place) == 0);
}

/* Each call is on a new mapping, so that nothing learnt of the last one helps. */
static const struct row {
	const char *name;
	void (*map)(void);
	void (*take_away)(void); /* While it is registered. NULL to time the registration. */
} rows[] = {
	{ "register MAP_SHARED", map_shared, NULL },
	{ "register a memfd", map_memfd, NULL },
	{ "register a SysV segment", map_segment, NULL },
	{ "register private memory", map_private, NULL },
	{ "munmap private, registered", map_private, unmap },
	{ "madvise private, registered", map_private, discard },
	{ "munmap shared, registered", map_memfd, unmap },
	{ "shmdt, registered", map_segment, detach },
};

enum { ROWS = sizeof(rows) / sizeof(*rows) };

static double time_call(struct rig *rig, const struct row *row)
{
	row->map();
	double start = now_ns();
	struct ibv_mr *mr = (ibv_reg_mr)(rig->pd, place, PAGE, ALL_ACCESS);
	double took = 0;

	if (row->take_away) {
		start = now_ns();
		row->take_away();
		took = now_ns() - start;
	}
	CHECK(ibv_dereg_mr(mr) == 0);
	return row->take_away ? took : now_ns() - start;
}

/* Neighbours with other rights cannot be merged. */
static void split_crowd(size_t mappings)
{
	CHECK(mprotect(crowd, MANY * PAGE, PROT_READ | PROT_WRITE) == 0);
	for (size_t i = 0; i < mappings; i += 2)
		CHECK(mprotect(crowd + i * PAGE, PAGE, PROT_READ) == 0);
}

static void compare(struct rig *rig, const char *kernel)
{
	static double times[ROWS][2][TURNS * CALLS];

	for (size_t turn = 0; turn < TURNS; turn++) {
		for (int is_crowded = 0; is_crowded < 2; is_crowded++) {
			split_crowd(is_crowded ? MANY : FEW);
			for (size_t row = 0; row < ROWS; row++)
				for (size_t call = 0; call < CALLS; call++)
					times[row][is_crowded][turn * CALLS + call] =
						time_call(rig, &rows[row]);
		}
	}
	printf("\n%-28s %9d %9d %7s\n", kernel, FEW, MANY, "times");
	for (size_t row = 0; row < ROWS; row++) {
		double few = median_of(times[row][0], (size_t)TURNS * CALLS),
		       many = median_of(times[row][1], (size_t)TURNS * CALLS);

		printf("%-28s %9.0f %9.0f %7.2f", rows[row].name, few, many, many / few);
		if (!rows[row].take_away)
			printf("  (at most %d)", MOST_TIMES);
		putchar('\n');
	}
}

static void cost(struct rig *rig)
{
	CHECK(getenv("RDMATRACE_SESSION"));
	file = memfd_create("shared", 0);
	CHECK(ftruncate(file, (off_t)PAGE) == 0);
	crowd = map_pages(MANY + 1, MAP_PRIVATE);
	place = crowd + MANY * PAGE;
	puts("Median ns of a traced call, by the mappings around it. \"register\" includes "
	     "ibv_dereg_mr.");
	compare(rig, "This kernel");
	refuse_ioctls();
	compare(rig, "Without PROCMAP_QUERY");
}

const struct test_case cases[] = { CASE(cost), { 0 } };
