/* With no TRACE_INCLUDE_FILE, the header is named after its system. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM step

#if !defined(STEP_H) || defined(TRACE_HEADER_MULTI_READ)
#define STEP_H

#include <rdmatrace/tracepoint.h>

/* clang-format off */
TRACE_EVENT(step,
	TP_PROTO(long who, long n),
	TP_ARGS(who, n),
	TP_STRUCT__entry(__field(long, who) __field(long, n)),
	TP_fast_assign(__entry->who = who; __entry->n = n;),
	TP_printk("who=%ld n=%ld", __entry->who, __entry->n)
);
/* clang-format on */

#endif

#include <rdmatrace/define_trace.h>
