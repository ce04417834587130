#include "capture/collector.h"

#include <errno.h>
#include <fcntl.h>
#include <rdmatrace/detail/abi.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/thread.h"
#include "capture/drain.h"
#include "capture/process_end.h"

#define LIVENESS_INTERVAL (10 * NS_PER_MS)
#define TICK_INTERVAL (4 * NS_PER_MS)
#define FILE_SIZE (UINT64_C(1) << (sizeof(long) == 8 ? 56 : 40)) /* sparse, and never reused */

enum { LEAST_RING_SIZE = 32 << 10, HANDED_FD = 1000 };

/* One program image in one process. Each copy of the runtime in it is a member. */
struct process {
	struct shared_member first;
	uint32_t member;      /* its first one's block */
	bool is_gone;	      /* all that it wrote can be read */
	enum exit_kind end;   /* once it is gone */
	uint64_t replaced_at; /* by exec, if we have met its successor; else 0 */
};

struct block {
	enum block_state state; /* as we last took it in */
	struct process *process;
	struct shared_area area;
	struct thread_ring ring;
	uint64_t dumped; /* the hash of what DUMP_BEFORE_KILL wrote */
};

struct collector {
	struct drain drain;
	struct shared_session *session;
	int fd;
	uint64_t file_size, pid_namespace;
	uint32_t changes;
	VECTOR(struct block) blocks;
	VECTOR(struct process *) processes;
	uint64_t turned_at, checked_at;
	uint64_t lost; /* of the session's count */
	pthread_t ticker;
	_Atomic bool is_ticking;
};

/* Out of the way of the program's own descriptors, and open across exec. */
static int create_file(uint64_t size)
{
	int low = memfd_create("rdmatrace", MFD_CLOEXEC), fd = -1;

	if (low < 0)
		return -1;
	for (int least = HANDED_FD; fd < 0 && least > STDERR_FILENO; least /= 2)
		fd = fcntl(low, F_DUPFD, least);
	close(low);
	if (fd >= 0 && ftruncate(fd, (off_t)size)) {
		close(fd);
		return -1;
	}
	return fd;
}

static void *map_part(const struct collector *collector, uint64_t offset, uint64_t size)
{
	if (offset > collector->file_size || size > collector->file_size - offset) {
		errno = EFBIG;
		return NULL;
	}

	void *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, collector->fd, (off_t)offset);

	return memory == MAP_FAILED ? NULL : memory;
}

/* Polls prove a stall by this clock, so it must go on while the turns wait for symbols or a disk.
 */
static void *tick(void *context)
{
	struct collector *collector = context;

	while (collector->is_ticking) {
		__atomic_store_n(&collector->session->coarse_time, monotonic_now(),
				 __ATOMIC_RELAXED);
		nanosleep(&(struct timespec){ .tv_nsec = (long)TICK_INTERVAL }, NULL);
	}
	return NULL;
}

struct collector *collector_open(struct journal *journal, uint64_t ring_size, bool wants_all,
				 struct error *error)
{
	struct collector *collector = xcalloc(1, sizeof(*collector));
	struct shared_session *session = NULL;
	struct stat file, pids = { 0 };
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
	char way[64];

	getrlimit(RLIMIT_FSIZE, &limit);
	collector->file_size = min_u64(FILE_SIZE, limit.rlim_cur);
	collector->fd = create_file(collector->file_size);
	if (collector->fd >= 0 && !fstat(collector->fd, &file))
		session = collector->session = map_part(collector, 0, sizeof(*session));
	if (!session) {
		error_errno(error, "cannot make memory to share with the program%s",
			    errno == EFBIG ? " within 'ulimit -f'" : "");
		collector_free(collector);
		return NULL;
	}
	session->version = SHARED_VERSION;
	session->wants_all = wants_all;
	session->file_size = collector->file_size;
	for (session->ring_size = LEAST_RING_SIZE; session->ring_size < ring_size;)
		session->ring_size *= 2;
	session->next_offset = round_up(sizeof(*session), BLOCK_ALIGNMENT);
	session->coarse_time = collector->turned_at = monotonic_now();
	collector->drain.journal = journal;
	collector->drain.session = session;
	collector->drain.ring_size = session->ring_size;
	stat("/proc/self/ns/pid", &pids);
	collector->pid_namespace = pids.st_ino;
	snprintf(way, sizeof(way), "%d:%d:%llu", getpid(), collector->fd,
		 (unsigned long long)file.st_ino);
	setenv(SESSION_VARIABLE, way, 1);
	collector->is_ticking = true;
	if (!thread_start(&collector->ticker, tick, collector))
		collector->is_ticking = false;
	return collector;
}

