/* Linked only into programs that use these events. */
#define CREATE_TRACE_POINTS
#include <rdmatrace/pincache.h>
