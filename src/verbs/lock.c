#include "verbs/lock.h"

#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SPINS = 200, YIELDS = 50 };

THREAD_LOCAL bool holding_tables;
static struct lock tables;

void lock_wait(struct lock *lock)
{
	KEEP_ERRNO;
	/* Sleeping lets a holder of lower priority run. nanosleep could cancel the thread. */
	const struct timespec nap = { .tv_nsec = 20000 };

	for (unsigned long tries = 0;; tries++) {
		if (!load_relaxed(&lock->held) &&
		    !atomic_exchange_explicit(&lock->held, true, memory_order_acquire))
			return;
		if (tries > SPINS + YIELDS)
			syscall(SYS_nanosleep, &nap, NULL);
		else if (tries > SPINS)
			sched_yield();
	}
}

void tables_lock(void)
{
	holding_tables = true;
	lock_take(&tables);
}

void tables_unlock(void)
{
	lock_drop(&tables);
	holding_tables = false;
}
