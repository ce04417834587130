#include "cli/follow.h"

#include <time.h>

#include "capture/host/process.h"
#include "capture/kernel/live_source.h"

/* Where /proc cannot tell, a process that holds nothing counts as ended after this long. */
#define LONG_SILENCE (60 * NS_PER_S)

/* Signals are taken between turns, so that none can end us with the kernel still tracing. */
static void hold_signals(struct follow *follow)
{
	static const int held[] = { SIGINT,  SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM,
				    SIGXCPU, SIGCHLD, SIGPIPE, SIGXFSZ, SIGIO };
	struct sigaction hangup;

	sigemptyset(&follow->signals);
	for (size_t i = 0; i < ARRAY_SIZE(held); i++)
		sigaddset(&follow->signals, held[i]);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN) /* not under nohup */
		sigaddset(&follow->signals, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &follow->signals, &follow->old_mask);
}

void follow_release_signals(struct follow *follow)
{
	module_watch_close(&follow->live.modules); /* SIGIO would end us */
	while (sigtimedwait(&follow->signals, NULL, &(struct timespec){ 0 }) > 0)
		;
	sigprocmask(SIG_SETMASK, &follow->old_mask, NULL);
}

/* A write that SIGPIPE or SIGXFSZ interrupts fails, and says more than the signal would. */
static bool asks_to_stop(int signal)
{
	return signal && signal != SIGUSR1 && signal != SIGCHLD && signal != SIGPIPE &&
	       signal != SIGXFSZ && signal != SIGIO;
}

/* Then the child has had it too. */
static bool is_from_terminal(const siginfo_t *info)
{
	return info->si_code == SI_KERNEL &&
	       (info->si_signo == SIGINT || info->si_signo == SIGQUIT);
}

int follow_open(struct follow *follow, const struct live_options *options, struct error *error)
{
	*follow = (struct follow){ .signal_for_child = SIGTERM };
	hold_signals(follow);
	return live_open(&follow->live, options, error);
}

void follow_analyse(struct follow *follow, struct pipeline *pipeline, const char *name)
{
	follow->pipeline = pipeline;
	pipeline_add(pipeline,
		     live_source_open(follow->live.capture, name, pipeline_selector(pipeline)));
}

int follow_start(struct follow *follow, char *const *command, struct error *error)
{
	if (live_start(&follow->live, &follow->started_at, error))
		return -1;
	follow->next_second = follow->started_at + NS_PER_S;
	if (command && child_start(&follow->child, command, &follow->old_mask, error))
		return -1;
	follow->child_pid = follow->child.pid;
	return 0;
}

void follow_wake_within(struct follow *follow, uint64_t time)
{
	follow->pause = min_u64(follow->pause, time);
}

void follow_hush(struct follow *follow)
{
	follow->live.is_hushed = true;
}

static uint64_t time_left(const struct follow *follow)
{
	uint64_t duration = follow->live.options->duration;

	return duration ? elapsed(monotonic_now() - follow->started_at, duration) : UINT64_MAX;
}

/* Gives the signal that cut the pause short, or 0. */
static int await_turn(struct follow *follow, siginfo_t *info)
{
	struct timespec pause = { .tv_nsec = (long)min_u64(follow->pause, time_left(follow)) };

	return sigtimedwait(&follow->signals, info, &pause) > 0 ? info->si_signo : 0;
}

static int read_kernel(struct follow *follow, bool is_dump, struct follow_turn *turn,
		       struct error *error)
{
	/* First: what a probe recorded with another build's offsets must not be read. */
	live_follow_modules(&follow->live);

	uint64_t now = monotonic_now();

	if (capture_drain(follow->live.capture, &follow->pause, error))
		return -1;
	/* A ring is about to be saved, and may have let the first list go. */
	if (is_dump)
		live_take_stock(&follow->live, monotonic_now());
	turn->is_new_second = now >= follow->next_second;
	if (turn->is_new_second) {
		live_sample(&follow->live, now);
		follow->next_second = monotonic_now() + NS_PER_S;
	}
	return 0;
}

/* A live source never fails. */
static void pump(struct follow *follow)
{
	struct error unused;

	if (follow->pipeline)
		pipeline_pump(follow->pipeline, &unused);
}

static bool holder_runs(const struct holder *holder)
{
	/* The regions of every owner that is unknown. */
	if (!holder->pid)
		return holder->live;
	if (self_sees_host_pids())
		return process_runs_since(holder->pid, holder->last_time);
	return holder->live || elapsed(holder->last_time, monotonic_now()) < LONG_SILENCE;
}

static void check_processes(struct follow *follow)
{
	if (follow->pipeline)
		holders_check_processes(follow->pipeline->job->origins.items[0], holder_runs);
}

static enum follow_end take_turn(struct follow *follow, const struct follow_hooks *hooks,
				 void *context, struct error *error)
{
	struct follow_turn turn = { 0 };
	siginfo_t info;
	int signal = await_turn(follow, &info);
	bool must_stop = asks_to_stop(signal) || !time_left(follow);

	if (!must_stop && read_kernel(follow, signal == SIGUSR1, &turn, error))
		return FOLLOW_FAILED;
	if (follow->child_pid && child_has_ended(&follow->child))
		return FOLLOW_CHILD_ENDED;
	if (asks_to_stop(signal)) {
		follow->signal_for_child = is_from_terminal(&info) ? 0 : signal;
		return FOLLOW_SIGNALLED;
	}
	if (must_stop)
		return FOLLOW_DONE;
	pump(follow);
	if (turn.is_new_second)
		check_processes(follow);
	turn.time = monotonic_now() - follow->started_at;
	if (hooks->is_done && hooks->is_done(context, &turn))
		return FOLLOW_DONE;
	if ((signal == SIGUSR1 && hooks->on_dump && hooks->on_dump(context, error)) ||
	    (turn.is_new_second && hooks->on_second && hooks->on_second(context, error)) ||
	    (hooks->on_turn && hooks->on_turn(context, &turn, error)))
		return FOLLOW_FAILED;
	return FOLLOW_GOES_ON;
}

int follow_run(struct follow *follow, const struct follow_hooks *hooks, void *context,
	       struct error *error)
{
	struct error later;

	while (follow->end == FOLLOW_GOES_ON)
		follow->end = take_turn(follow, hooks, context, error);
	if (hooks->on_end)
		hooks->on_end(context);

	bool has_failed = follow->end == FOLLOW_FAILED;

	return live_stop(&follow->live, has_failed ? &later : error) || has_failed ? -1 : 0;
}

void follow_finish(struct follow *follow)
{
	child_end(&follow->child, follow->signal_for_child);
	pump(follow);
	check_processes(follow);
}

void follow_free(struct follow *follow)
{
	live_free(&follow->live);
	follow_release_signals(follow);
}
