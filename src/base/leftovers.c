#include "base/leftovers.h"

#include <pthread.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/util.h"

static VECTOR(const char *) paths;
static pid_t owner; /* a forked child inherits the list, and not the files */

static void remove_all(void)
{
	for (size_t i = 0; i < paths.count && getpid() == owner; i++)
		unlink(paths.items[i]);
}

static void remove_and_die(int signal)
{
	remove_all();
	raise(signal);
	/* The first process of a container is immune to that. */
	_exit(128 + signal);
}

static bool ends_by_default(int signal)
{
	static const int survived[] = { SIGCHLD, SIGCONT, SIGURG, SIGWINCH,
					SIGTSTP, SIGTTIN, SIGTTOU };

	for (size_t i = 0; i < ARRAY_SIZE(survived); i++)
		if (signal == survived[i])
			return false;
	return true;
}

/* A signal that is ignored, or that someone else handles, stays so. */
static void watch_for_the_end(void)
{
	const struct sigaction ours = { .sa_handler = remove_and_die,
					.sa_flags = (int)(SA_RESETHAND | SA_NODEFER) };
	struct sigaction present;

	owner = getpid();
	atexit(remove_all);
	for (int signal = 1; signal < NSIG; signal++)
		if (ends_by_default(signal) && !sigaction(signal, NULL, &present) &&
		    present.sa_handler == SIG_DFL)
			sigaction(signal, &ours, NULL);
}

sigset_t leftovers_hold_signals(void)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	return before;
}

void leftovers_release_signals(const sigset_t *before)
{
	pthread_sigmask(SIG_SETMASK, before, NULL);
}

void leftovers_add(const char *path)
{
	if (owner != getpid()) {
		paths.count = 0;
		watch_for_the_end();
	}
	*vector_push(&paths) = path;
}

void leftovers_forget(const char *path)
{
	for (size_t i = 0; i < paths.count; i++)
		if (paths.items[i] == path)
			paths.items[i] = paths.items[--paths.count];
}
