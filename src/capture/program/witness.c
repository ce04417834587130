#include "capture/program/witness.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* It is no copy of us, or `pkill rdmatrace` would look like a signal to the group. */
void witness_start(struct witness *witness)
{
	posix_spawn_file_actions_t actions;
	int ends[2];

	witness->pid = 0;
	if (pipe2(ends, O_CLOEXEC))
		return;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
	if (posix_spawnp(&witness->pid, "cat", &actions, NULL, (char *[]){ "cat", NULL },
			 (char *[]){ NULL })) {
		witness->pid = 0;
		close(ends[1]);
	}
	posix_spawn_file_actions_destroy(&actions);
	close(ends[0]);
	witness->input = ends[1];
}

void witness_stop(struct witness *witness)
{
	if (!witness->pid)
		return;
	close(witness->input);
	kill(witness->pid, SIGKILL);
	waitpid(witness->pid, NULL, 0);
	witness->pid = 0;
}

static uint64_t read_pending(pid_t pid)
{
	static const char label[] = "ShdPnd:";
	uint64_t pending = 0;
	char line[256];

	snprintf(line, sizeof(line), "/proc/%d/status", pid);

	FILE *file = fopen(line, "re");

	while (file && fgets(line, sizeof(line), file))
		if (!strncmp(line, label, strlen(label)))
			pending = strtoull(line + strlen(label), NULL, 16);
	if (file)
		fclose(file);
	return pending;
}

uint64_t witness_take(struct witness *witness)
{
	uint64_t pending = witness->pid ? read_pending(witness->pid) : 0;

	/* Only a new one has none pending. */
	if (pending) {
		witness_stop(witness);
		witness_start(witness);
	}
	return pending;
}