static struct process *process_of(struct collector *collector, uint32_t index)
{
	const struct shared_member *member = &collector->session->blocks[index].member;

	for (size_t i = 0; i < collector->processes.count; i++) {
		struct process *known = collector->processes.items[i];

		if (known->first.pid == member->pid && known->first.image == member->image &&
		    known->first.pid_namespace == member->pid_namespace)
			return known;
	}

	struct process *process = xmalloc(sizeof(*process));

	*process = (struct process){ .first = *member, .member = index };
	for (size_t i = 0; i < collector->processes.count; i++) {
		struct process *other = collector->processes.items[i];
		bool is_older = other->first.since < member->since;
		struct process *old = is_older ? other : process, *new = is_older ? process : other;

		if (other->first.pid == member->pid &&
		    other->first.pid_namespace == member->pid_namespace &&
		    (!old->replaced_at || new->first.since < old->replaced_at))
			old->replaced_at = new->first.since;
	}
	return *vector_push(&collector->processes) = process;
}

static struct block *block_at(struct collector *collector, uint32_t index)
{
	while (collector->blocks.count <= index)
		*vector_push(&collector->blocks) = (struct block){ 0 };
	return &collector->blocks.items[index];
}

static struct process *take_in_member(struct collector *collector, uint32_t index)
{
	if (index >= MAX_BLOCKS || collector->session->blocks[index].state != BLOCK_MEMBER)
		return NULL;

	struct block *block = block_at(collector, index);

	if (!block->state)
		*block = (struct block){ BLOCK_MEMBER, .process = process_of(collector, index) };
	return block->state == BLOCK_MEMBER ? block->process : NULL;
}

static void take_in_area(struct collector *collector, uint32_t index, enum block_state state)
{
	struct block block = { state, .area = collector->session->blocks[index].area };

	block.process = take_in_member(collector, block.area.member);
	if (!block.process)
		return;
	if (state == BLOCK_RING) {
		block.area.size = sizeof(struct shared_ring) + collector->drain.ring_size;
		block.ring.shared = map_part(collector, block.area.offset, block.area.size);
		if (!block.ring.shared)
			collector->session->refusals++;
	}
	*block_at(collector, index) = block;
}

static void free_block(struct collector *collector, uint32_t index)
{
	struct block *block = block_at(collector, index);

	if (block->ring.shared)
		munmap(block->ring.shared, block->area.size);
	if (block->area.size)
		fallocate(collector->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			  (off_t)block->area.offset,
			  (off_t)round_up(block->area.size, BLOCK_ALIGNMENT));
	*block = (struct block){ 0 };
	collector->session->blocks[index].state = BLOCK_FREE;
}

static void take_in_blocks(struct collector *collector)
{
	struct shared_session *session = collector->session;

	if (collector->changes == session->changes)
		return;
	collector->changes = session->changes;
	for (uint32_t i = 0; i < session->block_limit && i < MAX_BLOCKS; i++) {
		enum block_state state = session->blocks[i].state;

		if (state == BLOCK_MEMBER)
			take_in_member(collector, i);
		else if (state > BLOCK_MEMBER && !block_at(collector, i)->state)
			take_in_area(collector, i, state);
		if (state == BLOCK_RELEASED)
			free_block(collector, i);
	}
}

static bool holds_lock(const struct collector *collector, const struct process *process)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = process->member, .l_len = 1 };

	return fcntl(collector->fd, F_OFD_GETLK, &lock) || lock.l_type != F_UNLCK;
}

