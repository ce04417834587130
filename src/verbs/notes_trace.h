/* What the tracer says of itself and its process, in the system that any recorder uses. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rdmatrace

#if !defined(VERBS_NOTES_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define VERBS_NOTES_TRACE_H

#include "verbs/emit.h"

EMIT_TRACE_EVENT(rdmatrace_unavailable)
PROCESS_EVENTS(EMIT_TRACE_EVENT)
RANK_EVENTS(EMIT_TRACE_EVENT)
RING_EVENTS(EMIT_TRACE_EVENT)

#endif

#define TRACE_INCLUDE_PATH verbs
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE notes_trace
#include <rdmatrace/define_trace.h>
