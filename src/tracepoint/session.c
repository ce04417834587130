/* Finds the memory that `rdmatrace run` shares, and makes this process known there. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracepoint/internal.h"

enum { JOINING = -1, REFUSED = -2 };

static const uint64_t no_time;
const uint64_t *rdmatrace_coarse_time = &no_time;
struct shared_session *rdmatrace_session;
struct process *rdmatrace_process;
bool rdmatrace_keeps_all;

/* Two ways to the file: a program may close its descriptors, or lose the right to look at run's. */
static char paths[2][48];
static unsigned long long inode;

void *rdmatrace_map(void *address, size_t size, int flags, int fd, uint64_t offset)
{
#ifdef SYS_mmap2
	long mapped = syscall(SYS_mmap2, address, size, PROT_READ | PROT_WRITE, flags, fd,
			      (unsigned long)(offset / 4096));
#elif defined(__s390x__)
	long mapped = (long)mmap(address, size, PROT_READ | PROT_WRITE, flags, fd, (off_t)offset);
#else
	long mapped = syscall(SYS_mmap, address, size, PROT_READ | PROT_WRITE, flags, fd, offset);
#endif

	return mapped == -1 ? NULL : (void *)mapped;
}

/* The descriptor's number may be another file's by now, which must not even be opened. */
static int open_session(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct stat status;

		if (stat(paths[i], &status) || status.st_ino != inode || status.st_nlink ||
		    !S_ISREG(status.st_mode))
			continue;

		/* open() and close() would be points of cancellation. */
		int fd = (int)syscall(SYS_openat, AT_FDCWD, paths[i],
				      O_RDWR | O_CLOEXEC | O_LARGEFILE);

		if (fd >= 0)
			return fd;
	}
	return -1;
}

static void *map_session(uint64_t offset, size_t size)
{
	int fd = open_session();

	if (fd < 0)
		return NULL;

	void *memory = rdmatrace_map(NULL, size, MAP_SHARED, fd, offset);

	syscall(SYS_close, fd);
	if (memory)
		syscall(SYS_madvise, memory, size, MADV_DONTDUMP);
	return memory;
}

static bool claim_block(uint32_t *index)
{
	struct shared_session *session = rdmatrace_session;

	for (uint32_t first = atomic_load(&session->likely_free), n = 0; n < MAX_BLOCKS; n++) {
		uint32_t i = (first + n) % MAX_BLOCKS;
		uint32_t state = atomic_load(&session->blocks[i].state);

		if (state != BLOCK_FREE ||
		    !atomic_compare_exchange_strong(&session->blocks[i].state, &state,
						    BLOCK_CLAIMED))
			continue;

		uint32_t limit = atomic_load(&session->block_limit);

		while (limit <= i &&
		       !atomic_compare_exchange_weak(&session->block_limit, &limit, i + 1))
			;
		/* Unless `run` has freed an earlier one meanwhile. */
		atomic_compare_exchange_strong(&session->likely_free, &first, i + 1);
		*index = i;
		return true;
	}
	return false;
}

void rdmatrace_set_block(uint32_t index, enum block_state state)
{
	atomic_store(&rdmatrace_session->blocks[index].state, state);
	atomic_fetch_add(&rdmatrace_session->changes, 1);
	wake_run();
}

void *rdmatrace_add_block(enum block_state state, struct shared_area area, uint32_t *index)
{
	struct shared_session *session = rdmatrace_session;
	void *memory = NULL;

	if (!claim_block(index))
		return NULL;
	area.member = rdmatrace_process->member;
	area.offset = atomic_fetch_add(&session->next_offset, round_up(area.size, BLOCK_ALIGNMENT));
	if (area.offset + area.size <= session->file_size)
		memory = map_session(area.offset, (size_t)area.size);
	session->blocks[*index].area = area;
	rdmatrace_set_block(*index, memory ? state : BLOCK_FREE);
	return memory;
}

static bool lock_for_life(uint32_t index)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = index, .l_len = 1 };
	int fd = open_session();

	if (fd < 0)
		return false;

	void *holder =
		fcntl(fd, F_OFD_SETLK, &lock) ? NULL : rdmatrace_map(NULL, 1, MAP_SHARED, fd, 0);

	if (holder)
		syscall(SYS_madvise, holder, 1, MADV_DONTFORK);
	syscall(SYS_close, fd);
	return holder;
}

