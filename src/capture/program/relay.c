#include "capture/program/relay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"

void relay_start(struct relay *relay)
{
	/* A fault of our own still ends us, blocked or not. */
	sigfillset(&relay->held);
	relay->has_started = true;
	relay->terminal = -1;
	sigprocmask(SIG_BLOCK, &relay->held, &relay->old_mask);
	relay->fd = signalfd(-1, &relay->held, SFD_CLOEXEC);
}

/* The rest of a pipeline is in our group, and would lose it. */
void relay_find_terminal(struct relay *relay)
{
	struct stat output;

	if (getpgrp() == getpid() && (fstat(STDOUT_FILENO, &output) || !S_ISFIFO(output.st_mode)))
		relay->terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

/* Untraced it would lead our group, and setpgid(0, 0), as in `timeout`, would change nothing. */
static bool has_split_off(const struct relay *relay)
{
	return getpgrp() == getpid() && getpgid(relay->program) == relay->program;
}

static bool has_lent_terminal(const struct relay *relay)
{
	return relay->terminal >= 0 && tcgetpgrp(relay->terminal) == relay->program;
}

void relay_lend_terminal(const struct relay *relay)
{
	/* It may have been stopped for reading already. */
	if (relay->terminal >= 0 && has_split_off(relay) &&
	    tcgetpgrp(relay->terminal) == getpid() && !tcsetpgrp(relay->terminal, relay->program))
		kill(-relay->program, SIGCONT);
}

static void take_terminal_back(const struct relay *relay)
{
	if (has_lent_terminal(relay))
		tcsetpgrp(relay->terminal, getpgrp());
}

void relay_set_program(struct relay *relay, pid_t program)
{
	relay->program = program;
	witness_start(&relay->witness);
}

int relay_wait(const struct relay *relay, uint64_t timeout, int other, siginfo_t *info)
{
	struct pollfd fds[] = { { .fd = relay->fd, .events = POLLIN },
				{ .fd = other, .events = POLLIN } };
	const struct timespec pause = { (time_t)(timeout / NS_PER_S), (long)(timeout % NS_PER_S) };

	if (timeout)
		ppoll(fds, ARRAY_SIZE(fds), &pause, NULL);

	int signal = sigtimedwait(&relay->held, info, &(struct timespec){ 0 });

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

static void send_alike(pid_t program, const siginfo_t *info)
{
	if (info->si_code == SI_QUEUE)
		sigqueue(program, info->si_signo, info->si_value);
	else
		kill(program, info->si_signo);
}

/* By which signal, or 0. */
static int stopped_by(pid_t program)
{
	siginfo_t info = { 0 };

	waitid(P_PID, (id_t)program, &info, WSTOPPED | WNOHANG | WNOWAIT);
	return info.si_pid ? info.si_status : 0;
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

void relay_pass_on(struct relay *relay, const siginfo_t *info)
{
	pid_t program = relay->program;
	int signal = info->si_signo;
	bool was_sent_to_all = ask_witness(relay) & bit_of(signal);

	/* The witness cannot count, so its word is good for one. */
	relay->sent_to_all &= ~bit_of(signal);
	if (was_sent_to_all && has_split_off(relay))
		kill(-program, signal);
	else if (is_for_program(info) && !(was_sent_to_all && getpgid(program) == getpgrp()))
		send_alike(program, info);
	if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU || signal == SIGCONT)
		relay->follows_stop = signal != SIGCONT;
	/* A shell sees only us. A program that handles the signal and goes on is still followed. */
	if ((relay->follows_stop && stopped_by(program)) ||
	    (has_lent_terminal(relay) && stopped_by(program) == SIGTSTP)) {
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
	if (!relay->has_started)
		return;
	take_terminal_back(relay);
	witness_stop(&relay->witness);
	while (relay_wait(relay, 0, -1, NULL))
		continue;
	close(relay->fd);
	for (int signal = 1; signal < NSIG; signal++)
		if (!is_ending_signal(signal) && signal != SIGTSTP && signal != SIGTTOU)
			sigaddset(&relay->old_mask, signal);
	sigprocmask(SIG_SETMASK, &relay->old_mask, NULL);
}
