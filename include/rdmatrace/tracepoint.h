/* Kernel-style tracepoints for user space: include this in place of <linux/tracepoint.h>. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <string.h>
#include <sys/types.h>

#include "detail/abi.h"

/* For a program that has these names already. */
#ifndef RDMATRACE_NO_KERNEL_TYPES
typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef unsigned long long u64;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef long long s64;
#endif

#ifndef str_yes_no
#define str_yes_no(value) ((value) ? "yes" : "no")
#define str_on_off(value) ((value) ? "on" : "off")
#define str_true_false(value) ((value) ? "true" : "false")
#define str_read_write(value) ((value) ? "read" : "write")
#define str_enabled_disabled(value) ((value) ? "enabled" : "disabled")
#endif

#ifndef PARAMS
#define PARAMS(...) __VA_ARGS__
#endif
#define TP_PROTO(...) __VA_ARGS__
#define TP_ARGS(...) __VA_ARGS__
#define TP_CONDITION(...) __VA_ARGS__
/* The parentheses carry commas through other macros. */
#define TP_STRUCT__entry(...) (__VA_ARGS__)
#define TP_fast_assign(...) (__VA_ARGS__)
#define TP_printk(...) (__VA_ARGS__)

#define RDMATRACE_UNWRAP(...) __VA_ARGS__
#define RDMATRACE_QUOTE_(...) #__VA_ARGS__
#define RDMATRACE_QUOTE(...) RDMATRACE_QUOTE_(__VA_ARGS__)
#define RDMATRACE_JOIN_(what, system, name) rdmatrace_##what##_##system##_##name
#define RDMATRACE_JOIN(what, system, name) RDMATRACE_JOIN_(what, system, name)
#define RDMATRACE_NAME(what, name) RDMATRACE_JOIN(what, TRACE_SYSTEM, name)

/* Ends a macro at file scope, so that a semicolon after it is neither needed nor warned of. */
#define RDMATRACE_END __extension__

/* Every public macro comes down to these hooks, which each reading of a header defines anew. */
#define DECLARE_EVENT_CLASS(name, proto, args, fields, assign, print) \
	RDMATRACE_CLASS(name, (proto), fields, assign)                \
	RDMATRACE_PRINT(name, name, print) RDMATRACE_END

#define DEFINE_EVENT(class, name, proto, args) \
	RDMATRACE_EVENT(class, class, name, (proto), (args), 1) RDMATRACE_END

#define DEFINE_EVENT_CONDITION(class, name, proto, args, condition) \
	RDMATRACE_EVENT(class, class, name, (proto), (args), (condition)) RDMATRACE_END

#define DEFINE_EVENT_PRINT(class, name, proto, args, print) \
	RDMATRACE_PRINT(class, own_##name, print)           \
	RDMATRACE_EVENT(class, own_##name, name, (proto), (args), 1) RDMATRACE_END

#define TRACE_EVENT(name, proto, args, fields, assign, print) \
	RDMATRACE_CLASS(name, (proto), fields, assign)        \
	RDMATRACE_PRINT(name, name, print)                    \
	RDMATRACE_EVENT(name, name, name, (proto), (args), 1) RDMATRACE_END

#define TRACE_EVENT_CONDITION(name, proto, args, condition, fields, assign, print) \
	RDMATRACE_CLASS(name, (proto), fields, assign)                             \
	RDMATRACE_PRINT(name, name, print)                                         \
	RDMATRACE_EVENT(name, name, name, (proto), (args), (condition)) RDMATRACE_END

#define TRACE_DEFINE_ENUM(name) RDMATRACE_DEFINE_ENUM(#name, name) RDMATRACE_END

#include "detail/declare.h"
