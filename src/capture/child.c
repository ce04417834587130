#include "capture/child.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 10000, POLLS_OF_GRACE = 500 };

int child_start(struct child *child, char *const *argv, const sigset_t *mask, struct error *error)
{
	posix_spawnattr_t attributes;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, mask);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

	int failure = posix_spawnp(&child->pid, argv[0], NULL, &attributes, argv, environ);

	posix_spawnattr_destroy(&attributes);
	if (!failure)
		return 0;
	*child = (struct child){ .status = failure == ENOENT ? 127 : 126 };
	return error_set(error, "cannot run %s: %s", argv[0], strerror(failure));
}

bool child_has_ended(struct child *child)
{
	int status;

	if (child->pid && waitpid(child->pid, &status, WNOHANG) == child->pid)
		*child = (struct child){ .status = WIFSIGNALED(status) ? 128 + WTERMSIG(status)
								       : WEXITSTATUS(status) };
	return !child->pid;
}

static bool ends_in_time(struct child *child, int signal)
{
	if (!child_has_ended(child))
		kill(child->pid, signal);
	for (int polls = 0; polls < POLLS_OF_GRACE && !child_has_ended(child); polls++)
		usleep(POLL_MICROSECONDS);
	return !child->pid;
}

void child_end(struct child *child, int signal)
{
	/* One that hangs on a dead NFS server may outlast even SIGKILL. */
	if (!ends_in_time(child, signal) && !ends_in_time(child, SIGKILL))
		child->status = 128 + SIGKILL;
}
