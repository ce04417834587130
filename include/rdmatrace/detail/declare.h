/* The ordinary reading of a trace header: trace_NAME() and trace_NAME_enabled(). */
#include "reset.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments bring their own */

#define RDMATRACE_CLASS(name, proto, fields, assign)
#define RDMATRACE_PRINT(class, name, print)
#define RDMATRACE_DEFINE_ENUM(text, value)

#define RDMATRACE_EVENT(class, print, name, proto, args, condition)                             \
	RDMATRACE_EXTERN uint32_t RDMATRACE_NAME(enabled, name);                                \
	RDMATRACE_EXTERN void RDMATRACE_NAME(probe, name) proto;                                \
	static inline bool trace_##name##_enabled(void)                                         \
	{                                                                                       \
		return __builtin_expect(                                                        \
			__atomic_load_n(&RDMATRACE_NAME(enabled, name), __ATOMIC_RELAXED) != 0, \
			0);                                                                     \
	}                                                                                       \
	static inline void trace_##name proto                                                   \
	{                                                                                       \
		if (trace_##name##_enabled() && (condition))                                    \
			RDMATRACE_NAME(probe, name) args;                                       \
	}

#ifdef RDMATRACE_SHARE_ENTRIES
#include "entries.h"
#endif
/* NOLINTEND(bugprone-macro-parentheses) */
