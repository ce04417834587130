/* Holds the signals that `run` gets, and passes on those that are meant for its program. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct relay {
	sigset_t held, old_mask;
	bool follows_stop; /* we were told to stop, and will once the program has */
};

void relay_start(struct relay *relay);

/* The next signal, or 0 after `timeout` nanoseconds. */
int relay_wait(const struct relay *relay, uint64_t timeout, siginfo_t *info);
void relay_pass_on(struct relay *relay, const siginfo_t *info, pid_t program);

/* Whether it asks a program to end. */
bool is_ending_signal(int signal);

/* Lets signals act on us again, but for those that must not end us after the program has. */
void relay_finish(struct relay *relay);
