/* Locks that need no set-up, and that a forked child can simply clear. */
#pragma once

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>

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
	atomic_bool held;
};

void lock_wait(struct lock *lock);

static inline bool lock_try(struct lock *lock)
{
	return !atomic_exchange_explicit(&lock->held, true, memory_order_acquire);
}

static inline void lock_take(struct lock *lock)
{
	if (__builtin_expect(!lock_try(lock), 0))
		lock_wait(lock);
}

static inline void lock_drop(struct lock *lock)
{
	store_release(&lock->held, false);
}

/*
 * One lock guards every change to the tracer's tables. The hooks of free and munmap take it, maybe
 * under an allocator's or the loader's lock. So whoever holds it must not allocate, take a call
 * stack, call libibverbs or take another lock.
 */
void tables_lock(void);
void tables_unlock(void);
extern THREAD_LOCAL bool holding_tables;
