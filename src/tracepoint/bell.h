/* How a program wakes `run`, which sleeps while there is nothing to do. */
#pragma once

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Bits of the bell. `run` clears one when it wants to hear of it again. */
enum bell_reason { BELL_LOOK = 1, BELL_DRAIN = 2, BELL_KEEP_TIME = 4 };

static inline void futex_wake_all(_Atomic uint32_t *word)
{
	int saved = errno;

	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
	errno = saved;
}

static inline void bell_ring(_Atomic uint32_t *bell, enum bell_reason reason)
{
	if (!(atomic_load(bell) & reason) && !(atomic_fetch_or(bell, reason) & reason))
		futex_wake_all(bell);
}
