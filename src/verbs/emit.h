/* Makes tracepoints of the schema's events. */
#pragma once

#include "schema/events.h"
#include "tracepoint/runtime.h"

/*
 * EMIT(verbs_null_mr, .dev = name, .lkey = key) writes that event. A number that is left out is 0.
 * The values are worked out only if there is a trace.
 */
#define EMIT(event, ...)                                                     \
	do {                                                                 \
		if (trace_##event##_enabled())                               \
			trace_##event(&(const struct event){ __VA_ARGS__ }); \
	} while (0)

#define EMIT_STRUCT(event, ...)       \
	struct event {                \
		SCHEMA_MEMBERS(event) \
	};

OWN_EVENTS(EMIT_STRUCT)

/* clang-format off */
#define EMIT_TRACE_EVENT(event)                                 \
	TRACE_EVENT(event,                                      \
		TP_PROTO(const struct event *values),           \
		TP_ARGS(values),                                \
		TP_STRUCT__entry(FIELDS_##event(EMIT_FIELD, )), \
		TP_fast_assign(FIELDS_##event(EMIT_ASSIGN, )),  \
		EMIT_PRINTK(event));

/* Every field begins with a blank, which the first one does without. */
#define EMIT_PRINTK(event) \
	TP_printk(&(FIELDS_##event(EMIT_FORMAT, ))[1] FIELDS_##event(EMIT_ARGUMENT, ))

/* NOLINTBEGIN(bugprone-macro-parentheses): these are parts of declarations and lists */
#define EMIT_FIELD(type, name, ...) SCHEMA_FIELD(EMIT_FIELD_, type, name)
#define EMIT_FIELD_(name, kind, stored, format, layout, detail) EMIT_FIELD_##kind(name, stored, detail)
#define EMIT_FIELD_NUMBER(name, stored, detail) __field(stored, name)
#define EMIT_FIELD_CALLER(name, stored, detail) __field(stored, name)
#define EMIT_FIELD_ENUM(name, stored, list) __field(stored, name)
#define EMIT_FIELD_TEXT(name, stored, detail) __string(name, values->name)
#define EMIT_FIELD_CHARS(name, stored, count) __array(char, name, count)

#define EMIT_ASSIGN(type, name, ...) SCHEMA_FIELD(EMIT_ASSIGN_, type, name)
#define EMIT_ASSIGN_(name, kind, ...) EMIT_ASSIGN_##kind(name)
#define EMIT_ASSIGN_NUMBER(name) __entry->name = values->name;
#define EMIT_ASSIGN_CALLER(name) __entry->name = rdmatrace_pid();
#define EMIT_ASSIGN_ENUM(name) __entry->name = values->name;
#define EMIT_ASSIGN_TEXT(name) __assign_str(name)

#define EMIT_FORMAT(type, name, ...) SCHEMA_FIELD(EMIT_FORMAT_, type, name)
#define EMIT_FORMAT_(name, kind, stored, format, ...) " " #name "=" format

#define EMIT_ARGUMENT(type, name, ...) SCHEMA_FIELD(EMIT_ARGUMENT_, type, name)
#define EMIT_ARGUMENT_(name, kind, stored, format, layout, detail) , EMIT_ARGUMENT_##kind(name, detail)
#define EMIT_ARGUMENT_NUMBER(name, detail) __entry->name
#define EMIT_ARGUMENT_CALLER(name, detail) __entry->name
#define EMIT_ARGUMENT_ENUM(name, list) __print_symbolic(__entry->name, list(EMIT_SYMBOL))
#define EMIT_ARGUMENT_TEXT(name, detail) __get_str(name)
#define EMIT_ARGUMENT_CHARS(name, count) __entry->name
#define EMIT_SYMBOL(value, enumerator, name) { value, #name },
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */
