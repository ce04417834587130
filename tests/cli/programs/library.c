/* A library with tracepoints, and so with a copy of the runtime, of its own. */
#define CREATE_TRACE_POINTS
#include "macros_trace.h"

void library_work(long round);

void library_work(long round)
{
	trace_tables(round ? GREEN : BLUE, 0);
}
