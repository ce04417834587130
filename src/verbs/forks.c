#include "verbs/forks.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "verbs/events.h"
#include "verbs/regions.h"
#include "verbs/unwinding.h"

enum { CHILDREN = 64, FORK_SUPPORT_IS_OFF = 0 };

/* What a child was denied. It is in memory that both share, so that the child can tell of exec. */
struct denial {
	_Atomic pid_t parent, child;
	atomic_bool is_replaced;
	struct region_census census;
	uint64_t stack;
};

struct denials {
	atomic_uint count;
	struct denial items[CHILDREN]; /* The oldest makes way. */
};

atomic_bool regions_are_withheld;
static struct denials *_Atomic denials;
static struct denial *own_denial;
static pid_t own_pid; /* A child of vfork sees its parent's variables. */

static void record(enum fork_hazard hazard, const struct denial *denial, pid_t child, int signal)
{
	const struct region_census *census = &denial->census;

	EMIT(verbs_fork, .dev = census->device->name, .hazard = hazard, .child = child,
	     .signal = signal, .regions = census->regions, .partial = census->partial,
	     .lkey = census->example.lkey, .addr = census->example.addr,
	     .length = census->example.length, .page_size = (uint32_t)page_size(),
	     .registered = census->example.stack, .stack = denial->stack);
}

/* Since Linux 5.12, and in kernels that say so, a fork copies pinned pages for the child. */
static bool is_unprotected(void)
{
	struct utsname system;
	char *rest;

	if (uname(&system) != 0)
		return false;
	unsigned long major = strtoul(system.release, &rest, 10);
	return major * 1000 + strtoul(rest + (*rest == '.'), NULL, 10) < 5012 &&
	       REAL(ibv_is_fork_initialized) &&
	       REAL(ibv_is_fork_initialized)() == FORK_SUPPORT_IS_OFF;
}

static struct denial *new_denial(void)
{
	if (!denials) {
		struct denials *none = NULL;

		atomic_compare_exchange_strong(
			&denials, &none,
			rdmatrace_map(NULL, sizeof(*none), MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	}
	return denials ? &denials->items[denials->count++ % CHILDREN] : NULL;
}

/* NULL if the child will lack nothing. */
static struct denial *prepare(void)
{
	static atomic_bool has_forked;
	KEEP_ERRNO;

	if (!load_relaxed(&watched_regions) || !trace_verbs_fork_enabled() ||
	    (!regions_are_withheld && (atomic_exchange(&has_forked, true) || !is_unprotected())))
		return NULL;
	struct denial found = { .census = regions_census(), .stack = stack_in_any_context() };
	if (found.census.regions && !regions_are_withheld)
		record(FORK_UNPROTECTED, &found, 0, 0);
	struct denial *denial = found.census.regions && regions_are_withheld ? new_denial() : NULL;
	if (denial) {
		denial->child = 0;
		denial->parent = getpid();
		denial->is_replaced = false;
		denial->census = found.census;
		denial->stack = found.stack;
	}
	return denial;
}

pid_t hook_fork(void)
{
	struct denial *denial = prepare();
	pid_t child = REAL(fork)();

	if (denial && child > 0)
		denial->child = child;
	if (denial && child == 0) {
		own_denial = denial;
		own_pid = getpid();
	}
	return child;
}

void fork_set_replaced(bool is_replaced)
{
	if (own_denial && own_pid == getpid() &&
	    (!own_denial->child || own_denial->child == own_pid))
		own_denial->is_replaced = is_replaced;
}

void fork_child_ended(pid_t child, int signal)
{
	for (size_t i = 0; denials && i < CHILDREN; i++) {
		struct denial *denial = &denials->items[i];

		if (denial->child != child || denial->parent != getpid())
			continue;
		denial->child = 0;
		if (!denial->is_replaced && (signal == SIGSEGV || signal == SIGBUS))
			record(FORK_WITHHELD, denial, child, signal);
	}
}
