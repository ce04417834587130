/*
 * A program that reads an error from a ring itself often ends on the spot, and takes the ring with
 * it. These are its ways to. A handler of our own for the signal would change the program.
 */
#include <signal.h>

#include "verbs/real.h"
#include "verbs/rings.h"

void hook_abort(void)
{
	rings_take_stock();
	REAL(abort)();
}

void hook___assert_fail(const char *assertion, const char *file, unsigned line,
			const char *function)
{
	rings_take_stock();
	REAL(__assert_fail)(assertion, file, line, function);
}

/* A crash handler, as UCX's, ends by raising its signal again. */
int hook_raise(int signal)
{
	if (signal == SIGABRT || signal == SIGKILL || signal == SIGTERM || signal == SIGSEGV ||
	    signal == SIGBUS || signal == SIGILL || signal == SIGFPE || signal == SIGTRAP)
		rings_take_stock();
	return REAL(raise)(signal);
}
