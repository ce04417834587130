#include "capture/process_end.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

/* Fields of /proc/PID/stat, and the flag PF_EXITING. */
enum { FIRST_AFTER_NAME = 3, FLAGS = 9, EXIT_CODE = 52, IS_EXITING = 4 };

static bool read_stat(int pid, unsigned long fields[EXIT_CODE + 1])
{
	char text[2048];

	snprintf(text, sizeof(text), "/proc/%d/stat", pid);

	FILE *file = fopen(text, "re");

	if (!file)
		return false;
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);

	const char *at = strrchr(text, ')');

	for (int field = FIRST_AFTER_NAME; field <= EXIT_CODE; field++) {
		if (!at || !(at = strchr(at, ' ')))
			return false;
		fields[field] = strtoul(++at, NULL, 10);
	}
	return true;
}

bool process_end_of(int pid, enum exit_kind *end)
{
	unsigned long fields[EXIT_CODE + 1];
	siginfo_t child = { 0 };

	if (!waitid(P_PID, (id_t)pid, &child, WEXITED | WNOHANG | WNOWAIT) && child.si_pid)
		*end = child.si_code == CLD_EXITED ? END_EXITED : END_KILLED;
	else if (!read_stat(pid, fields))
		return false;
	else if (!(fields[FLAGS] & IS_EXITING))
		*end = END_REPLACED;
	else
		*end = WIFEXITED((int)fields[EXIT_CODE]) ? END_EXITED : END_KILLED;
	return true;
}
