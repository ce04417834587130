#include "capture/relay.h"

#include <sys/wait.h>
#include <unistd.h>

void relay_start(struct relay *relay)
{
	/* A fault of our own still ends us, blocked or not. */
	sigfillset(&relay->held);
	sigprocmask(SIG_BLOCK, &relay->held, &relay->old_mask);
}

void relay_set_program(struct relay *relay, pid_t program)
{
	relay->program = program;
	witness_start(&relay->witness);
}

int relay_wait(const struct relay *relay, uint64_t timeout, siginfo_t *info)
{
	int signal =
		sigtimedwait(&relay->held, info, &(struct timespec){ .tv_nsec = (long)timeout });

	return signal > 0 ? signal : 0;
}

/* What the kernel sends is about us, or comes from the terminal and reaches the program too. */
static bool is_for_program(const siginfo_t *info)
{
	bool leads_session = getsid(0) == getpid();

	if (info->si_signo == SIGUSR1)
		return false;
	if (info->si_code > 0)
		return info->si_signo == SIGALRM ||
		       (leads_session && (info->si_signo == SIGHUP || info->si_signo == SIGCONT));
	return info->si_pid != getpid();
}

static bool has_stopped(pid_t program)
{
	siginfo_t info = { 0 };

	return !waitid(P_PID, (id_t)program, &info, WSTOPPED | WNOHANG | WNOWAIT) && info.si_pid;
}

static uint64_t bit_of(int signal)
{
	return signal <= 64 ? UINT64_C(1) << (signal - 1) : 0;
}

/* Ours are read first, so that a race can only repeat a signal and never drop one. */
static uint64_t ask_witness(struct relay *relay)
{
	sigset_t ours;

	sigpending(&ours);

	uint64_t sent_to_all = relay->sent_to_all | witness_take(&relay->witness);

	relay->sent_to_all = 0;
	for (int signal = 1; signal < NSIG; signal++)
		if (sigismember(&ours, signal) == 1)
			relay->sent_to_all |= sent_to_all & bit_of(signal);
	return sent_to_all;
}

void relay_refresh(struct relay *relay)
{
	ask_witness(relay);
}

static bool has_reached_program(struct relay *relay, int signal)
{
	return ask_witness(relay) & bit_of(signal) && getpgid(relay->program) == getpgrp();
}

void relay_pass_on(struct relay *relay, const siginfo_t *info)
{
	pid_t program = relay->program;
	int signal = info->si_signo;

	if (!has_reached_program(relay, signal) && is_for_program(info)) {
		if (info->si_code == SI_QUEUE)
			sigqueue(program, signal, info->si_value);
		else
			kill(program, signal);
	}
	if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU || signal == SIGCONT)
		relay->follows_stop = signal != SIGCONT;
	/* A shell sees only us. A program that handles the signal and goes on is still followed. */
	if (relay->follows_stop && has_stopped(program)) {
		relay->follows_stop = false;
		raise(SIGSTOP);
	}
}

bool is_ending_signal(int signal)
{
	return signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM;
}

void relay_finish(struct relay *relay)
{
	witness_stop(&relay->witness);
	while (relay_wait(relay, 0, NULL))
		continue;
	for (int signal = 1; signal < NSIG; signal++)
		if (!is_ending_signal(signal) && signal != SIGTSTP && signal != SIGTTOU)
			sigaddset(&relay->old_mask, signal);
	sigprocmask(SIG_SETMASK, &relay->old_mask, NULL);
}
