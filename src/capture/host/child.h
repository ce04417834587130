/* The command that is run under a recording. Zeroed is none. */
#pragma once

#include <signal.h>

#include "base/error.h"

struct child {
	pid_t pid;  /* 0 once it has ended */
	int status; /* as a shell gives it */
	int signal; /* that killed it, or 0 */
};

/* It starts with the signal mask `mask`. If it cannot, `status` is 126 or 127. */
int child_start(struct child *child, char *const *argv, const sigset_t *mask, struct error *error);

/* Does not wait. */
bool child_has_ended(struct child *child);

/* Sends `signal`, unless that is 0, and waits. One that holds out for five seconds is killed. */
void child_end(struct child *child, int signal);
