/* Locks that need no set-up, and that a forked child can simply clear. */
#pragma once

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* The tracer is loaded with the program, so its thread-locals need no call to reach. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define load_relaxed(place) atomic_load_explicit(place, memory_order_relaxed)
#define load_acquire(place) atomic_load_explicit(place, memory_order_acquire)
#define store_relaxed(place, value) atomic_store_explicit(place, value, memory_order_relaxed)
#define store_release(place, value) atomic_store_explicit(place, value, memory_order_release)

static inline void restore_errno(const int *saved)
{
	errno = *saved;
}

/* Leaving the block puts errno back to what it is here. */
#define KEEP_ERRNO const int kept_errno __attribute__((cleanup(restore_errno), unused)) = errno

struct lock {
	const void *_Atomic holder;
};

extern THREAD_LOCAL char thread_mark;

static inline const void *this_thread(void)
{
	return &thread_mark;
}

static inline bool lock_try(struct lock *lock)
{
	const void *nobody = NULL;

	return atomic_compare_exchange_strong_explicit(&lock->holder, &nobody, this_thread(),
						       memory_order_acquire, memory_order_relaxed);
}

bool lock_wait(struct lock *lock);

/*
 * False if this thread holds it already, as under a signal handler, or if its holder does not let
 * go for seconds. Untraced, the program might have gone on, so the caller must go on without it.
 */
__attribute__((warn_unused_result)) static inline bool lock_take(struct lock *lock)
{
	return __builtin_expect(lock_try(lock), 1) || lock_wait(lock);
}

static inline void lock_drop(struct lock *lock)
{
	store_release(&lock->holder, NULL);
}

/*
 * One lock guards every change to the tracer's tables. The hooks of free and munmap take it, maybe
 * under an allocator's or the loader's lock. So whoever holds it must not allocate, take a call
 * stack, read a file, call libibverbs or take another lock. No signal handler runs meanwhile.
 */
void tables_lock(void);
void tables_unlock(void);
/* For a forked child, in which the holder does not exist. */
void tables_release(void);
