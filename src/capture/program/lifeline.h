/*
 * Learns that a process is dying without asking it again and again. One of its threads holds a
 * robust mutex, which the kernel marks before it closes any of the process's queues.
 */
#pragma once

#include <stdbool.h>

#include "tracepoint/shared.h"

/* Zeroed is ready. */
struct lifeline {
	struct shared_lifeline *shared;
	_Atomic uint32_t *bell;
	pthread_t thread;
	bool has_thread;
	atomic_bool is_dropped, is_cut;
	_Atomic uint64_t held_until;
};

/* Only the verbs tracer does, once it has opened a device. */
static inline bool member_wants_lifeline(const struct shared_session *session, uint32_t member)
{
	return session->lifeline_numbers[member];
}

/* Begins to watch it, if it is held. Returns whether the bell will ring when it is cut. */
bool lifeline_watch(struct lifeline *line, struct shared_session *session, uint32_t member);
/* When its last holder was still there, or 0. `has_gone` if nobody can take it again. */
uint64_t lifeline_held_until(struct lifeline *line, bool has_gone);
/* After we were stopped, which would leave the time of a later cut in doubt. */
void lifeline_resume(const struct lifeline *line);
void lifeline_drop(struct lifeline *line);

/* For a member that has gone, and whose lifeline is not watched. */
void lifeline_give_back(struct shared_session *session, uint32_t member);
