/* Shared memory that loses a mapping. Each request that truly uses lost pages has the id 1. */
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include "old_kernel.h"

enum { KEPT, LOST, WRITABLE = PROT_READ | PROT_WRITE };

__attribute__((constructor)) static void choose_kernel(void)
{
	if (getenv("OLD_KERNEL"))
		refuse_ioctls();
}

static int new_file(void)
{
	int file = memfd_create("shared", 0);

	CHECK(ftruncate(file, 4 * (off_t)PAGE) == 0);
	return file;
}

static char *map_file(int file, size_t first, size_t pages)
{
	char *memory = mmap(NULL, pages * PAGE, WRITABLE, MAP_SHARED, file, (off_t)(first * PAGE));

	CHECK(memory != MAP_FAILED);
	return memory;
}

static void use(struct rig *rig, const struct ibv_mr *mr, uint64_t wr_id)
{
	post_send(rig->qp, wr_id, 0, sge_in(mr, 0));
}

/* Two regions in one mapping. Only the second's page is mapped elsewhere too. */
static void take_both(struct rig *rig, void (*take)(char *memory))
{
	int file = new_file();
	char *memory = map_file(file, 1, 2);
	struct ibv_mr *first = enrol(rig, memory, PAGE), *second = enrol(rig, memory + PAGE, PAGE);

	map_file(file, 2, 1);
	errno = EDOM;
	take(memory);
	CHECK(*(volatile int *)&errno == EDOM);
	use(rig, first, LOST);
	use(rig, second, KEPT);
}

static void unmap_each(char *memory)
{
	CHECK(munmap(memory, PAGE) == 0 && munmap(memory + PAGE, PAGE) == 0);
}

static void map_over(char *memory)
{
	CHECK(mmap(memory, 2 * PAGE, WRITABLE, MAP_SHARED | MAP_FIXED, new_file(), 0) == memory);
}

static void move_over(char *memory)
{
	CHECK(mremap(map_pages(2, MAP_PRIVATE), 2 * PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
		     memory) == memory);
}

static void unmapped(struct rig *rig)
{
	take_both(rig, unmap_each);
}

static void mapped_over(struct rig *rig)
{
	take_both(rig, map_over);
}

static void moved_over(struct rig *rig)
{
	take_both(rig, move_over);
}

static void moved_away(struct rig *rig)
{
	struct ibv_mr *mr = enrol(rig, map_pages(1, MAP_SHARED), PAGE);
	struct ibv_mr *other = enrol(rig, map_pages(1, MAP_SHARED), PAGE);

	CHECK(mremap(mr->addr, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
		     map_pages(1, MAP_PRIVATE)) != MAP_FAILED);
	munmap(other->addr, PAGE);
	use(rig, mr, KEPT);
	use(rig, other, LOST);
}

static void detached(struct rig *rig)
{
	for (int attachments = 2; attachments; attachments--) {
		int segment = shmget(IPC_PRIVATE, PAGE, 0600);
		struct ibv_mr *mr = enrol(rig, shmat(segment, NULL, 0), PAGE);

		if (attachments == 2)
			shmat(segment, NULL, 0);
		shmctl(segment, IPC_RMID, NULL);
		CHECK(shmdt(mr->addr) == 0);
		use(rig, mr, attachments == 2 ? KEPT : LOST);
	}
}

/* The tracer sees neither the end of the first file's mapping nor the start of the second's. */
static void replaced_unseen(struct rig *rig)
{
	int twice = new_file();
	char *memory = map_file(new_file(), 0, 1);

	ibv_dereg_mr(enrol(rig, memory, PAGE));
	map_file(twice, 0, 1);
	CHECK(syscall(SYS_mmap, memory, PAGE, WRITABLE, MAP_SHARED | MAP_FIXED, twice, 0L) ==
	      (long)memory);
	struct ibv_mr *mr = enrol(rig, memory, PAGE);
	munmap(memory, PAGE);
	use(rig, mr, KEPT);
	munmap(rig->memory, PAGE);
	use(rig, rig->mr, LOST);
}

static void discarded(struct rig *rig)
{
	struct ibv_mr *mr = enrol(rig, map_file(new_file(), 0, 1), PAGE);

	CHECK(madvise(mr->addr, PAGE, MADV_DONTNEED) == 0);
	CHECK(madvise(rig->memory, PAGE, MADV_DONTNEED) == 0);
	use(rig, mr, KEPT);
	use(rig, rig->mr, LOST);
}

static void punched(struct rig *rig)
{
	int file = new_file();
	struct ibv_mr *mr = enrol(rig, map_file(file, 0, 1), PAGE);

	map_file(file, 0, 1);
	CHECK(madvise(mr->addr, PAGE, MADV_REMOVE) == 0);
	use(rig, mr, LOST);
}

/* What free gives back is private, whatever else cannot be told. */
static void no_descriptors(struct rig *rig)
{
	enum { LARGE = 1 << 20 };
	int file = new_file();
	char *memory = map_file(file, 0, 1), *block = malloc(LARGE);

	map_file(file, 0, 1);
	CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, 0 }) == 0);
	struct ibv_mr *shared = enrol(rig, memory, PAGE), *own = enrol(rig, block, LARGE);
	munmap(memory, PAGE);
	free(block);
	use(rig, shared, KEPT);
	use(rig, own, LOST);
}

const struct test_case cases[] = {
	CASE(unmapped),	      CASE(mapped_over),
	CASE(moved_over),     CASE(moved_away),
	CASE(detached),	      CASE(replaced_unseen),
	CASE(discarded),      CASE(punched),
	CASE(no_descriptors), { 0 },
};
