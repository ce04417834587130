#include "base/progress.h"

#include <semaphore.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/output.h"
#include "base/thread.h"
#include "base/units.h"

enum { FIRST_DELAY_MS = 500, REDRAW_MS = 100, BAR_WIDTH = 20 };

static struct {
	struct progress (*measure)(const void *context);
	const void *context;
	pthread_t thread;
	sem_t stop;
	bool is_running;
} bar;

static bool is_stopped_within(uint64_t milliseconds)
{
	struct timespec until;

	clock_gettime(CLOCK_REALTIME, &until);

	uint64_t ns = (uint64_t)until.tv_nsec + milliseconds * NS_PER_MS;

	until.tv_sec += (time_t)(ns / NS_PER_S);
	until.tv_nsec = (long)(ns % NS_PER_S);
	return !sem_timedwait(&bar.stop, &until);
}

static void draw(struct progress now)
{
	int percent = now.total ? (int)(min_u64(now.done, now.total) * 100 / now.total) : 0;

	if (now.total)
		fprintf(stderr, "\rReading [%-*.*s] %3d%%\033[K", BAR_WIDTH,
			percent * BAR_WIDTH / 100, "####################", percent);
	else
		fprintf(stderr, "\rReading: %s\033[K", show_bytes(now.done).text);
}

static void *run_bar(void *unused)
{
	if (is_stopped_within(FIRST_DELAY_MS))
		return unused;
	do {
		draw(bar.measure(bar.context));
	} while (!is_stopped_within(REDRAW_MS));
	fputs("\r\033[K", stderr);
	return unused;
}

/* A pipe may lead to a pager, whose screen this would spoil. */
static bool is_watched(void)
{
	struct stat out;

	return output_stderr().can_redraw && tcgetpgrp(STDERR_FILENO) == getpgrp() &&
	       !fstat(STDOUT_FILENO, &out) && !S_ISFIFO(out.st_mode);
}

void progress_start(struct progress (*measure)(const void *context), const void *context)
{
	if (bar.is_running || !is_watched())
		return;
	bar.measure = measure;
	bar.context = context;
	sem_init(&bar.stop, 0, 0);
	bar.is_running = thread_start(&bar.thread, run_bar, NULL);
}

void progress_stop(void)
{
	if (!bar.is_running)
		return;
	bar.is_running = false;
	sem_post(&bar.stop);
	pthread_join(bar.thread, NULL);
	sem_destroy(&bar.stop);
}
