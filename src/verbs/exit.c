/* How a process ended, as it or its parent tells: `run` itself is only the command's parent. */
#include <limits.h>
#include <stdlib.h>

#include "tracepoint/shared.h"
#include "verbs/forks.h"
#include "verbs/neighbours.h"
#include "verbs/notes_trace.h"
#include "verbs/real.h"
#include "verbs/rings.h"

static void say_exit(int status, void *unused)
{
	(void)unused;
	if (!rdmatrace_say(LAST_WORD_STATUS + (status & 0xff)))
		return;
	neighbours_check();
	rings_take_stock();
	EMIT(rdmatrace_exiting, .status = status & 0xff);
}

__attribute__((constructor)) static void watch_exit(void)
{
	/* Being registered so early, it runs after every destructor. */
	rdmatrace_says_exit_itself = on_exit(say_exit, NULL) == 0;
	at_quick_exit(rings_take_stock);
}

void hook__exit(int status)
{
	say_exit(status, NULL);
	REAL(_exit)(status);
}

void hook__Exit(int status)
{
	hook__exit(status);
}

static void child_ended(pid_t child, int signal, int status)
{
	rdmatrace_say_of_child(child, signal ? LAST_WORD_SIGNAL + (uint32_t)signal
					     : LAST_WORD_STATUS + (uint32_t)status);
	fork_child_ended(child, signal);
}

static pid_t waited(pid_t child, const int *status)
{
	if (child > 0 && WIFSIGNALED(*status))
		child_ended(child, WTERMSIG(*status), 0);
	else if (child > 0 && WIFEXITED(*status))
		child_ended(child, 0, WEXITSTATUS(*status));
	return child;
}

/* A caller that wants no status does not see that we took one. */
#define STATUS_OR_OWN(status) ((status) = (status) ? (status) : &(int){ 0 })

pid_t hook_wait(int *status)
{
	STATUS_OR_OWN(status);
	return waited(REAL(wait)(status), status);
}

pid_t hook_waitpid(pid_t child, int *status, int options)
{
	STATUS_OR_OWN(status);
	return waited(REAL(waitpid)(child, status, options), status);
}

pid_t hook_wait3(int *status, int options, struct rusage *usage)
{
	STATUS_OR_OWN(status);
	return waited(REAL(wait3)(status, options, usage), status);
}

pid_t hook_wait4(pid_t child, int *status, int options, struct rusage *usage)
{
	STATUS_OR_OWN(status);
	return waited(REAL(wait4)(child, status, options, usage), status);
}

int hook_waitid(idtype_t type, id_t id, siginfo_t *info, int options)
{
	int result = REAL(waitid)(type, id, info, options);

	if (result || !info)
		return result;
	if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
		child_ended(info->si_pid, info->si_status, 0);
	else if (info->si_code == CLD_EXITED)
		child_ended(info->si_pid, 0, info->si_status);
	return result;
}

/* A rank that its launcher ends has not failed, whatever status it then gives. */
static void signalling(pid_t target, int signal)
{
	if (target > INT_MIN && (signal == SIGTERM || signal == SIGKILL || signal == SIGINT ||
				 signal == SIGHUP || signal == SIGQUIT))
		rdmatrace_say_stop(target, signal);
}

int hook_kill(pid_t target, int signal)
{
	signalling(target, signal);
	return REAL(kill)(target, signal);
}

int hook_killpg(pid_t group, int signal)
{
	if (group >= 0)
		signalling(-group, signal);
	return REAL(killpg)(group, signal);
}
