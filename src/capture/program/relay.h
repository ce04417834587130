/* Holds the signals that `run` gets, and passes on those that are meant for its program. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "capture/program/witness.h"

struct relay {
	sigset_t held, old_mask;
	bool has_started;
	int fd; /* readable while a signal is pending, or -1 */
	pid_t program;
	int terminal; /* that we may lend to the program's group, or -1 */
	struct witness witness;
	uint64_t sent_to_all; /* of the signals that we have yet to take */
	bool follows_stop;    /* we were told to stop, and will once the program has */
};

void relay_start(struct relay *relay);
/* Before standard output is let go of. */
void relay_find_terminal(struct relay *relay);
void relay_set_program(struct relay *relay, pid_t program);

/* The next signal; or 0 after `timeout` nanoseconds, or once `other`, which may be -1, is readable.
 */
int relay_wait(const struct relay *relay, uint64_t timeout, int other, siginfo_t *info);
void relay_pass_on(struct relay *relay, const siginfo_t *info);

/* Call this often: the program may take a group of its own, and then needs the terminal. */
void relay_lend_terminal(const struct relay *relay);

/* Call this now and then: it forgets a signal that the witness got and we did not. */
void relay_refresh(struct relay *relay);

/* Whether it asks a program to end. */
bool is_ending_signal(int signal);

/* Lets signals act on us again, but for those that must not end us after the program has. */
void relay_finish(struct relay *relay);
