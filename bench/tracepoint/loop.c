/*
 * Usage: loop BURSTS EVENTS [shared]. Prints the nanoseconds that an event took in each burst.
 * With the last word, another thread has emitted an event first.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

#if defined(LTTNG)
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng.h"
#define EMIT(...) lttng_ust_tracepoint(bench, post, __VA_ARGS__)
#elif defined(CLOCK)
#define EMIT(...) now()
#else
#define CREATE_TRACE_POINTS
#include "ours.h"
#define EMIT(...) trace_post(__VA_ARGS__)
#endif

static void *emit_once(void *unused)
{
	EMIT(0, 0, 0);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t other;

	if (argc < 3)
		return 2;
	if (argc > 3) {
		emit_once(NULL);
		if (pthread_create(&other, NULL, emit_once, NULL) || pthread_join(other, NULL))
			return 1;
	}

	uint32_t events = (uint32_t)strtoul(argv[2], NULL, 10);

	for (long bursts = strtol(argv[1], NULL, 10); bursts > 0; bursts--) {
		uint64_t start = now();

		for (uint32_t i = 0; i < events; i++)
			EMIT(0x7f0000000000 + i * 64ULL, i, 4096);
		printf("%f\n", (double)(now() - start) / events);
		/* Lets the reader catch up: a dropped event would be cheap. */
		usleep(10000);
	}
	return 0;
}
