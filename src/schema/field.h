/*
 * How an event is declared. FIELDS_name(F, TAIL) lists its fields in the order of both its record
 * and its printed line, as F(type, name, example). Tests build their lines from the examples.
 *
 * A released event only grows at its end, after a TAIL. Readers take a line or a record that stops
 * at a TAIL, and treat the rest as unknown.
 */
#pragma once

#include <stdint.h>

#include "schema/enums.h"

/*
 * The types, without SCHEMA_TYPE_. Each gives its kind, its C type in the file, its printf format,
 * its conversion in trace/layout.h, and what else its kind needs.
 */
#define SCHEMA_TYPE_INT NUMBER, int, "%d", D,
#define SCHEMA_TYPE_S64 NUMBER, s64, "%lld", D,
#define SCHEMA_TYPE_U16 NUMBER, u16, "%u", D,
#define SCHEMA_TYPE_U32 NUMBER, u32, "%u", D,
#define SCHEMA_TYPE_U64 NUMBER, u64, "%llu", D,
#define SCHEMA_TYPE_HEX32 NUMBER, u32, "0x%x", X,
#define SCHEMA_TYPE_HEX64 NUMBER, u64, "0x%llx", X,
/* The calling process, which the tracer fills in. */
#define SCHEMA_TYPE_CALLER CALLER, int, "%d", D,
/* Printed by name, from a list in enums.h. */
#define SCHEMA_TYPE_ENUM(list) ENUM, u32, "%s", E, list
#define SCHEMA_TYPE_INT_ENUM(list) ENUM, int, "%s", E, list
/* As the last field, TEXT ends at a blank and LAST_TEXT at the end of the line. */
#define SCHEMA_TYPE_TEXT TEXT, text, "%s", s,
#define SCHEMA_TYPE_LAST_TEXT TEXT, text, "%s", r,
/* Text inside the record, for one that is parked. */
#define SCHEMA_TYPE_CHARS(count) CHARS, text, "%s", s, count
/* A number that ends the input with no newline may have been cut. This one is taken even so. */
#define SCHEMA_TYPE_LOOSE(type) SCHEMA_LOOSEN(SCHEMA_TYPE_##type)
/* The id of a call stack. One that was cut just names no stack. */
#define SCHEMA_TYPE_STACK NUMBER, u64, "0x%llx", x,

#define SCHEMA_LOOSEN(...) SCHEMA_LOOSEN_(__VA_ARGS__)
#define SCHEMA_LOOSEN_(kind, stored, format, conversion, detail) \
	kind, stored, format, SCHEMA_LOWER_##conversion, detail
#define SCHEMA_LOWER_D d
#define SCHEMA_LOWER_E e
#define SCHEMA_LOWER_X x

/* Gives use(name, kind, stored, format, conversion, detail), for an F to expand to. */
#define SCHEMA_FIELD(use, type, name) SCHEMA_APPLY(use, name, SCHEMA_TYPE_##type)
#define SCHEMA_APPLY(use, ...) use(__VA_ARGS__)

typedef int schema_int;
typedef int64_t schema_s64;
typedef uint16_t schema_u16;
typedef uint32_t schema_u32;
typedef uint64_t schema_u64;
typedef const char *schema_text;

/* The members of a structure that has the event's values. */
#define SCHEMA_MEMBERS(event) FIELDS_##event(SCHEMA_MEMBER, )
#define SCHEMA_MEMBER(type, name, ...) SCHEMA_FIELD(SCHEMA_MEMBER_, type, name)
#define SCHEMA_MEMBER_(name, kind, stored, ...) schema_##stored name;

/*
 * Two events have a record in another order, which RECORD_name(F) gives as F(type, name). This
 * checks that it has the same fields, of the same C types.
 */
#define SCHEMA_CHECK_RECORD(event)                                                        \
	static inline void schema_check_##event(void)                                     \
	{                                                                                 \
		struct printed {                                                          \
			SCHEMA_MEMBERS(event)                                             \
		};                                                                        \
		struct recorded {                                                         \
			RECORD_##event(SCHEMA_MEMBER)                                     \
		};                                                                        \
		FIELDS_##event(SCHEMA_CHECK_MEMBER, ) RECORD_##event(SCHEMA_CHECK_MEMBER) \
	}
#define SCHEMA_CHECK_MEMBER(type, name, ...)                                                   \
	_Static_assert(__builtin_types_compatible_p(__typeof__(((struct printed *)0)->name),   \
						    __typeof__(((struct recorded *)0)->name)), \
		       "the two lists give " #name " different types");
