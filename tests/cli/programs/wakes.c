/* Usage: wakes SCENE. How a program with tracepoints wakes `run`, and what its clocks read. */
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "tracepoint/internal.h"

#define CREATE_TRACE_POINTS
#include "step.h"

static void wait_for_input(void)
{
	puts("waiting");
	fflush(stdout);
	getchar();
}

static void idle(void)
{
	trace_step(0, 0);
	wait_for_input();
}

/* A stand-in for the runtime of release 1, before its first event. */
static void mute(void)
{
	rdmatrace_session->types_of_ringers = 0;
	wake_run();
	wait_for_input();
}

/* Each round fills a quarter of a 32K ring, and waits until `run` has taken the most of that. */
static void bursts(void)
{
	enum { ROUNDS = 400, EVENTS = 170 };
	char *first = rdmatrace_open_item(ITEM_PADDING, 0);
	const struct shared_ring *ring = (void *)((uintptr_t)first & ~(uintptr_t)4095);

	rdmatrace_close_item();
	for (long round = 0; round < ROUNDS; round++) {
		for (long n = 0; n < EVENTS; n++)
			trace_step(round, n);
		while (ring->head - ring->tail > 2 * rdmatrace_session->ring_size / RING_SHARES)
			usleep(100);
	}
}

/* Each event holds a reading of the clock from just before it. */
static void stamped(void)
{
	for (int i = 0; i < 3000; i++) {
		trace_step(0, (long)rdmatrace_clock());
		if (i % 1000 == 999)
			usleep(50000);
	}
}

/* Prints whether the counter was used, and how often a quick reading was out of order. */
static void quick(void)
{
	long wrong = 0;

	for (int i = 0;
	     i < 1000 && rdmatrace_session->takes_ticks && !rdmatrace_session->tick_scale; i++)
		usleep(10000);
	for (int round = 0; round < 2000; round++) {
		uint64_t last = rdmatrace_clock();

		for (int i = round % 100 * 50; i >= 0; i--) {
			uint64_t time = rdmatrace_quick_clock();

			/* A new anchor is exact, so it shows an estimate that was ahead. */
			wrong += time < last;
			last = time;
		}
		wrong += rdmatrace_clock() < last;
	}
	printf("%d %ld\n", rdmatrace_session->tick_scale != 0, wrong);
}

/* `run` takes the coarse time over from a program that spins, and gives it back. */
static void spin(void)
{
	for (int round = 0; round < 2; round++) {
		while (!rdmatrace_kept_time())
			if (!rdmatrace_coarse_clock())
				abort();
		while (rdmatrace_kept_time())
			usleep(1000);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = { { "idle", idle },       { "mute", mute },   { "bursts", bursts },
		       { "stamped", stamped }, { "quick", quick }, { "spin", spin } };

	alarm(50);
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(scenes); i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].play();
			return 0;
		}
	}
	return 2;
}
