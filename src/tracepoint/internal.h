/* What the runtime's files share. They are linked into programs, so every name has the prefix. */
#pragma once

#include "base/util.h"
#include "tracepoint/runtime.h"
#include "tracepoint/shared.h"

struct writer;

/* What fork must not hand down. The kernel zeroes it in a child, however that was made. */
struct process {
	_Atomic int pid; /* 0 until it has joined; -1 while it does; -2 if it could not */
	uint32_t member;
	atomic_bool wants_lifeline;
	_Atomic(pthread_mutex_t *) lifeline;
	_Atomic(struct writer *) writers, next_to_check;
	_Atomic uint64_t stacks_sent[4096];
};

/* Both are NULL outside `run`. */
RDMATRACE_LOCAL struct shared_session *rdmatrace_session;
RDMATRACE_LOCAL struct process *rdmatrace_process;

static inline void wake_run(void)
{
	bell_ring(&rdmatrace_session->bell, BELL_LOOK);
}

/* Makes this process a member, unless it is one. Returns its id, or a negative number. */
RDMATRACE_LOCAL int rdmatrace_join(void);

/* Maps a new block of `area.size` bytes and shows it to `run`. NULL if that fails. */
RDMATRACE_LOCAL void *rdmatrace_add_block(enum block_state state, struct shared_area area,
					  uint32_t *index);
RDMATRACE_LOCAL void rdmatrace_set_block(uint32_t index, enum block_state state);

/* Numbers this module's events and turns them on. */
RDMATRACE_LOCAL void rdmatrace_register_events(void);

/* As rdmatrace_reserve and rdmatrace_commit, for any kind of item; a failure is not a loss. */
RDMATRACE_LOCAL void *rdmatrace_open_item(enum item_kind kind, size_t size);
RDMATRACE_LOCAL void rdmatrace_close_item(void);

#define HASH_START UINT64_C(0xcbf29ce484222325)

/* FNV-1a */
static inline uint64_t hash_more(uint64_t hash, const void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
	return hash;
}
