/* The event path: each thread writes to rings of its own, and never waits. */
#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracepoint/internal.h"

enum {
	MAX_NESTING = 3, /* an event, one from a signal handler, and one from a handler in that */
	OWNERS_TO_CHECK = 16,
	MAX_STRING = 1024,
};

/* Lives in its ring. Once its thread has gone, another takes it over. */
struct writer {
	struct writer *next;
	uint64_t size;
	uint64_t limit;		  /* what the head may reach before the next look at the tail */
	uint64_t short_way_limit; /* the same, or the end of the ring; 0 if that way is closed */
	uint64_t end;		  /* of the open item */
	_Atomic int tid;
	bool is_named, stamps_ticks;
};

__attribute__((weak)) bool rdmatrace_stamps_by_clock;

_Static_assert(sizeof(struct writer) <= sizeof(((struct shared_ring *)0)->writer), "too large");

/* The other models may allocate on first use. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
	struct writer *writers[MAX_NESTING];
	int pid; /* that the writers belong to */
	volatile unsigned depth;
} self;

/* ThreadSanitizer cannot see that a ring's last owner has ended. */
void __tsan_acquire(void *address) __attribute__((weak));
void __tsan_release(void *address) __attribute__((weak));

static struct shared_ring *ring_of(struct writer *writer)
{
	return container_of(writer, struct shared_ring, writer);
}

/* Looks at a few rings, and goes on from there the next time. */
static struct writer *take_over(struct process *process, int pid, int tid)
{
	struct writer *first = NULL, *writer = atomic_load(&process->next_to_check);

	for (int i = 0; i < OWNERS_TO_CHECK; i++, writer = writer->next) {
		if (!writer)
			writer = atomic_load(&process->writers);
		if (writer == first)
			break;
		first = first ? first : writer;
		atomic_store(&process->next_to_check, writer->next);

		int owner = atomic_load(&writer->tid);

		if (syscall(SYS_tgkill, pid, owner, 0) && errno == ESRCH &&
		    atomic_compare_exchange_strong(&writer->tid, &owner, tid)) {
			if (__tsan_acquire)
				__tsan_acquire(writer);
			writer->is_named = false;
			writer->short_way_limit = 0;
			return writer;
		}
	}
	return NULL;
}

static struct writer *add_ring(struct process *process, int tid)
{
	uint64_t size = rdmatrace_session->ring_size;
	uint32_t index;
	struct shared_ring *ring = rdmatrace_add_block(
		BLOCK_RING, (struct shared_area){ .size = sizeof(*ring) + size }, &index);

	if (!ring)
		return NULL;

	struct writer *writer = (void *)ring->writer;

	writer->size = size;
	writer->limit = size / RING_SHARES;
	writer->stamps_ticks =
		rdmatrace_session->takes_ticks && HAS_COUNTER && !rdmatrace_stamps_by_clock;
	atomic_fetch_add(&rdmatrace_session->tick_rings, writer->stamps_ticks);
	atomic_store(&ring->rings_bell, true);
	atomic_store(&writer->tid, tid);
	writer->next = atomic_load(&process->writers);
	while (!atomic_compare_exchange_weak(&process->writers, &writer->next, writer))
		;
	return writer;
}

/* Many pages at once cost far less than a fault for each. Before Linux 5.14 this just fails. */
static void populate(const char *start, size_t length)
{
	enum { POPULATE_WRITE = 23 };
	uintptr_t into_page = (uintptr_t)start % (uintptr_t)getpagesize();
	int saved = errno;

	syscall(SYS_madvise, start - into_page, length + into_page, POPULATE_WRITE);
	errno = saved;
}

/* False if the open item does not fit. */
__attribute__((noinline)) static bool pass_limit(struct writer *writer)
{
	uint64_t full_at =
		atomic_load_explicit(&ring_of(writer)->tail, memory_order_acquire) + writer->size;

	writer->limit = min_u64(full_at, writer->end + writer->size / RING_SHARES);
	bell_ring(&rdmatrace_session->bell, BELL_DRAIN);
	if (writer->end < writer->size)
		populate(ring_of(writer)->data + writer->end,
			 (size_t)(min_u64(writer->limit, writer->size) - writer->end));
	return writer->end <= full_at;
}

/* To wait for what this thread has read is most of the cost, and only another's events need that.
 */
static inline uint64_t stamp(void)
{
	bool is_alone =
		atomic_load_explicit(&rdmatrace_session->tick_rings, memory_order_relaxed) == 1;

	return (is_alone ? counter_glance() : counter_read()) | TIME_IN_TICKS;
}

/* The reader's cache has the lines ahead from the last lap. */
static inline void fetch_ahead(const struct shared_item *item)
{
	__builtin_prefetch((const char *)item + 512, 1);
}

static inline void *open_in(struct writer *writer, enum item_kind kind, size_t size)
{
	uint64_t time = likely(writer->stamps_ticks) ? stamp() : rdmatrace_clock();
	struct shared_ring *ring = ring_of(writer);
	uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
	uint64_t at = head & (writer->size - 1), span = item_span(size);
	uint64_t padding = at + span > writer->size ? writer->size - at : 0;

	writer->end = head + padding + span;
	if (unlikely(writer->end > writer->limit) && !pass_limit(writer))
		return NULL;

	struct shared_item *item = (void *)(ring->data + at);

	if (unlikely(padding)) {
		*item = (struct shared_item){ (uint32_t)(padding - sizeof(*item)), ITEM_PADDING,
					      0 };
		item = (void *)ring->data;
	}
	fetch_ahead(item);
	*item = (struct shared_item){ (uint32_t)size, kind, time };
	return item + 1;
}

