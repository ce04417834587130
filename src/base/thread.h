#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Starts a helper that takes no signals: they are the main thread's business. */
static inline bool thread_start(pthread_t *thread, void *(*work)(void *), void *context)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	bool started = !pthread_create(thread, NULL, work, context);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return started;
}
