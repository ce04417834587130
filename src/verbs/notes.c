#include "verbs/notes.h"

#include "verbs/lock.h"

#include "base/launcher.h"

#define CREATE_TRACE_POINTS
#include "verbs/notes_trace.h"

static const struct {
	const char *what, *why;
} notes[NOTE_COUNT] = {
	[NOTE_NO_MEMORY] = { "some verbs objects", "the tracer ran out of memory" },
	[NOTE_VENDOR_BUILDERS] = { "the requests that are built with mlx5dv_wr_*",
				   "the tracer does not see a DC request's target, or a key's "
				   "update" },
	[NOTE_POLLED_DIRECTLY] = { "the completions of some QPs",
				   "the program posts to them through libibverbs, and reads their "
				   "CQ's ring itself" },
	[NOTE_POSTED_BOTH_WAYS] = { "the requests that some QPs were given directly",
				    "the program also posts to them through libibverbs, so only "
				    "their first failure is read from the ring" },
	[NOTE_RING_ON_GPU] = { "the data path of queues in GPU memory",
			       "the GPU posts and polls them, and the CPU must not read them" },
	[NOTE_RING_GONE] = { "the data path of some mlx5 queues",
			     "their rings were unmapped while the queues lived, or "
			     "process_vm_readv "
			     "is not allowed" },
	[NOTE_RING_LAYOUT] = { "the data path of some mlx5 queues",
			       "their rings have a layout that rdmatrace does not know, such as "
			       "compressed or collapsed completions" },
	[NOTE_EFA_DIRECT] = { "the data path of EFA's direct queues",
			      "the program writes them itself, which FI_EFA_USE_DATA_PATH_DIRECT=0 "
			      "turns off in libfabric" },
	[NOTE_UNKNOWN_QUEUE] = { "the requests of some queues",
				 "they were created by a call that the tracer does not know" },
	[NOTE_NO_QP_NUMBER] = { "the completions of an extended CQ",
				"its provider does not say which QP they belong to" },
	[NOTE_INHERITED] = { "verbs objects used by a forked child", "its parent created them" },
	[NOTE_NOT_PARKED] = { "the outstanding requests of some queues",
			      "their process had too many, or there was no shared memory left for "
			      "them" },
	[NOTE_DEEP_QUEUE] = { "the oldest requests of some queues",
			      "more than 1,048,576 were outstanding" },
	[NOTE_LONG_LIST] = { "the keys of some SGEs", "their request had more than 64" },
	[NOTE_OTHER_ALLOCATOR] = { "memory that free gives back to the kernel",
				   "the program does not use glibc's allocator" },
	[NOTE_HUGE_ARENAS] = { "memory that free gives back from a thread's arena",
			       "glibc.malloc.hugetlb changes how arenas are laid out" },
	[NOTE_MALLOC_TRIM] = { "pages that malloc_trim drops inside the heap",
			       "glibc does not say which they are" },
	[NOTE_NO_MAPS] = { "madvise and shmdt of registered memory",
			   "/proc/self/maps could not be read" },
	[NOTE_NO_BACKING] = { "uses of memory that was unmapped, and may have been shared",
			      "/proc/self/maps could not be read" },
	[NOTE_ASTRAY] = { "the requests of some queues",
			  "the tracer lost track of them, after a cyclic chain, a batch that was "
			  "never ended or a call from a signal handler" },
	[NOTE_DISPLACED] = { "the unmapping of registered memory",
			     "another library's hooks on munmap and its like pass the tracer by" },
	[NOTE_NO_BUFFER_CHECK] = { "changes to send buffers", "process_vm_readv is not allowed" },
};

void note(enum note cause)
{
	static _Atomic int noted_by[NOTE_COUNT];
	int process = rdmatrace_pid();

	if (load_relaxed(&noted_by[cause]) == process ||
	    atomic_exchange(&noted_by[cause], process) == process)
		return;
	EMIT(rdmatrace_unavailable, .what = notes[cause].what, .why = notes[cause].why);
}

void note_rank(void)
{
	static _Atomic int noted_by;
	struct placement place = launcher_placement();
	int process = rdmatrace_pid();

	if (place.rank >= 0 && atomic_exchange(&noted_by, process) != process)
		EMIT(rdmatrace_rank, .proc = process, .rank = (int)place.rank,
		     .size = (int)place.size, .job = place.job,
		     .name = place.name ? place.name : "-");
}
