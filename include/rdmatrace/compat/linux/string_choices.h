/* Trace headers that come from the kernel often include this. */
#include <rdmatrace/tracepoint.h>
