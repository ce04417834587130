/*
 * The thread that answers the bell in shared memory. It wakes the main thread, and keeps the coarse
 * time for programs that spin. Polls prove a stall by that time, so it must go on while the main
 * thread waits for a disk.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "tracepoint/shared.h"

struct porter {
	struct shared_session *session;
	int fd; /* readable once the bell has rung */
	pthread_t thread;
	bool has_thread; /* without one, nothing wakes the main thread */
	bool is_deaf;	 /* to BELL_LOOK, for one turn after each that it has caused */
	atomic_bool is_leaving;
};

void porter_start(struct porter *porter, struct shared_session *session);
/* Before a look at shared memory: whether the bell has rung since the last call. */
bool porter_take_ringing(struct porter *porter);

/* If not, the next turn must follow soon. */
static inline bool porter_hears_all(const struct porter *porter)
{
	return porter->has_thread && !porter->is_deaf;
}

void porter_stop(struct porter *porter);
