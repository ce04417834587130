/* What the tracer says of itself and its process, in the system that any recorder uses. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rdmatrace

#if !defined(VERBS_NOTES_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define VERBS_NOTES_TRACE_H

#include "tracepoint/runtime.h"

/* clang-format off */
TRACE_EVENT(rdmatrace_unavailable,
	TP_PROTO(const char *what, const char *why),
	TP_ARGS(what, why),
	TP_STRUCT__entry(
		__string(what, what)
		__string(why, why)
	),
	TP_fast_assign(
		__assign_str(what);
		__assign_str(why);
	),
	TP_printk("what=%s why=%s",
		  __get_str(what), __get_str(why))
);

TRACE_EVENT(rdmatrace_exiting,
	TP_PROTO(int status),
	TP_ARGS(status),
	TP_STRUCT__entry(
		__field(int, proc)
		__field(int, status)
	),
	TP_fast_assign(
		__entry->proc = rdmatrace_pid();
		__entry->status = status;
	),
	TP_printk("proc=%d status=%d",
		  __entry->proc, __entry->status)
);

TRACE_EVENT(rdmatrace_seen,
	TP_PROTO(int pid, bool is_alive),
	TP_ARGS(pid, is_alive),
	TP_STRUCT__entry(
		__field(int, proc)
		__field(int, alive)
	),
	TP_fast_assign(
		__entry->proc = pid;
		__entry->alive = is_alive;
	),
	TP_printk("proc=%d alive=%d",
		  __entry->proc, __entry->alive)
);
/* clang-format on */

#endif

#define TRACE_INCLUDE_PATH verbs
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE notes_trace
#include <rdmatrace/define_trace.h>
