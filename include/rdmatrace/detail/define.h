/* The reading of a trace header that makes its code, and lists its events and constants. */
#include "reset.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments bring their own */

#ifndef RDMATRACE_LISTED
#if __has_attribute(retain)
#define RDMATRACE_LISTED(list) __attribute__((used, retain, section(#list)))
#else
#define RDMATRACE_LISTED(list) __attribute__((used, section(#list)))
#endif

__attribute__((format(printf, 1, 2), unused)) static inline void
rdmatrace_check_format(const char *format, ...)
{
	(void)format;
}
#endif

#define RDMATRACE_CONSTANT(kind, text, ...)                                         \
	static const struct rdmatrace_symbol rdmatrace_symbols[] = { __VA_ARGS__ }; \
	static const struct rdmatrace_constant rdmatrace_constant = {               \
		RDMATRACE_QUOTE(TRACE_SYSTEM), text, rdmatrace_symbols,             \
		sizeof(rdmatrace_symbols) / sizeof(rdmatrace_symbols[0]), kind      \
	};                                                                          \
	static const struct rdmatrace_constant *rdmatrace_listed RDMATRACE_LISTED(  \
		rdmatrace_constants) = &rdmatrace_constant

#define RDMATRACE_DEFINE_ENUM(text, value)                                                     \
	__attribute__((used)) static void RDMATRACE_NAME(enum, __COUNTER__)(void)              \
	{                                                                                      \
		RDMATRACE_CONSTANT(RDMATRACE_ENUM, text, { (unsigned long long)(value), "" }); \
	}

/* In TP_STRUCT__entry: where each part of varying length goes. */
#define __field(type, name)
#define __array(type, name, count)
#define __string(name, source)                                                       \
	const char *rdmatrace_source_of_##name = (source);                           \
	uint32_t rdmatrace_place_of_##name =                                         \
		rdmatrace_place_string(&rdmatrace_size, rdmatrace_source_of_##name); \
	RDMATRACE_KEEP_PLACE(name)
#define __dynamic_array(type, name, count)                                             \
	uint32_t rdmatrace_place_of_##name =                                           \
		rdmatrace_place_array(&rdmatrace_size, (size_t)(count), sizeof(type)); \
	RDMATRACE_KEEP_PLACE(name)
#define RDMATRACE_KEEP_PLACE(name) \
	rdmatrace_blank.rdmatrace_place_of_##name = rdmatrace_place_of_##name;

/* In TP_fast_assign. __assign_str takes the source again, or not, as kernels differ. */
#define RDMATRACE_THIRD(first, second, third, ...) third
#define RDMATRACE_ASSIGN_FROM(name, source) \
	rdmatrace_copy_string(__entry, rdmatrace_place_of_##name, (source))
#define RDMATRACE_ASSIGN(name) RDMATRACE_ASSIGN_FROM(name, rdmatrace_source_of_##name)
#define __assign_str(...) \
	RDMATRACE_THIRD(__VA_ARGS__, RDMATRACE_ASSIGN_FROM, RDMATRACE_ASSIGN, )(__VA_ARGS__);
#define __get_dynamic_array(name) \
	((void *)((char *)__entry + (__entry->rdmatrace_place_of_##name & 0xffff)))
#define __get_dynamic_array_len(name) (__entry->rdmatrace_place_of_##name >> 16)
#define __get_str(name) ((char *)__get_dynamic_array(name))

/* In TP_printk, which is compiled for its tables and to check its format, and never run. */
#define RDMATRACE_PRINTED(value, kind, text, ...)            \
	({                                                   \
		RDMATRACE_CONSTANT(kind, text, __VA_ARGS__); \
		(void)(value);                               \
		"";                                          \
	})
#define __print_symbolic(value, ...) \
	RDMATRACE_PRINTED(value, RDMATRACE_TABLE, RDMATRACE_QUOTE(__VA_ARGS__), __VA_ARGS__)
#define __print_flags(value, separator, ...) __print_symbolic(value, __VA_ARGS__)
#define __print_array(array, count, size) \
	RDMATRACE_PRINTED((array) + (count), RDMATRACE_NUMBER, RDMATRACE_QUOTE(size), { size, "" })
#define __print_hex(array, count) ((void)((array) + (count)), "")

#define RDMATRACE_CLASS(name, proto, fields, assign)                                      \
	__attribute__((unused)) static inline void *RDMATRACE_NAME(fill, name) proto      \
	{                                                                                 \
		struct RDMATRACE_NAME(entry, name) rdmatrace_blank, *__entry;             \
		size_t rdmatrace_size = sizeof(rdmatrace_blank);                          \
                                                                                          \
		memset(&rdmatrace_blank, 0, sizeof(rdmatrace_blank));                     \
		RDMATRACE_UNWRAP fields;                                                  \
		__entry = rdmatrace_reserve(rdmatrace_size);                              \
		if (!__entry)                                                             \
			return NULL;                                                      \
		memcpy(__entry, &rdmatrace_blank, sizeof(rdmatrace_blank));               \
		if (rdmatrace_size > sizeof(rdmatrace_blank))                             \
			memset(__entry + 1, 0, rdmatrace_size - sizeof(rdmatrace_blank)); \
		{                                                                         \
			RDMATRACE_UNWRAP assign;                                          \
		}                                                                         \
		return __entry;                                                           \
	}

#define RDMATRACE_PRINT(class, name, print)                            \
	__attribute__((used)) static void RDMATRACE_NAME(check, name)( \
		struct RDMATRACE_NAME(entry, class) * __entry)         \
	{                                                              \
		rdmatrace_check_format print;                          \
	}

#define RDMATRACE_EVENT(class, text, name, proto, args, condition)                                \
	uint32_t RDMATRACE_NAME(enabled, name) = 0;                                               \
	static uint32_t RDMATRACE_NAME(id, name);                                                 \
	static const struct rdmatrace_event RDMATRACE_NAME(                                       \
		event, name) = { RDMATRACE_QUOTE(TRACE_SYSTEM), #name,                            \
				 RDMATRACE_NAME(fields, class), &RDMATRACE_NAME(print, text),     \
				 &RDMATRACE_NAME(id, name),	&RDMATRACE_NAME(enabled, name) }; \
	static const struct rdmatrace_event *RDMATRACE_NAME(listed, name)                         \
		RDMATRACE_LISTED(rdmatrace_events) = &RDMATRACE_NAME(event, name);                \
	void RDMATRACE_NAME(probe, name) proto                                                    \
	{                                                                                         \
		uint32_t rdmatrace_id =                                                           \
			__atomic_load_n(&RDMATRACE_NAME(id, name), __ATOMIC_ACQUIRE);             \
		void *rdmatrace_record = rdmatrace_id ? RDMATRACE_NAME(fill, class) args : NULL;  \
                                                                                                  \
		if (rdmatrace_record)                                                             \
			rdmatrace_commit(rdmatrace_record, rdmatrace_id);                         \
	}
/* NOLINTEND(bugprone-macro-parentheses) */