/* A library that is unloaded says so too, hence all of them. */
static bool said_it_exits(const struct collector *collector, const struct process *process)
{
	for (size_t i = 0; i < collector->blocks.count; i++)
		if (collector->blocks.items[i].process == process &&
		    collector->blocks.items[i].state == BLOCK_MEMBER &&
		    !collector->session->blocks[i].member.is_exiting)
			return false;
	return true;
}

static void find_the_gone(struct collector *collector)
{
	for (size_t i = 0; i < collector->processes.count; i++) {
		struct process *process = collector->processes.items[i];
		bool is_visible = process->first.pid_namespace == collector->pid_namespace;

		if (holds_lock(collector, process))
			continue;
		process->is_gone = true;
		if (!is_visible || !process_end_of(process->first.pid, &process->end))
			process->end = said_it_exits(collector, process) ? END_EXITED : END_KILLED;
	}
}

/* Copies the live records. One that is freed meanwhile may be torn, and is left out. */
static void copy_live(const struct collector *collector, const struct block *block, struct buf *out)
{
	const struct shared_area *area = &block->area;
	uint64_t size = PARKED_OFFSET + (uint64_t)area->count * area->record_size;
	char *memory = area->record_size >= sizeof(struct rdmatrace_common) && size == area->size
			       ? map_part(collector, area->offset, size)
			       : NULL;

	for (uint64_t at = PARKED_OFFSET; memory && at < size; at += area->record_size) {
		uint8_t *is_live =
			(uint8_t *)memory + at + offsetof(struct rdmatrace_common, flags);
		struct rdmatrace_common common;

		if (!__atomic_load_n(is_live, __ATOMIC_ACQUIRE))
			continue;

		char *copy =
			memcpy(buf_reserve(out, area->record_size), memory + at, area->record_size);

		memcpy(&common, copy, sizeof(common));
		common = (struct rdmatrace_common){
			.type = (uint16_t)area->id,
			.pid = common.pid ? common.pid : block->process->first.pid,
		};
		memcpy(copy, &common, sizeof(common));
		atomic_thread_fence(memory_order_acquire);
		if (__atomic_load_n(is_live, __ATOMIC_RELAXED))
			out->length += area->record_size;
	}
	if (memory)
		munmap(memory, size);
}

static void dump_parked(struct collector *collector, struct block *block, uint64_t time,
			enum dump dump)
{
	struct buf live = { 0 };

	copy_live(collector, block, &live);

	uint64_t hash = hash_bytes(buf_span(&live).text, live.length);

	if (dump == DUMP_NOW || hash != block->dumped)
		for (size_t at = 0; at < live.length; at += block->area.record_size)
			drain_record(&collector->drain, time, live.data + at,
				     block->area.record_size);
	block->dumped = dump == DUMP_BEFORE_KILL ? hash : 0;
	buf_free(&live);
}

static void announce_end(struct collector *collector, const struct process *process, uint64_t time)
{
	for (size_t i = 0; process->end == END_KILLED && i < collector->blocks.count; i++) {
		struct block *block = &collector->blocks.items[i];

		if (block->process == process && block->state == BLOCK_PARKED)
			dump_parked(collector, block, time, DUMP_BEFORE_KILL);
	}
	journal_add_exit(collector->drain.journal, time, process->first.pid, process->end);
}

static int by_replacement(const void *a, const void *b)
{
	uint64_t left = (*(struct process *const *)a)->replaced_at;
	uint64_t right = (*(struct process *const *)b)->replaced_at;

	return (left > right) - (left < right);
}

