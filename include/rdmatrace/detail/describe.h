/* The reading of a trace header that describes each class: its fields, and how they print. */
#include "reset.h"

#define RDMATRACE_MEMBER(member) (((rdmatrace_entry *)0)->member)
/* clang-format off */
#define RDMATRACE_IS_SIGNED(value)                                                      \
	_Generic((value), char: (char)-1 < 1, signed char: 1, short: 1, int: 1, long: 1, \
		 long long: 1, default: 0)
/* clang-format on */
#define RDMATRACE_FIELD(type, name, member, count, is_signed)                                   \
	{ type,	 name,	   offsetof(rdmatrace_entry, member), sizeof(RDMATRACE_MEMBER(member)), \
	  count, is_signed },

#define __field(type, name) \
	RDMATRACE_FIELD(#type, #name, name, 0, RDMATRACE_IS_SIGNED(RDMATRACE_MEMBER(name)))
#define __array(type, name, count) \
	RDMATRACE_FIELD(#type, #name, name, count, RDMATRACE_IS_SIGNED(RDMATRACE_MEMBER(name)[0]))
#define __string(name, source) \
	RDMATRACE_FIELD("__data_loc char[]", #name, rdmatrace_place_of_##name, 0, 0)
#define __dynamic_array(type, name, count) \
	RDMATRACE_FIELD("__data_loc " #type "[]", #name, rdmatrace_place_of_##name, 0, 0)

/* `rdmatrace run` replaces each RDMATRACE_VALUE with what define.h has for its text. */
#define __entry REC
#define __print_symbolic(value, ...) __print_symbolic(value, RDMATRACE_VALUE(__VA_ARGS__))
#define __print_flags(value, separator, ...) \
	__print_flags(value, separator, RDMATRACE_VALUE(__VA_ARGS__))
#define __print_array(array, count, size) __print_array(array, count, RDMATRACE_VALUE(size))

#define RDMATRACE_CLASS(name, proto, members, assign)                                              \
	__attribute__((unused)) static const struct rdmatrace_field *RDMATRACE_NAME(fields,        \
										    name)(void)    \
	{                                                                                          \
		typedef struct RDMATRACE_NAME(entry, name) rdmatrace_entry;                        \
		_Static_assert(sizeof(rdmatrace_entry) <= RDMATRACE_MAX_RECORD,                    \
			       "the event's fields do not fit in a page");                         \
		static const struct rdmatrace_field rdmatrace_list[] = { RDMATRACE_UNWRAP members{ \
			NULL, NULL, 0, 0, 0, 0 } };                                                \
		return rdmatrace_list;                                                             \
	}

#define RDMATRACE_SPLIT_(format, ...) format, #__VA_ARGS__
#define RDMATRACE_SPLIT(...) RDMATRACE_SPLIT_(__VA_ARGS__, )
#define RDMATRACE_PRINT(class, name, text)                                          \
	__attribute__((unused)) static const struct rdmatrace_print RDMATRACE_NAME( \
		print, name) = { RDMATRACE_SPLIT text };

#define RDMATRACE_EVENT(class, print, name, proto, args, condition)
#define RDMATRACE_DEFINE_ENUM(text, value)
