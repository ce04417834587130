/* The tracepoints of the events of the system "verbs". */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM verbs

#if !defined(VERBS_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define VERBS_TRACE_H

#include "verbs/emit.h"
#include "verbs/queue.h"

/* clang-format off */
VERBS_EVENTS(EMIT_TRACE_EVENT)
OBJECT_EVENTS(EMIT_TRACE_EVENT)
CALL_EVENTS(EMIT_TRACE_EVENT)

TRACE_EVENT(verbs_request,
	TP_PROTO(const struct device *device, const struct request *request,
		 const struct ibv_sge *sge, const struct outcome *outcome),
	TP_ARGS(device, request, sge, outcome),
	TP_STRUCT__entry(RECORD_verbs_request(EMIT_FIELD)),
	TP_fast_assign(
		describe_outcome(__entry, device, outcome);
		describe_request(__entry, request, sge);
	),
	EMIT_PRINTK(verbs_request)
);
/* clang-format on */

#endif

#define TRACE_INCLUDE_PATH verbs
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <rdmatrace/define_trace.h>
