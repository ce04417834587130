#include "cli/live.h"

#include <time.h>

const char *read_buffer_size(const char *text, void *target)
{
	return !read_size(text, target) && *(uint64_t *)target >= 4096
		       ? NULL
		       : "a size from 4K up, such as 16M";
}

const char *read_time_limit(const char *text, void *target)
{
	return !read_duration(text, target) && *(uint64_t *)target
		       ? NULL
		       : "a time above 0, such as 30 (seconds) or 500ms";
}

/* Signals are taken between turns, so that none can end us with the kernel still tracing. */
static void hold_signals(struct live *live)
{
	static const int held[] = { SIGINT,  SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2,
				    SIGALRM, SIGXCPU, SIGCHLD, SIGPIPE, SIGXFSZ };
	struct sigaction hangup;

	sigemptyset(&live->signals);
	for (size_t i = 0; i < ARRAY_SIZE(held); i++)
		sigaddset(&live->signals, held[i]);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN) /* not under nohup */
		sigaddset(&live->signals, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &live->signals, &live->old_mask);
}

/* A write that these interrupt fails, and says more than the signal would. */
static bool asks_to_stop(int signal)
{
	return signal && signal != SIGUSR1 && signal != SIGCHLD && signal != SIGPIPE &&
	       signal != SIGXFSZ;
}

void live_release_signals(struct live *live)
{
	while (sigtimedwait(&live->signals, NULL, &(struct timespec){ 0 }) > 0)
		;
	sigprocmask(SIG_SETMASK, &live->old_mask, NULL);
}

int live_open(struct live *live, const struct live_options *options, struct error *error)
{
	*live = (struct live){ .options = options };
	hold_signals(live);
	live->capture = capture_open(options->buffer_size, error);
	return live->capture ? live_enable_events(live, error) : -1;
}

int live_start(struct live *live, struct error *error)
{
	capture_refresh(live->capture);
	live->started_at = monotonic_now();
	live->next_second = live->started_at + NS_PER_S;
	if (capture_start(live->capture, error))
		return -1;
	live_list_regions(live, live->started_at);
	return 0;
}

static uint64_t time_left(const struct live *live)
{
	uint64_t duration = live->options->duration;

	return duration ? elapsed(monotonic_now() - live->started_at, duration) : UINT64_MAX;
}

int live_turn(struct live *live, struct live_turn *turn, struct error *error)
{
	struct timespec pause = { .tv_nsec = (long)min_u64(live->pause, time_left(live)) };
	siginfo_t info;

	*turn = (struct live_turn){ 0 };
	if (sigtimedwait(&live->signals, &info, &pause) > 0) {
		turn->signal = info.si_signo;
		turn->is_from_terminal = info.si_code == SI_KERNEL &&
					 (turn->signal == SIGINT || turn->signal == SIGQUIT);
	}
	turn->must_stop = asks_to_stop(turn->signal) || !time_left(live);
	if (!asks_to_stop(turn->signal) && turn->must_stop)
		turn->signal = 0;
	if (turn->must_stop)
		return 0;

	uint64_t now = monotonic_now();

	if (capture_drain(live->capture, &live->pause, error))
		return -1;
	/* A ring is about to be saved, and may have let the first list go. */
	if (turn->signal == SIGUSR1)
		live_list_regions(live, monotonic_now());
	turn->is_new_second = now >= live->next_second;
	if (turn->is_new_second) {
		port_counters_sample(&live->counters, live->capture, now);
		capture_refresh(live->capture);
		live->next_second = monotonic_now() + NS_PER_S;
	}
	return 0;
}

int live_stop(struct live *live, struct error *error)
{
	/* First, so that the owners in these events can still be dated before them. */
	int status = capture_drain(live->capture, &live->pause, error);

	live_note_late_modules(live);
	live_finish_probes(live);
	return capture_stop(live->capture, error) | status;
}

void live_free(struct live *live)
{
	capture_free(live->capture);
	port_counters_free(&live->counters);
	free(live->absent_modules.items);
	live_release_signals(live);
}
