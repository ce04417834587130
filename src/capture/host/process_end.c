#include "capture/host/process_end.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/host/process_stat.h"

enum { IS_EXITING = 4 }; /* the flag PF_EXITING */

void demise_set_cause(struct demise *end, bool has_exited, int number)
{
	end->how = has_exited ? PROCESS_EXITED : PROCESS_KILLED;
	end->status = has_exited ? number : -1;
	end->signal = has_exited ? 0 : number;
}

bool process_end_of(int pid, struct demise *end)
{
	unsigned long fields[STAT_EXIT_CODE + 1];
	siginfo_t child = { 0 };

	if (!waitid(P_PID, (id_t)pid, &child, WEXITED | WNOHANG | WNOWAIT) && child.si_pid) {
		demise_set_cause(end, child.si_code == CLD_EXITED, child.si_status);
		return true;
	}
	if (!process_read_stat(pid, fields))
		return false;

	int code = (int)fields[STAT_EXIT_CODE];

	if (fields[STAT_FLAGS] & IS_EXITING)
		demise_set_cause(end, WIFEXITED(code),
				 WIFEXITED(code) ? WEXITSTATUS(code) : WTERMSIG(code));
	else
		end->how = PROCESS_REPLACED;
	return true;
}

bool process_is_being_killed(int pid, struct demise *end)
{
	struct demise found = *end;
	char path[32], first;

	/* This link goes first of all, and costs far less than the figures do. */
	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	if (readlink(path, &first, 1) >= 0 || !process_end_of(pid, &found) ||
	    found.how != PROCESS_KILLED)
		return false;
	*end = found;
	return true;
}
