/* Reads the next block of an input, and decompresses it, on a second thread. Zeroed is off. */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "base/buf.h"
#include "trace/input.h"

/* Each block starts with this much unused room, for the line that the one before left unfinished.
 */
enum { PREFETCH_ROOM = 4096 };

/* This many bytes after a block, and so after any line in it, can be read. They mean nothing. */
enum { LINES_SLACK = 64 };

struct prefetch {
	struct input *input; /* NULL while it is off; else the thread's alone */
	pthread_t thread;
	sem_t wanted, ready;
	_Atomic bool is_stopping;
	struct buf block;
	ssize_t got;
	struct error error;
};

/* The input must never block, or stopping would. */
void prefetch_start(struct prefetch *prefetch, struct input *input);

/* Waits for the block, and returns as input_read() does. The caller may swap it for another. */
ssize_t prefetch_wait(struct prefetch *prefetch, struct error *error);

/* Gives the block back, to be filled again. */
void prefetch_resume(struct prefetch *prefetch);

void prefetch_stop(struct prefetch *prefetch);
