#include "capture/program/witness.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/host/process.h"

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

uint64_t witness_take(struct witness *witness)
{
	uint64_t pending = witness->pid ? process_pending_signals(witness->pid) : 0;

	/* Only a new one has none pending. */
	if (pending) {
		witness_stop(witness);
		witness_start(witness);
	}
	return pending;
}
