#undef TRACE_SYSTEM
#define TRACE_SYSTEM ours

#if !defined(OURS_H) || defined(TRACE_HEADER_MULTI_READ)
#define OURS_H

#include <rdmatrace/tracepoint.h>

/* clang-format off */
TRACE_EVENT(post,
	TP_PROTO(u64 addr, u32 key, u32 length),
	TP_ARGS(addr, key, length),
	TP_STRUCT__entry(__field(u64, addr) __field(u32, key) __field(u32, length)),
	TP_fast_assign(__entry->addr = addr; __entry->key = key; __entry->length = length;),
	TP_printk("addr=0x%llx key=0x%x length=%u", __entry->addr, __entry->key, __entry->length)
);
/* clang-format on */

#endif

#include <rdmatrace/define_trace.h>
