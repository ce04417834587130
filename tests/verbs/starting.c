/* A wrapper that sets LD_PRELOAD. usage: starting WAY PROGRAM ARGUMENT */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int start(const char *way, char **command)
{
	char line[4096];
	pid_t child;
	int status = 0;

	if (!strcmp(way, "execl"))
		return execl(command[0], command[0], command[1], NULL);
	if (!strcmp(way, "execlp"))
		return execlp(command[0], command[0], command[1], NULL);
	if (!strcmp(way, "execle"))
		return execle(command[0], command[0], command[1], NULL, environ);
	if (!strcmp(way, "execv"))
		return execv(command[0], command);
	if (!strcmp(way, "execve"))
		return execve(command[0], command, environ);
	if (!strcmp(way, "execvpe"))
		return execvpe(command[0], command, environ);
	snprintf(line, sizeof(line), "%s %s", command[0], command[1]);
	if (!strcmp(way, "system"))
		return system(line); /* NOLINT: it is what is tested */
	if (!strcmp(way, "popen"))
		return pclose(popen(line, "w")); /* NOLINT: likewise */
	if ((strcmp(way, "posix_spawn") ? posix_spawnp : posix_spawn)(&child, command[0], NULL,
								      NULL, command, environ))
		return -1;
	waitpid(child, &status, 0);
	return status;
}

int main(int count, char **arguments)
{
	if (count != 4)
		return 2;
	setenv("LD_PRELOAD", "libm.so.6", 1);
	return start(arguments[1], arguments + 2) ? 9 : 0;
}
