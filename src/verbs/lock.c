#include "verbs/lock.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/util.h"
#include "tracepoint/runtime.h"

enum { SPINS = 200, YIELDS = 50 };
#define PATIENCE (2 * NS_PER_S)

THREAD_LOCAL char thread_mark;
static struct lock tables;
static sigset_t holders_mask;

bool lock_wait(struct lock *lock)
{
	KEEP_ERRNO;
	/* Sleeping lets a holder of lower priority run. nanosleep could cancel the thread. */
	const struct timespec nap = { .tv_nsec = 20000 };
	uint64_t waited = 0;

	if (load_relaxed(&lock->holder) == this_thread())
		return false;
	for (unsigned long tries = 0; waited < PATIENCE; tries++) {
		if (!load_relaxed(&lock->holder) && lock_try(lock))
			return true;
		if (tries > SPINS + YIELDS) {
			uint64_t before = rdmatrace_clock();

			syscall(SYS_nanosleep, &nap, NULL);
			/* While the whole process is stopped, the holder is not at fault. */
			waited += min_u64(rdmatrace_clock() - before, 10 * NS_PER_MS);
		} else if (tries > SPINS) {
			sched_yield();
		}
	}
	return false;
}

void tables_lock(void)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	while (!lock_take(&tables))
		continue;
	holders_mask = before;
}

void tables_unlock(void)
{
	sigset_t before = holders_mask;

	lock_drop(&tables);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void tables_release(void)
{
	lock_drop(&tables);
}
