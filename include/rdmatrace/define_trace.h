/*
 * Include this at the end of a trace header, in place of <trace/define_trace.h>. Where
 * CREATE_TRACE_POINTS is defined, it reads that header again to make the tracepoints' code.
 */
struct rdmatrace_event;

#ifdef CREATE_TRACE_POINTS
#undef CREATE_TRACE_POINTS
#define TRACE_HEADER_MULTI_READ

#ifdef TRACE_INCLUDE_FILE
#define RDMATRACE_FILE TRACE_INCLUDE_FILE
#else
#define RDMATRACE_FILE TRACE_SYSTEM
#endif

/* clang-format off */
#ifdef TRACE_INCLUDE_PATH
#define RDMATRACE_HEADER RDMATRACE_QUOTE(TRACE_INCLUDE_PATH/RDMATRACE_FILE.h)
#elif __has_include(RDMATRACE_QUOTE(trace/events/RDMATRACE_FILE.h))
#define RDMATRACE_HEADER RDMATRACE_QUOTE(trace/events/RDMATRACE_FILE.h)
#else
#define RDMATRACE_HEADER RDMATRACE_QUOTE(RDMATRACE_FILE.h)
#endif
/* clang-format on */

#if !__has_include(RDMATRACE_HEADER)
#error "TRACE_INCLUDE_PATH/TRACE_INCLUDE_FILE.h is not on the include path: add its folder with -I"
#endif

/* What these would find is the macros' doing. Formats and assignments are still checked. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"
#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"
#pragma GCC diagnostic ignored "-Wformat-zero-length"
#pragma GCC diagnostic ignored "-Wpadded"
#pragma GCC diagnostic ignored "-Wpedantic"
#pragma GCC diagnostic ignored "-Wpointer-arith"
#pragma GCC diagnostic ignored "-Wshadow"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wdisabled-macro-expansion"
#pragma GCC diagnostic ignored "-Wextra-semi-stmt"
#pragma GCC diagnostic ignored "-Wformat-pedantic"
#else
#pragma GCC diagnostic ignored "-Wc++-compat"
#endif

#ifndef RDMATRACE_SHARE_ENTRIES
#include "detail/reset.h"
#define RDMATRACE_PRINT(class, name, print)
#define RDMATRACE_EVENT(class, print, name, proto, args, condition)
#define RDMATRACE_DEFINE_ENUM(text, value)
#include "detail/entries.h"
#include RDMATRACE_HEADER
#endif

/* NOLINTBEGIN(readability-duplicate-include) */
#include "detail/describe.h"
#include RDMATRACE_HEADER

#include "detail/define.h"
#include RDMATRACE_HEADER
/* NOLINTEND(readability-duplicate-include) */

#pragma GCC diagnostic pop

#include "detail/declare.h"
#undef RDMATRACE_FILE
#undef RDMATRACE_HEADER
#undef TRACE_HEADER_MULTI_READ
#undef TRACE_INCLUDE_FILE
#undef TRACE_INCLUDE_PATH
#define CREATE_TRACE_POINTS
#endif
