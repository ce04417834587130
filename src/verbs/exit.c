/* A process that ends by itself says so, with its status: `run` may not be its parent. */
#include <stdlib.h>

#include "verbs/neighbours.h"
#include "verbs/notes_trace.h"
#include "verbs/real.h"

static void say_exit(int status, void *unused)
{
	(void)unused;
	if (!rdmatrace_exiting())
		return;
	neighbours_check();
	trace_rdmatrace_exiting(status & 0xff);
}

__attribute__((constructor)) static void watch_exit(void)
{
	on_exit(say_exit, NULL);
}

void hook__exit(int status)
{
	say_exit(status, NULL);
	REAL(_exit)(status);
}

void hook__Exit(int status)
{
	hook__exit(status);
}
