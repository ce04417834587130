/*
 * What the runtime offers the verbs tracer, beyond tracepoints. All of it keeps errno.
 *
 * Include this before any trace header. Each file then knows the records as structures: for
 * TRACE_EVENT(verbs_request, ...) in system verbs, RDMATRACE_ENTRY(verbs, verbs_request).
 */
#pragma once

#define RDMATRACE_SHARE_ENTRIES
#include <dlfcn.h>
#include <rdmatrace/tracepoint.h>

#include "tracepoint/clock.h"

#define RDMATRACE_ENTRY(system, class) struct RDMATRACE_JOIN(entry, system, class)
#define RDMATRACE_ID(system, event) RDMATRACE_JOIN(enabled, system, event)

/*
 * Joins the trace, if there is one, and turns this module's events on. A constructor does that;
 * call it only from what may run earlier. Returns whether the program runs under `rdmatrace run`.
 */
RDMATRACE_LOCAL bool rdmatrace_start(void);

RDMATRACE_LOCAL bool rdmatrace_keeps_all;

/* Whether `run` was given --all, and --check-buffers. */
static inline bool rdmatrace_wants_all(void)
{
	return rdmatrace_keeps_all;
}

RDMATRACE_LOCAL bool rdmatrace_checks_buffers(void);

/* mmap for reading and writing, past any hooks on it. NULL if it fails. */
RDMATRACE_LOCAL void *rdmatrace_map(void *address, size_t size, int flags, int fd, uint64_t offset);

/* Gives `run` an enum last_word. Returns whether the process has a part in the trace. */
RDMATRACE_LOCAL bool rdmatrace_say(uint32_t last_word);

/* Else a destructor says that the process is exiting, though later ones may still crash. */
RDMATRACE_LOCAL bool rdmatrace_says_exit_itself;

/* A module defines this as true if its events hold times, which their own must agree with. */
RDMATRACE_LOCAL bool rdmatrace_stamps_by_clock;

/*
 * Lets `run` sleep, and still learn at once that the process is dying. That lasts until the calling
 * thread ends; another may then take over. Not for signal handlers.
 */
RDMATRACE_LOCAL void rdmatrace_hold_lifeline(void);

/* Once a child is waited for, `run` has no other way to learn how it ended. */
RDMATRACE_LOCAL void rdmatrace_say_of_child(int pid, uint32_t last_word);

/* Before a signal to stop goes to `target`, which is a pid or a group as kill has them. */
RDMATRACE_LOCAL void rdmatrace_say_stop(int target, int signal);

/* Calls `visit` for the first few other processes, with whether each has begun to die. */
RDMATRACE_LOCAL void rdmatrace_look_around(void (*visit)(int pid, bool is_alive, void *context),
					   void *context);

/* Before an exec, or with `pid` 0 a spawn. The ticket is for when that fails. */
RDMATRACE_LOCAL int rdmatrace_expect_program(const char *file, int pid);
RDMATRACE_LOCAL void rdmatrace_cancel_program(int ticket);
RDMATRACE_LOCAL void rdmatrace_program_arrived(void);

/* A library may have been loaded whose runtime is too old to wake `run` itself. */
RDMATRACE_LOCAL void rdmatrace_library_arrived(void);

/*
 * The caller's stack, less every frame of this module, as an id that is equal across processes;
 * 0 if there is none. Call it before the tracepoint, not in TP_fast_assign. The first call in a
 * process makes libc load its unwinder, which allocates; later ones do not.
 */
RDMATRACE_LOCAL uint64_t rdmatrace_stack(void);

#ifdef DLFO_STRUCT_HAS_EH_DBASE
#define RDMATRACE_FINDS_MODULES_WITHOUT_LOCK 1
#else
#define RDMATRACE_FINDS_MODULES_WITHOUT_LOCK 0
#endif

/*
 * An array of `count` zeroed records of an event, in shared memory; NULL if there is no trace or no
 * room. `run` writes the live ones into the trace on SIGUSR1, and when the process is killed.
 * A parked event holds text in __array(char, ...), not __string. A page costs memory once it is
 * touched, and each array is a mapping. After fork, the child's copy is zeroed and never written.
 */
RDMATRACE_LOCAL void *rdmatrace_park(uint32_t id, size_t record_size, size_t count);
RDMATRACE_LOCAL void rdmatrace_unpark(void *records);

/* Fill a record before it goes live. Its task is the process, unless rdmatrace_common.pid is set.
 */
static inline void rdmatrace_set_live(void *record, bool is_live)
{
	__atomic_store_n(&((struct rdmatrace_common *)record)->flags, is_live, __ATOMIC_RELEASE);
}

/* How many records the array has held in all. `run` adds these up as the requests that it saw. */
static inline void rdmatrace_set_tally(void *records, uint64_t count)
{
	__atomic_store_n((uint64_t *)records - 1, count, __ATOMIC_RELAXED);
}