/* A process that calls exec keeps its id, so its end must come before its successor's events. */
static void drain_with_ends(struct collector *collector, uint64_t now)
{
	struct process **processes = collector->processes.items;
	size_t count = collector->processes.count;

	if (count)
		qsort(processes, count, sizeof(struct process *), by_replacement);
	for (size_t i = 0; i < count; i++) {
		if (!processes[i]->replaced_at || processes[i]->replaced_at > now)
			continue;
		processes[i]->is_gone = true;
		processes[i]->end = END_REPLACED;
		drain_until(&collector->drain, processes[i]->replaced_at - 1);
		announce_end(collector, processes[i], processes[i]->replaced_at - 1);
	}
	drain_until(&collector->drain, now);
	for (size_t i = 0; i < count; i++)
		if (processes[i]->is_gone &&
		    (!processes[i]->replaced_at || processes[i]->replaced_at > now))
			announce_end(collector, processes[i], now);
}

static void forget_the_gone(struct collector *collector)
{
	size_t kept = 0;

	for (uint32_t i = 0; i < collector->blocks.count; i++)
		if (collector->blocks.items[i].state && collector->blocks.items[i].process->is_gone)
			free_block(collector, i);
	for (size_t i = 0; i < collector->processes.count; i++) {
		struct process *process = collector->processes.items[i];

		if (process->is_gone)
			free(process);
		else
			collector->processes.items[kept++] = process;
	}
	collector->processes.count = kept;
}

/* What the counters have gained was lost since the last turn began. */
static void count_loss(struct collector *collector, uint64_t counted_at)
{
	struct drain *drain = &collector->drain;

	if (drain->lost)
		journal_lose(drain->journal, collector->turned_at, counted_at, drain->lost);
	drain->lost = 0;
}

/* The order matters: whatever a process did before a look at the clock is found after it. */
uint64_t collector_turn(struct collector *collector, enum dump dump)
{
	struct shared_session *session = collector->session;
	struct drain *drain = &collector->drain;

	if (collector->turned_at - collector->checked_at >= LIVENESS_INTERVAL) {
		take_in_blocks(collector);
		find_the_gone(collector);
		collector->checked_at = collector->turned_at;
	}

	uint64_t now = monotonic_now(), lost = session->lost;

	__atomic_store_n(&session->coarse_time, now, __ATOMIC_RELAXED);
	take_in_blocks(collector);
	drain->is_busy = false;
	drain->lost += elapsed(collector->lost, lost);
	collector->lost = lost;
	for (size_t i = 0; i < collector->blocks.count; i++)
		if (collector->blocks.items[i].ring.shared)
			drain_include(drain, &collector->blocks.items[i].ring);

	uint64_t counted_at = monotonic_now();

	drain_with_ends(collector, now);
	drain_end(drain);
	forget_the_gone(collector);
	for (size_t i = 0; dump && i < collector->blocks.count; i++)
		if (collector->blocks.items[i].state == BLOCK_PARKED)
			dump_parked(collector, &collector->blocks.items[i], monotonic_now(), dump);
	count_loss(collector, counted_at);
	return collector->turned_at = now;
}

bool collector_is_busy(const struct collector *collector)
{
	return collector->drain.is_busy;
}

void collector_finish(struct collector *collector)
{
	struct journal *journal = collector->drain.journal;

	collector->checked_at = 0;
	collector_turn(collector, DUMP_NONE);
	if (collector->processes.count)
		journal_add_unavailable(journal, "processes that outlived the command",
					"the recording ends when the command does");
	if (collector->session->strangers)
		journal_add_unavailable(journal, "some programs' tracepoints",
					"they were built with another version of rdmatrace");
	if (collector->session->refusals)
		journal_add_unavailable(journal, "some events or outstanding requests",
					"shared memory for them could not be had");
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	if (collector->is_ticking) {
		collector->is_ticking = false;
		pthread_join(collector->ticker, NULL);
	}
	for (size_t i = 0; i < collector->blocks.count; i++)
		if (collector->blocks.items[i].ring.shared)
			munmap(collector->blocks.items[i].ring.shared,
			       collector->blocks.items[i].area.size);
	for (size_t i = 0; i < collector->processes.count; i++)
		free(collector->processes.items[i]);
	if (collector->session)
		munmap(collector->session, sizeof(*collector->session));
	if (collector->fd >= 0)
		close(collector->fd);
	drain_free(&collector->drain);
	free(collector->blocks.items);
	free(collector->processes.items);
	free(collector);
}
