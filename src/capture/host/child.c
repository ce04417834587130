#include "capture/host/child.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 10000, POLLS_OF_GRACE = 500 };

/* posix_spawn would leave two signals ignored, and refuse a script with no first line. */
static void become(char *const *argv, const sigset_t *mask, const struct sigaction *on_child,
		   int to_parent)
{
	sigaction(SIGCHLD, on_child, NULL);
	sigprocmask(SIG_SETMASK, mask, NULL);
	execvp(argv[0], argv);

	int failure = errno;

	_exit(write(to_parent, &failure, sizeof(failure)) < 0 ? 126 : 127);
}

int child_start(struct child *child, char *const *argv, const sigset_t *mask, struct error *error)
{
	struct sigaction on_child;
	int ends[2], failure = 0;

	*child = (struct child){ .status = 126 };
	if (pipe2(ends, O_CLOEXEC))
		return error_errno(error, "cannot run %s", argv[0]);
	/* If it were ignored, the status would be lost. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &on_child);

	pid_t pid = fork();

	if (!pid)
		become(argv, mask, &on_child, ends[1]);
	if (pid < 0)
		failure = errno;
	close(ends[1]);
	if (TEMP_FAILURE_RETRY(read(ends[0], &failure, sizeof(failure))) > 0)
		waitpid(pid, NULL, 0);
	close(ends[0]);
	if (failure) {
		child->status = failure == ENOENT ? 127 : 126;
		return error_set(error, "cannot run %s: %s", argv[0], strerror(failure));
	}
	*child = (struct child){ .pid = pid };
	return 0;
}

bool child_has_ended(struct child *child)
{
	int status;

	if (child->pid && waitpid(child->pid, &status, WNOHANG) == child->pid)
		*child = (struct child){ .status = WIFSIGNALED(status) ? 128 + WTERMSIG(status)
								       : WEXITSTATUS(status),
					 .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0 };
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
