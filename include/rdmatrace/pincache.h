/*
 * Events for a library's cache of registered memory, which `rdmatrace run` checks with its pin
 * rules. They are defined in the runtime, so they need no CREATE_TRACE_POINTS.
 *
 * `cache` is any address that tells this cache from the process's others. `addr` and `len` are an
 * entry's range, the same in each of its events. `refcount` is its users, plus one for the cache.
 * Trace each step while you hold the lock that orders it.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM pincache

#if !defined(RDMATRACE_PINCACHE_H) || defined(TRACE_HEADER_MULTI_READ)
#define RDMATRACE_PINCACHE_H

#include <rdmatrace/tracepoint.h>

/* clang-format off */
DECLARE_EVENT_CLASS(pincache_entry,
	TP_PROTO(const void *cache, uint64_t addr, uint64_t len, unsigned int refcount),
	TP_ARGS(cache, addr, len, refcount),
	TP_STRUCT__entry(
		__field(unsigned long long, cache)
		__field(unsigned long long, addr)
		__field(unsigned long long, len)
		__field(unsigned int, refcount)
		__field(int, proc)
	),
	TP_fast_assign(
		__entry->cache = (uintptr_t)cache;
		__entry->addr = addr;
		__entry->len = len;
		__entry->refcount = refcount;
		__entry->proc = rdmatrace_pid();
	),
	TP_printk("proc=%d cache=0x%llx addr=0x%llx len=%llu refcount=%u", __entry->proc,
		  __entry->cache, __entry->addr, __entry->len, __entry->refcount)
);

#define RDMATRACE_PINCACHE_EVENT(name)                                                       \
	DEFINE_EVENT(pincache_entry, name,                                                   \
		TP_PROTO(const void *cache, uint64_t addr, uint64_t len, unsigned int refcount), \
		TP_ARGS(cache, addr, len, refcount))

/* A new entry. Its refcount is 2: the cache's and its first user's. */
RDMATRACE_PINCACHE_EVENT(pincache_insert);

/* Its memory is going away, so it leaves the cache. The refcount still has the cache's one. */
RDMATRACE_PINCACHE_EVENT(pincache_invalidate);

/* It leaves the cache for any other reason, such as room. It must be idle: its refcount is 1. */
RDMATRACE_PINCACHE_EVENT(pincache_evict);

/* It is deregistered, with a refcount of 0. */
RDMATRACE_PINCACHE_EVENT(pincache_release);

/* A lookup, whether it hits or not. */
TRACE_EVENT(pincache_search,
	TP_PROTO(const void *cache, uint64_t addr, uint64_t len),
	TP_ARGS(cache, addr, len),
	TP_STRUCT__entry(
		__field(unsigned long long, cache)
		__field(unsigned long long, addr)
		__field(unsigned long long, len)
		__field(int, proc)
	),
	TP_fast_assign(
		__entry->cache = (uintptr_t)cache;
		__entry->addr = addr;
		__entry->len = len;
		__entry->proc = rdmatrace_pid();
	),
	TP_printk("proc=%d cache=0x%llx addr=0x%llx len=%llu", __entry->proc, __entry->cache,
		  __entry->addr, __entry->len)
);

/* The cache is gone, and has released all that it ever will. */
TRACE_EVENT(pincache_close,
	TP_PROTO(const void *cache),
	TP_ARGS(cache),
	TP_STRUCT__entry(__field(unsigned long long, cache) __field(int, proc)),
	TP_fast_assign(__entry->cache = (uintptr_t)cache; __entry->proc = rdmatrace_pid();),
	TP_printk("proc=%d cache=0x%llx", __entry->proc, __entry->cache)
);
/* clang-format on */

#endif

#ifdef CREATE_TRACE_POINTS
#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH rdmatrace
#define TRACE_INCLUDE_FILE pincache
#endif
#include <rdmatrace/define_trace.h>