static inline void close_in(struct writer *writer)
{
	atomic_store_explicit(&ring_of(writer)->head, writer->end, memory_order_release);
}

static void send_name(struct writer *writer)
{
	struct shared_task *task = open_in(writer, ITEM_TASK, sizeof(*task));

	if (!task)
		return;
	*task = (struct shared_task){ .tid = atomic_load(&writer->tid) };
	prctl(PR_GET_NAME, task->name);
	close_in(writer);
	writer->is_named = true;
}

__attribute__((noinline)) static struct writer *find_writer(unsigned depth)
{
	int saved = errno, pid = rdmatrace_join();

	if (pid < 0 || depth >= MAX_NESTING)
		return NULL;
	if (self.pid != pid) {
		memset(self.writers, 0, sizeof(self.writers));
		atomic_signal_fence(memory_order_seq_cst);
		self.pid = pid;
	}

	struct writer *writer = self.writers[depth];

	if (!writer) {
		int tid = (int)syscall(SYS_gettid);

		writer = take_over(rdmatrace_process, pid, tid);
		writer = writer ? writer : add_ring(rdmatrace_process, tid);
		self.writers[depth] = writer;
	}
	if (writer && !writer->is_named)
		send_name(writer);
	errno = saved;
	return writer;
}

static inline void leave(struct writer *writer, unsigned depth)
{
	atomic_signal_fence(memory_order_seq_cst);
	self.depth = depth;
	if (unlikely(__tsan_release) && writer)
		__tsan_release(writer);
}

static void open_short_way(struct writer *writer)
{
	if (writer->is_named && writer->stamps_ticks && !__tsan_release)
		writer->short_way_limit =
			min_u64(writer->limit, round_up(writer->end, writer->size));
}

__attribute__((noinline)) static void *open_item(enum item_kind kind, size_t size)
{
	unsigned depth = self.depth;

	self.depth = depth + 1;
	atomic_signal_fence(memory_order_seq_cst);

	int pid = atomic_load_explicit(&rdmatrace_process->pid, memory_order_relaxed);
	struct writer *writer = self.pid == pid && depth < MAX_NESTING ? self.writers[depth] : NULL;

	if (unlikely(!writer || !writer->is_named))
		writer = find_writer(depth);

	bool may_fit = writer && (kind != ITEM_EVENT || size <= RDMATRACE_MAX_RECORD);
	void *data = likely(may_fit) ? open_in(writer, kind, size) : NULL;

	if (likely(data)) {
		open_short_way(writer);
		return data;
	}
	if (kind == ITEM_EVENT)
		atomic_fetch_add(writer ? &ring_of(writer)->lost : &rdmatrace_session->lost, 1);
	leave(writer, depth);
	return NULL;
}

void *rdmatrace_open_item(enum item_kind kind, size_t size)
{
	return open_item(kind, size);
}

/* The short way is for a thread's own ring, outside any other event, with room ahead. */
void *rdmatrace_reserve(size_t size)
{
	struct writer *writer = self.writers[0];

	if (unlikely(self.depth || !writer || size > RDMATRACE_MAX_RECORD ||
		     self.pid !=
			     atomic_load_explicit(&rdmatrace_process->pid, memory_order_relaxed)))
		return open_item(ITEM_EVENT, size);
	self.depth = 1;
	atomic_signal_fence(memory_order_seq_cst);

	struct shared_ring *ring = ring_of(writer);
	uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
	struct shared_item *item = (void *)(ring->data + (head & (writer->size - 1)));

	if (unlikely(head + item_span(size) > writer->short_way_limit)) {
		leave(NULL, 0);
		return open_item(ITEM_EVENT, size);
	}
	writer->end = head + item_span(size);
	fetch_ahead(item);
	*item = (struct shared_item){ (uint32_t)size, ITEM_EVENT, stamp() };
	return item + 1;
}

void rdmatrace_close_item(void)
{
	unsigned depth = self.depth - 1;

	close_in(self.writers[depth]);
	leave(self.writers[depth], depth);
}

void rdmatrace_commit(void *record, uint32_t id)
{
	unsigned depth = self.depth - 1;
	struct writer *writer = self.writers[depth];
	struct rdmatrace_common *common = record;

	common->type = (uint16_t)id;
	common->pid = atomic_load_explicit(&writer->tid, memory_order_relaxed);
	close_in(writer);
	leave(writer, depth);
}

static uint32_t place(size_t *size, size_t length)
{
	size_t offset = *size;

	*size += length;
	return (uint32_t)(length << 16 | offset);
}

uint32_t rdmatrace_place_string(size_t *size, const char *text)
{
	/* Later strings need at least their NUL. */
	size_t room = (size_t)elapsed(*size + 64, RDMATRACE_MAX_RECORD);

	return place(size, strnlen(text ? text : "(null)", min_u64(room, MAX_STRING - 1)) + 1);
}

uint32_t rdmatrace_place_array(size_t *size, size_t count, size_t item_size)
{
	*size = (size_t)round_up(*size, min_u64(item_size & -item_size, ITEM_ALIGNMENT));
	return place(size, (size_t)min_u64(count, RDMATRACE_MAX_RECORD) * item_size);
}

void rdmatrace_copy_string(void *record, uint32_t where, const char *text)
{
	char *to = (char *)record + (where & 0xffff);

	text = text ? text : "(null)";

	size_t length = strnlen(text, (where >> 16) - 1);

	memcpy(to, text, length);
	to[length] = '\0';
}
