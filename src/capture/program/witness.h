/*
 * Tells a signal that was sent to our whole process group, and so has reached the program, from one
 * that was sent to us alone. The kernel does not say which. So an idle process stands in the group
 * with every signal blocked, and what is pending there was sent to all. Zeroed is none.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct witness {
	pid_t pid;
	int input; /* it ends when this is closed */
};

/* Every signal must be blocked by now. If it cannot start, every signal seems to be for us alone.
 */
void witness_start(struct witness *witness);
void witness_stop(struct witness *witness);

/* What it has been sent since the last call: bit 0 for signal 1, and so on. */
uint64_t witness_take(struct witness *witness);
