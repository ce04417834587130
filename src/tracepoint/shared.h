/*
 * The memory that `rdmatrace run` shares with the programs under it: one sparse, nameless file. It
 * starts with a struct shared_session; each ring and parked array is a block further on.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "tracepoint/bell.h"

/* "PID:FD:INODE": run's process, the descriptor that it holds and hands down, and the file's inode.
 */
#define SESSION_VARIABLE "RDMATRACE_SESSION"
/* In ASAN_OPTIONS. Without it AddressSanitizer refuses to start after another library. */
#define ASAN_AFTER_US "verify_asan_link_order=0"

enum {
	SHARED_VERSION = 1, /* programs keep the runtime that they were linked with */
	MAX_BLOCKS = 1 << 16,
	MAX_EVENT_TYPES = 1 << 13,
	FIRST_EVENT_ID = 100,
	DESCRIPTIONS_SIZE = 4 << 20,
	BLOCK_ALIGNMENT = 1 << 16, /* the largest page size */
	ITEM_ALIGNMENT = 16,
	PARKED_OFFSET = 64, /* of the first record in its block */
	MAX_STACK_DEPTH = 64,
	MAX_EXPECTED = 256,
	MAX_LIFELINES = 256, /* each takes a thread of `run` */
	TASK_NAME_SIZE = 16,
};

/* How often the coarse time moves on, in nanoseconds. */
#define COARSE_TICK UINT64_C(2000000)

enum block_state {
	BLOCK_FREE,
	BLOCK_CLAIMED,
	BLOCK_MEMBER,
	BLOCK_RING,
	BLOCK_PARKED,
	BLOCK_RELEASED, /* by the program; only `run` frees */
};

/* How a member ends, by its own word or its parent's. The last two have a number added. */
enum last_word {
	LAST_WORD_NONE,
	LAST_WORD_EXITING,
	LAST_WORD_EXEC,
	LAST_WORD_SIGNAL = 0x100,
	LAST_WORD_STATUS = 0x200,
};

/*
 * A member is one copy of the runtime in one process. It locks the byte of the file that has its
 * block's index. Only a mapping keeps that lock, so the kernel drops it at exit or exec.
 */
struct shared_member {
	uint64_t image; /* differs after exec */
	uint64_t since;
	uint64_t pid_namespace;
	int32_t pid;
	_Atomic uint32_t last_word;
};

struct shared_area {
	uint64_t offset, size;
	uint32_t member;
	uint32_t id, record_size, count; /* of parked records */
};

struct shared_block {
	_Atomic uint32_t state;
	union {
		struct shared_member member;
		struct shared_area area;
	};
};

/*
 * An event's description is a run of strings, each with its NUL: system, name, format, arguments,
 * the lines for its fields; then for each constant its kind (a digit) and text, a value (in hex)
 * and a name for each symbol, and an empty string; then an empty string.
 */
struct shared_type {
	_Atomic uint64_t hash;
	_Atomic uint64_t place; /* in `descriptions`: the offset, and above it the length */
};

/* A program that is being started. The tracer takes the entry away once it is loaded in that. */
struct shared_expected {
	_Atomic int32_t pid; /* 0 if the entry is free, and negative if the process is not known */
	char name[60];
};

/* The first signal to stop that another traced process has sent to a member. */
struct shared_stop {
	_Atomic uint64_t sent_at;
	uint32_t signal;
};

/* See rdmatrace_hold_lifeline(). The word is the one that the kernel knows. */
struct shared_lifeline {
	union {
		pthread_mutex_t mutex;
		_Atomic uint32_t word;
	};
	_Atomic uint32_t is_taken;
};

#define DESK_MAGIC UINT64_C(0x72646d6164657331)

/* Where `rdmatrace dump` asks `run` to save. It may be of another build, hence the magic. */
struct shared_desk {
	_Atomic uint64_t magic;
	int32_t recorder;
	_Atomic uint32_t asked, answered;
	char path[4096]; /* of the recording; empty if that is a pipe or a device */
};

struct shared_session {
	/* These two stay where they are in every version. */
	uint32_t version;
	_Atomic uint32_t strangers; /* runtimes of another version */

	uint32_t wants_all;
	uint32_t takes_ticks; /* in place of an item's time */
	uint64_t file_size, ring_size;
	_Atomic uint32_t tick_rings; /* how many have ever been stamped with ticks */
	_Alignas(64) uint64_t coarse_time;
	_Atomic uint64_t tick_scale; /* 0 if the CPU's counter is not to be used */
	_Atomic uint32_t bell;
	_Atomic uint32_t types_of_ringers; /* the rest are from runtimes that know no bell */
	_Atomic uint32_t likely_free;	   /* where the search for a free block begins */
	_Alignas(64) _Atomic uint64_t next_offset;
	_Atomic uint64_t lost;	   /* by threads that have no ring */
	_Atomic uint32_t refusals; /* of event types and parked arrays, for want of room */
	_Atomic uint32_t changes;  /* to `blocks` */
	_Atomic uint32_t block_limit;
	_Atomic uint32_t descriptions_used;
	struct shared_type types[MAX_EVENT_TYPES];
	struct shared_block blocks[MAX_BLOCKS];
	char descriptions[DESCRIPTIONS_SIZE];
	/* Only the tracer uses what follows, and that is always of the same build as `run`. */
	struct shared_expected expected[MAX_EXPECTED];
	uint32_t checks_buffers;
	struct shared_stop stops[MAX_BLOCKS]; /* by member */
	struct shared_desk desk;
	struct shared_lifeline lifelines[MAX_LIFELINES];
	/* By member: 0 if it wants none, else one more than an index, which may be past the end. */
	_Atomic uint16_t lifeline_numbers[MAX_BLOCKS];
};

/* A runtime that knows no bell describes its events as it is loaded, and may write at any time. */
static inline bool has_mute_types(const struct shared_session *session)
{
	uint32_t known = session->types_of_ringers;

	return known < MAX_EVENT_TYPES && session->types[known].hash;
}

/* The eight bytes before an array's first record say how many it has held. */
#define TALLY_OFFSET (PARKED_OFFSET - sizeof(uint64_t))

enum item_kind {
	ITEM_EVENT,
	ITEM_PADDING, /* to the end of the ring */
	ITEM_TASK,    /* a struct shared_task */
	ITEM_STACK,   /* its id, then for each frame an offset of 8 bytes and a path with its NUL */
};

/* Marks a time that is a reading of the CPU's counter. */
#define TIME_IN_TICKS (UINT64_C(1) << 63)

struct shared_item {
	uint32_t size; /* of what follows, less the padding to ITEM_ALIGNMENT */
	uint32_t kind;
	uint64_t time;
};

struct shared_task {
	int32_t tid;
	char name[TASK_NAME_SIZE];
};

enum { RING_SHARES = 16 };

/* One thread writes and `run` reads. Positions only grow, and the size is a power of two. */
struct shared_ring {
	_Alignas(64) _Atomic uint64_t head;
	_Atomic uint64_t lost;
	_Atomic uint32_t rings_bell; /* each time that it has written a share of the ring */
	_Alignas(64) _Atomic uint64_t tail;
	_Alignas(64) char writer[64]; /* for the writer's own use */
	char data[];
};

static inline uint64_t round_up(uint64_t size, uint64_t alignment)
{
	return (size + alignment - 1) & ~(alignment - 1);
}

static inline uint64_t item_span(uint64_t size)
{
	return sizeof(struct shared_item) + round_up(size, ITEM_ALIGNMENT);
}
