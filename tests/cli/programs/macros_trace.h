/* Uses every macro, as a kernel's trace header would. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM macros

#if !defined(MACROS_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define MACROS_TRACE_H

#include <linux/string_choices.h>
#include <rdmatrace/tracepoint.h>

#ifndef MACROS_TYPES
#define MACROS_TYPES
enum colour { UNSET = -1, RED, GREEN = 5, BLUE };
enum { MAY_READ = 1, MAY_WRITE = 2, WORDS = 3 };
#define MAY_BIND (1ULL << 40)
#endif

/* clang-format off */
TRACE_DEFINE_ENUM(GREEN);
TRACE_DEFINE_ENUM(WORDS);

#define show_colour(colour) \
	__print_symbolic(colour, { UNSET, "unset" }, { RED, "red (," }, { GREEN, "green" }, \
			 { GREEN + 1, "blue" })

TRACE_EVENT(numbers,
	TP_PROTO(int n, const void *pointer),
	TP_ARGS(n, pointer),
	TP_STRUCT__entry(
		__field(u8, a) __field(u16, b) __field(u32, c) __field(u64, d)
		__field(s8, e) __field(s16, f) __field(s32, g) __field(s64, h)
		__field(size_t, size) __field(const void *, pointer) __field(bool, odd)
	),
	TP_fast_assign(
		__entry->a = (u8)n, __entry->b = (u16)n;
		__entry->c = (u32)n;
		__entry->d = (u64)n;
		__entry->e = (s8)n;
		__entry->f = (s16)n;
		__entry->g = n;
		__entry->h = n;
		__entry->size = sizeof(n);
		__entry->pointer = pointer;
		__entry->odd = n & 1;
	),
	TP_printk("%u %u 0x%08x %llu %d %d %d %lld %zu 0x%p odd:%s 100%%\n",
		  __entry->a, __entry->b, __entry->c, (unsigned long long)__entry->d, __entry->e,
		  __entry->f, __entry->g, __entry->h, __entry->size, __entry->pointer,
		  str_yes_no(__entry->odd))
);

DECLARE_EVENT_CLASS(text,
	TP_PROTO(const char *one, const char *two),
	TP_ARGS(one, two),
	TP_STRUCT__entry(__string(one, one) __array(char, tag, 4) __string(two, two)),
	TP_fast_assign(
		__assign_str(one);
		__assign_str(two, two);
		memcpy(__entry->tag, "tag", 4);
	),
	TP_printk("[%s] \"%s\" %-5s|", __get_str(one), __get_str(two), __entry->tag)
)

DEFINE_EVENT(text, text_plain, TP_PROTO(const char *one, const char *two), TP_ARGS(one, two));

DEFINE_EVENT_CONDITION(text, text_if, TP_PROTO(const char *one, const char *two),
	TP_ARGS(one, two), TP_CONDITION(one != NULL));

DEFINE_EVENT_PRINT(text, text_short, TP_PROTO(const char *one, const char *two),
	TP_ARGS(one, two), TP_printk("%s", __get_str(two)));

TRACE_EVENT(tables,
	TP_PROTO(enum colour colour, u64 flags),
	TP_ARGS(colour, flags),
	TP_STRUCT__entry(__field(enum colour, colour) __field(u64, flags)),
	TP_fast_assign(__entry->colour = colour; __entry->flags = flags;),
	TP_printk("%s %s %s flags=%s.", show_colour(__entry->colour),
		  __entry->colour == GREEN ? "GREEN" : "other", str_yes_no(__entry->flags & 2),
		  __print_flags(__entry->flags, "|", { MAY_READ, "READ" }, { MAY_WRITE, "WRITE" },
				{ MAY_BIND, "BIND" }))
);

TRACE_EVENT_CONDITION(arrays,
	TP_PROTO(const u32 *words, unsigned count),
	TP_ARGS(words, count),
	TP_CONDITION(count > 0),
	TP_STRUCT__entry(
		__array(__le32, words, WORDS) __field(u32, count) __dynamic_array(u8, bytes, count)
	),
	TP_fast_assign(
		memcpy(__entry->words, words, sizeof(__entry->words));
		__entry->count = count;
		memset(__get_dynamic_array(bytes), 0xab, count);
	),
	TP_printk("%s %s first=%u %s", __print_array(__entry->words, WORDS, sizeof(__le32)),
		  __print_array(__entry->words, __entry->count, 4), __entry->words[0],
		  __print_hex(__get_dynamic_array(bytes), __get_dynamic_array_len(bytes)))
);

TRACE_EVENT(bare, TP_PROTO(void), TP_ARGS(), TP_STRUCT__entry(), TP_fast_assign(),
	TP_printk("nothing"));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE macros_trace
#include <rdmatrace/define_trace.h>