static int become_member(struct process *process)
{
	const void *random = (const void *)getauxval(AT_RANDOM);
	struct stat pids = { 0 };
	int pid = getpid();

	if (!claim_block(&process->member))
		return REFUSED;
	if (!lock_for_life(process->member)) {
		rdmatrace_set_block(process->member, BLOCK_FREE);
		return REFUSED;
	}
	stat("/proc/self/ns/pid", &pids);
	rdmatrace_session->blocks[process->member].member = (struct shared_member){
		/* Cut short, as libc makes its stack guard of these bytes. */
		.image = hash_more(HASH_START, random, random ? 16 : 0) >> 32,
		.since = rdmatrace_clock(),
		.pid_namespace = pids.st_ino,
		.pid = pid,
	};
	rdmatrace_set_block(process->member, BLOCK_MEMBER);
	return pid;
}

int rdmatrace_join(void)
{
	struct process *process = rdmatrace_process;
	int pid = process ? atomic_load(&process->pid) : REFUSED;

	if (likely(pid > 0) || pid == REFUSED)
		return pid;

	int saved = errno;
	sigset_t all, before;

	/* A handler that traced would wait for the thread that it interrupted. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (!pid && atomic_compare_exchange_strong(&process->pid, &pid, JOINING))
		atomic_store(&process->pid, become_member(process));
	while ((pid = atomic_load(&process->pid)) == JOINING)
		sched_yield();
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	errno = saved;
	return pid;
}

int rdmatrace_pid(void)
{
	int pid = rdmatrace_join();

	return pid > 0 ? pid : getpid();
}

bool rdmatrace_checks_buffers(void)
{
	return rdmatrace_session && rdmatrace_session->checks_buffers;
}

/* For kernels before 4.14, which lack MADV_WIPEONFORK. */
static void forget_parent(void)
{
	if (atomic_load(&rdmatrace_process->pid))
		memset(rdmatrace_process, 0, sizeof(*rdmatrace_process));
}

static bool read_variable(void)
{
	char *at = secure_getenv(SESSION_VARIABLE);
	unsigned long long numbers[3];

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (!at || (i && *at++ != ':'))
			return false;
		numbers[i] = strtoull(at, &at, 10);
	}
	snprintf(paths[0], sizeof(paths[0]), "/proc/self/fd/%d", (int)numbers[1]);
	snprintf(paths[1], sizeof(paths[1]), "/proc/%d/fd/%d", (int)numbers[0], (int)numbers[1]);
	inode = numbers[2];
	return true;
}

static void attach(void)
{
	struct shared_session *session = read_variable() ? map_session(0, sizeof(*session)) : NULL;

	if (!session)
		return;
	if (session->version != SHARED_VERSION) {
		atomic_fetch_add(&session->strangers, 1);
		return;
	}

	struct process *process =
		rdmatrace_map(NULL, sizeof(*process), MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (!process) {
		atomic_fetch_add(&session->refusals, 1);
		return;
	}
	syscall(SYS_madvise, process, sizeof(*process), MADV_WIPEONFORK);
	rdmatrace_session = session;
	rdmatrace_process = process;
	rdmatrace_keeps_all = session->wants_all;
	rdmatrace_coarse_time = &session->coarse_time;
	pthread_atfork(NULL, NULL, forget_parent);
	rdmatrace_register_events();
}

bool rdmatrace_start(void)
{
	static atomic_flag has_started = ATOMIC_FLAG_INIT;
	int saved = errno;

	if (!atomic_flag_test_and_set(&has_started))
		attach();
	errno = saved;
	return rdmatrace_session;
}

/* Before the module's own constructors, and after its destructors. */
__attribute__((constructor(101))) static void on_load(void)
{
	rdmatrace_start();
}

__attribute__((destructor(101))) static void on_unload(void)
{
	if (!rdmatrace_says_exit_itself)
		rdmatrace_say(LAST_WORD_EXITING);
}
