/* Print formats on built records. The expected text follows the kernel's printf and helpers. */
#include "unit.h"

#include <inttypes.h>
#include <stdio.h>

#include "trace/format.h"
#include "trace/names.h"
#include "trace/render/digits.h"
#include "trace/render/render.h"

struct record {
	uint16_t type;
	uint8_t flags, preempt_count;
	int32_t pid;
	uint64_t ip;
	uint64_t ptr;
	uint64_t wide;
	int32_t minus;
	uint32_t n;
	char comm[8];
	uint8_t bytes[32];
	uint16_t halves[2];
	uint32_t name, rel;
	char tail[12];
};

static const char common_fields[] =
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n";

static const char usual_fields[] =
	"\tfield:unsigned long ip;\toffset:8;\tsize:8;\tsigned:0;\n"
	"\tfield:const char * ptr;\toffset:16;\tsize:8;\tsigned:0;\n"
	"\tfield:u64 wide;\toffset:24;\tsize:8;\tsigned:0;\n"
	"\tfield:int minus;\toffset:32;\tsize:4;\tsigned:1;\n"
	"\tfield:u32 n;\toffset:36;\tsize:4;\tsigned:0;\n"
	"\tfield:char comm[8];\toffset:40;\tsize:8;\tsigned:0;\n"
	"\tfield:u8 bytes[32];\toffset:48;\tsize:32;\tsigned:0;\n"
	"\tfield:u16 halves[2];\toffset:80;\tsize:4;\tsigned:0;\n"
	"\tfield:__data_loc char[] name;\toffset:84;\tsize:4;\tsigned:0;\n"
	"\tfield:__rel_loc char[] rel;\toffset:88;\tsize:4;\tsigned:0;\n";

#define FIELD(declaration, offset, size) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:0;\n"

struct bench {
	struct trace trace;
	struct record record;
	struct event event;
	const char *system, *name, *fields;
	struct buf out;
};

static bool load_table(struct trace *trace, enum trace_table table, struct buf *out)
{
	static const char *const tables[] = {
		[TABLE_TASKS] = "7 a task\nnonsense\n263 other\n",
		[TABLE_SYMBOLS] =
			"0000000000001000 A absolute\n"
			"ffffffff81000000 T first\nffffffff81000000 t alias\n"
			"ffffffff81000040 T second\n"
			"ffffffffc0000100 t late\t[mod]\nffffffffc0000000 t early\t[mod]\nff\n",
		[TABLE_STRINGS] =
			"0xffffffff82000000 : \"a \\\"b\\\"\\n\"\n"
			"0xffffffff82000100 : \"%c %hd %s %llx %ps %pI4 %*d%%\\n\"\n0x1 :",
	};

	(void)trace;
	buf_adds(out, tables[table]);
	return true;
}

static int set_up(void **state)
{
	struct bench *bench = *state = xcalloc(1, sizeof(*bench));

	bench->trace = (struct trace){ .name = "built", .long_size = 8, .load_table = load_table };
	bench->record = (struct record){
		.ip = 0xffffffffc0000010,
		.ptr = 0xffffffff82000000,
		.wide = 0x123456789abcdef0,
		.minus = -2,
		.n = 5,
		.comm = "comm",
		.bytes = { 192, 0, 2, 1, 0xab, 0xcd, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 'o', 'k' },
		.halves = { 0x1234, 7 },
		.name = 4 << 16 | 92,
		.rel = 4 << 16 | 4,
		.tail = "dev\0rel",
	};
	bench->event = (struct event){ .time = 17341622500,
				       .data = (const uint8_t *)&bench->record,
				       .size = sizeof(bench->record),
				       .pid = 7,
				       .cpu = 1 };
	bench->system = "test";
	bench->name = "sample";
	bench->fields = usual_fields;
	return 0;
}

static int tear_down(void **state)
{
	struct bench *bench = *state;

	trace_release(&bench->trace);
	buf_free(&bench->out);
	free(bench);
	return 0;
}

static const char *rendered(struct bench *bench, const char *format,
			    void (*render)(struct buf *out, const struct event *event))
{
	struct buf text = { 0 };
	struct error error;

	buf_addf(&text, "name: %s\nID: 1\nformat:\n%s%s\nprint fmt: %s\n", bench->name,
		 common_fields, bench->fields, format);
	bench->event.type =
		format_parse(&bench->trace, span_of(bench->system), buf_span(&text), &error);
	assert_non_null(bench->event.type);
	bench->out.length = 0;
	render(&bench->out, &bench->event);
	event_type_free(bench->event.type);
	buf_free(&text);
	return buf_string(&bench->out);
}

/* The formats are written as C, and reach the renderer as text, just as the kernel's do. */
/* clang-format off */
#define PRINTS(expected, ...) \
	assert_string_equal(rendered(*state, #__VA_ARGS__, render_payload), expected)
#define LINE_IS(expected, ...) \
	assert_string_equal(rendered(*state, #__VA_ARGS__, render_line), expected)
#define COLUMNS "          a task-7       [001] .....    17.341623: "

static void integers(void **state)
{
	PRINTS("-2 4294967294 fffffffe -2 254 65534", "%d %u %x %ld %hhu %hu", REC->minus, REC->minus, REC->minus, REC->minus, REC->minus, REC->minus);
	PRINTS("123456789abcdef0 9abcdef0 9ABCDEF0 1311768467463790320", "%llx %x %X %Lu", REC->wide, REC->wide, REC->wide, REC->wide);
	PRINTS("[    5][5    ][-0002][+5][ 5][  005][05]", "[%5d][%-5d][%05d][%+d][% d][%5.3d][%.2x]", 5, 5, -2, 5, 5, 5, 5);
	PRINTS("0x0 0x00000005 010 0 0 100% A", "%#x %#010x %#o %#o %.0d 100%% %c", 0, 5, 8, 0, 0, 'A');
	PRINTS("[  5][5  ][co][  co]", "[%*d][%*d][%.*s][%4.2s]", 3, 5, -3, 5, 2, REC->comm, REC->comm);
	PRINTS("-9223372036854775808 18446744073709551615", "%lld %llu", 1ULL << 63, ~0ULL);
}

static void operators_follow_c(void **state)
{
	PRINTS("17 -1 0 -1 2147483647", "%d %d %d %d %u", 2 + 3 * REC->n, REC->minus / 2, REC->minus % 2, REC->minus >> 1, (u32)REC->minus >> 1);
	PRINTS("0 1 1 1 0", "%d %d %d %d %d", REC->minus < REC->n, REC->minus < (int)REC->n, REC->minus < 5L, -1 < 4294967295, -1 < 0xffffffff);
	PRINTS("fffffffa ffffffffffffedcb 0 7", "%lx %lx %d %d", ~REC->n + 0UL, (long)~REC->halves[0], !REC->n, REC->n | 2 ^ 4 & 4);
	PRINTS("1 0 b 5", "%d %d %s %d", REC->n >= 5 && REC->n <= 5, REC->n > 5 || REC->n != 5, REC->n == 4 ? "a" : REC->n == 5 ? "b" : "c", REC->n ?: 9);
	PRINTS("-16 240 1 5", "%d %d %d %d", (s8)REC->wide, (unsigned char)REC->wide, (bool)REC->n, ( odd_type)(REC)->n);
	PRINTS("8 2 32 4", "%zu %zu %zu %zu", sizeof(long), sizeof(__be16), sizeof(REC->bytes), sizeof(REC->n));
	PRINTS("2475,843504", "%d,%d", ((unsigned int) (((dev_t)REC->wide) >> 20)), ((unsigned int) ((REC->wide) & ((1U << 20) - 1))));
	PRINTS("3 5", "%d %d", ({ int x = (REC->n); typeof(REC->minus) y = 3; (void)(&x == &y); x < y ? x : y; }), __builtin_constant_p(REC->n) ? secret(1) : REC->n);
	PRINTS("-2", "%lld", (long long)(((ktime_t) { .tv64 = REC->minus }).tv64));
	PRINTS("3412 f0debc9a78563412", "%x %llx", __builtin_bswap16(REC->halves[0]), __fswab64(REC->wide));
}

static void strings_and_arrays(void **state)
{
	PRINTS("comm dev rel ev e 4 ab\tA", "%s %s %s %s %c %u %s", REC->comm, __get_str(name), __get_rel_str(rel), __get_str(name) + 1, __get_str(name)[1], __get_dynamic_array_len(name), "a" "b\t\101");
	PRINTS("a \"b\"\n (null) 0x5", "%s %s %s", REC->ptr, ((void *)0), REC->n);
	PRINTS("7 0 192 2020202", "%d %d %d %x", REC->halves[1], REC->halves[2], *REC->bytes, ((u8 *)&REC->bytes[1])[1] * 0x1010101);
	PRINTS("c0 00 02 c00002 {0x1234,0x7} {}", "%s %s %s %s", __print_hex(REC->bytes, 3), __print_hex_str(REC->bytes, 3), __print_array(REC->halves, 99, sizeof(u16)), __print_array(REC->halves, -1, 2));
	PRINTS("\n>00000000: 6f 6b                                            ok", "%s", __print_hex_dump(">", DUMP_PREFIX_OFFSET, 16, 1, REC->bytes + 16, 2, true));
	PRINTS("1311768467.463790320", "%llu.%09u", __print_ns_to_secs(REC->wide), __print_ns_without_secs(REC->wide));
	PRINTS("yes off write s", "%s %s %s %s", str_yes_no(REC->n), str_on_off(!REC->n), str_write_read(1), str_plural(REC->n));
	PRINTS("end", "end\n");
}

static void tables(void **state)
{
	PRINTS("five 0x6 minus", "%s %s %s", __print_symbolic(REC->n, { 5, "five" }), __print_symbolic(REC->n + 1, { 5, "five" }, { -1, ((void *)0) }, { 6, "past the end" }), __print_symbolic(REC->minus, { -2, "minus" }, { }));
	PRINTS("A|0x4 AC  -", "%s %s %s %s", __print_flags(REC->n, "|", { 1 << 0, "A" }, { 6, "B" }), __print_flags_u64(REC->n, "", { 1, "A" }, { 4, "C" }), __print_flags(0, "|", { 1, "A" }), !REC->n ? __print_flags(REC->n, "|", { 1, "A" }) : "-");
}

static bool find_five(struct span name, int64_t *value)
{
	*value = 5;
	return span_is(name, "FIVE");
}

static void unresolved_enums(void **state)
{
	PRINTS("0x5 0x5", "%s %s", __print_symbolic(REC->n, { SIX, "six" }, { FIVE, "five" }), REC->n == (FIVE) ? "y" : "n");
	((struct bench *)*state)->trace.find_enum = find_five;
	PRINTS("five y", "%s %s", __print_symbolic(REC->n, { SIX, "six" }, { FIVE, "five" }), REC->n == (FIVE) ? "y" : "n");
}

static void pointers(void **state)
{
	PRINTS("ffffffff82000000 0000000000000005 0000000000000000", "%p %px %pK", REC->ptr, REC->n, NULL);
	PRINTS("early [mod] early+0x10/0x100 [mod] early+0x10/0x100 [mod]", "%ps %pS %pF", REC->ip, REC->ip, (void *)REC->ip);
	PRINTS("first+0x3f/0x40 second 0x1000 0xffffffff90000000", "%pS %pf %ps %pS", 0xffffffff8100003f, 0xffffffff81000040, 0x1000, 0xffffffff90000000);
	PRINTS("-ENOENT 0x123456789abcdef0", "%pe %pa", (long)REC->minus, &REC->wide);
	PRINTS("192.0.2.1 192.000.002.001 1.2.0.192", "%pI4 %pi4 %pI4l", REC->bytes, REC->bytes, REC->bytes);
	PRINTS("c000:0201:abcd:0607:0809:0a0b:0c0d:0e0f 6f6b::", "%pI6 %pI6c", REC->bytes, REC->bytes + 16);
	PRINTS("c0:00:02:01:ab:cd cdab010200c0 c0-00 c0", "%pM %pmR %*phD %ph", REC->bytes, REC->bytes, 2, REC->bytes, REC->bytes);
	PRINTS("c0000201-abcd-0607-0809-0a0b0c0d0e0f 010200C0-CDAB-0706-0809-0A0B0C0D0E0F", "%pU %pUL", REC->bytes, REC->bytes);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
	PRINTS("b,010200c0 6-7,17 00766564", "%36pb %*pbl %s", REC->bytes, 20, REC->bytes, __get_bitmask(name));
#endif
}

static void socket_addresses(void **state)
{
	uint8_t *bytes = ((struct bench *)*state)->record.bytes;
	uint16_t inet = 2, inet6 = 10;

	PRINTS("(einval)", "%pISpc", REC->bytes);
	memcpy(bytes, &inet, sizeof(inet));
	PRINTS("171.205.6.7:513 171.205.6.7", "%pISpc %pIS", REC->bytes, REC->bytes);
	memcpy(bytes, &inet6, sizeof(inet6));
	memset(bytes + 8, 0, 16);
	bytes[23] = 1;
	PRINTS("[::1]:513", "%pISpc", REC->bytes);
	bytes[18] = bytes[19] = 0xff;
	PRINTS("::ffff:0.0.0.1", "%pISc", REC->bytes);
	bytes[9] = 1;
	PRINTS("1::ffff:0:1", "%pISc", REC->bytes);
}

static void other_machines(void **state)
{
	struct bench *bench = *state;

	bench->trace.long_size = 4;
	bench->trace.swapped = true;
	PRINTS("05000000 3412 ffffffff 4", "%p %x %lx %zu", REC->n, REC->halves[0], -1L, sizeof(void *));
}

static void nothing_is_lost(void **state)
{
	struct bench *bench = *state;

	PRINTS("n=5 ms=? ? comm wide=1311768467463790320 minus=-2", "n=%u ms=%u %s %s\n", REC->n, to_ms(REC->wide, REC->n), REC->minus + * /, REC->comm);
	PRINTS("? ? ptr=0xffffffff82000000 n=5", "%pI4 %p", REC->ptr, (struct page *)0x1000 + REC->n);
	bench->fields = FIELD("u32 n", 36, 4) FIELD("char comm[8]", 40, 8) FIELD("u16 halves[2]", 80, 4);
	PRINTS("n=5 comm=comm halves={0x1234,0x7}", "%d %d", REC->n);
	PRINTS("n=5 comm=comm halves={0x1234,0x7}", "%f", REC->n);
	PRINTS("n=5 comm=comm halves={0x1234,0x7}", no string);
}

static void columns(void **state)
{
	struct bench *bench = *state;

	LINE_IS(COLUMNS "sample: \\x1b[2J comm", "\033[2J %s", REC->comm);
	strcpy(bench->record.comm, "a\nb");
	LINE_IS(COLUMNS "sample: a\\x0ab", "%s\n", REC->comm);
	LINE_IS(COLUMNS "sample: \\x05", "%c", REC->n);
	LINE_IS(COLUMNS "sample: one\ntwo\\x07", "one\ntwo\a");
	bench->record.flags = 0xbd;
	bench->record.preempt_count = 0x1a;
	bench->event = (struct event){ .time = 123456999999500, .data = bench->event.data, .size = 8, .pid = 263, .cpu = 1024 };
	LINE_IS("           other-263     [1024] DNHa1 123457.000000: sample: 0", "%d", REC->n);
	trace_set_task_name(&bench->trace, 263, span_of("new"));
	strcpy(bench->trace.clock, "counter");
	bench->event.time = 42;
	LINE_IS("             new-263     [1024] DNHa1           42: sample: ", "");
	trace_set_task_name(&bench->trace, 263, span_of("\033"));
	LINE_IS("               \\x1b-263     [1024] DNHa1           42: sample: 1", "%d", 1);
	assert_true(span_is(trace_task_name(&bench->trace, 0), "<idle>"));
	assert_true(span_is(trace_task_name(&bench->trace, 8), "<...>"));
}

static void ftrace_events(void **state)
{
	struct bench *bench = *state;
	struct { char c; int16_t h; char s[3]; uint32_t wide[2], ip[2]; char ip4[8]; int32_t width, n; }
		packed = { 'x', -3, "hi", .ip4 = "1.2.3.4", .width = 3, .n = 9 };

	bench->system = "ftrace";
	bench->name = "print";
	bench->fields = FIELD("unsigned long ip", 8, 8) FIELD("char buf[]", 40, 0);
	LINE_IS(COLUMNS "early: comm", "");
	bench->name = "bputs";
	bench->fields = FIELD("unsigned long ip", 8, 8) FIELD("const char * str", 16, 8);
	LINE_IS(COLUMNS "early: a \"b\"", "");
	bench->name = "function";
	bench->fields = FIELD("unsigned long ip", 8, 8) FIELD("unsigned long parent_ip", 24, 8);
	LINE_IS(COLUMNS "early <-0x123456789abcdef0", "");
	bench->name = "kernel_stack";
	bench->fields = FIELD("unsigned long caller[1]", 8, 8);
	bench->record.wide = UINT64_MAX;
	LINE_IS(COLUMNS "<stack trace>\n => early\n => 0xffffffff82000000", "");
	bench->name = "bprint";
	bench->fields = FIELD("unsigned long ip", 8, 8) FIELD("const char * fmt", 16, 8) FIELD("u32 buf", 48, 0);
	bench->record.ptr += 0x100;
	memcpy(packed.wide, &bench->record.wide, sizeof(packed.wide));
	memcpy(packed.ip, &bench->record.ip, 8);
	memcpy((char *)&bench->record + 48, &packed, sizeof(packed));
	LINE_IS(COLUMNS "early: x -3 hi ffffffffffffffff early [mod] 1.2.3.4   9%", "");
	bench->record.ptr = 1;
	bench->event.size = 48;
	LINE_IS(COLUMNS "early: fmt=0x1 buf={}", "");
}

static void probes_and_system_calls(void **state)
{
	struct bench *bench = *state;

	bench->fields = FIELD("unsigned long __probe_ip", 8, 8) FIELD("u32 n", 36, 4);
	PRINTS("(early+0x10/0x100 [mod]) n=0x5", "(%lx) n=0x%x", REC->__probe_ip, REC->n);
	bench->record.ptr = 0xffffffff81000004;
	bench->fields = FIELD("unsigned long __probe_func", 8, 8) FIELD("unsigned long __probe_ret_ip", 16, 8) FIELD("u32 n", 36, 4);
	PRINTS("(first+0x4/0x40 <- early) n=5", "(%lx <- %lx) n=%u", REC->__probe_func, REC->__probe_ret_ip, REC->n);
	bench->system = "syscalls";
	bench->name = "sys_enter_call";
	bench->fields = FIELD("int __syscall_nr", 32, 4) FIELD("int fd", 36, 4) FIELD("long ret", 24, 8);
	LINE_IS(COLUMNS "sys_call(fd: 5, ret: 123456789abcdef0)", "");
	bench->name = "sys_exit_call";
	LINE_IS(COLUMNS "sys_call -> 0x123456789abcdef0", "");
}

static void undefined_arithmetic(void **state)
{
	PRINTS("0 0 -9223372036854775808 0 10", "%d %d %lld %lld %d", 1 / 0, REC->n % 0, (s64)(1ULL << 63) / -1, (s64)(1ULL << 63) % -1, REC->n << 97);
}
/* clang-format on */

static void render_json(struct buf *out, const struct event *event)
{
	struct json json = { .out = out };

	json_object(&json, NULL);
	render_fields_json(&json, event);
	json_object_end(&json);
}

static void typed_fields(void **state)
{
	struct bench *bench = *state;

	bench->fields = FIELD("void * ptr", 16, 8) FIELD("u64 wide", 24, 8) FIELD("u32 n", 36, 4)
		FIELD("u16 halves[2]", 80, 4)
			FIELD("__data_loc char[] name", 84,
			      4) "\tfield:int minus;\toffset:32;\tsize:4;\tsigned:1;\n";
	assert_string_equal(
		rendered(bench, "\"%llx %x\", REC->wide, REC->n", render_json),
		"{\"ptr\":\"0xffffffff82000000\",\"wide\":\"0x123456789abcdef0\",\"n\":5,"
		"\"halves\":[4660,7],\"name\":\"dev\",\"minus\":-2}");
	assert_non_null(strstr(rendered(bench, "\"%llu\", REC->wide", render_json),
			       "\"wide\":1311768467463790320,"));
}

static void text_events(void **state)
{
	struct bench *bench = *state;
	struct event_type type = { .trace = &bench->trace, .name = "name", .is_text = true };
	struct event event = { .time = 1500,
			       .type = &type,
			       .data = (const uint8_t *)"task d..1 a=\033 ",
			       .size = 14,
			       .pid = 12,
			       .cpu = 3,
			       .parts = { 0, 4, 5, 4, 10 } };

	render_line(&bench->out, &event);
	assert_string_equal(buf_string(&bench->out),
			    "            task-12      [003] d..1     0.000002: name: a=\\x1b ");
	bench->out.length = 0;
	event.pid = event.cpu = -1;
	event.time = 0;
	event.parts = (struct line_parts){ .payload_at = 13 };
	render_line(&bench->out, &event);
	assert_string_equal(buf_string(&bench->out), "name:  ");
}

static const char *repeated(struct bench *bench, const char *start, const char *part, int times,
			    const char *end)
{
	struct buf format = { 0 };

	buf_adds(&format, start);
	while (times--)
		buf_adds(&format, part);
	buf_adds(&format, end);
	rendered(bench, buf_string(&format), render_payload);
	buf_free(&format);
	return bench->out.data;
}

static void limits(void **state)
{
	struct bench *bench = *state;
	const char *const nestings[] = { "(",  "-(",	   "!",	      "1?1:",	    "REC->n+",
					 "({", "(typeof(", "sizeof ", "str_yes_no(" };

	for (size_t i = 0; i < ARRAY_SIZE(nestings); i++)
		assert_string_equal(repeated(bench, "\"%d\", ", nestings[i], 5000, "REC->n"),
				    "? n=5");
	assert_string_equal(
		repeated(bench, "\"%d\", ({ int a = REC->n; ", "int a = a + a; ", 30, "a; })"),
		"? n=5");
	assert_string_equal(
		repeated(bench, "\"%d\", ({ int a = REC->n; ", "int a = a + a; ", 3, "a; })"),
		"40");
	assert_in_range(
		strlen(rendered(bench, "\"%99999999999d%*s\", 1, 1 << 31, \"\"", render_payload)),
		1, 20000);
}

static uint32_t next_random(uint32_t *seed)
{
	*seed = *seed * 1664525 + 1013904223;
	return *seed >> 8;
}

static void digits_agree_with_the_c_library(void **state)
{
	char ours[3 * DIGITS_ROOM], theirs[3 * DIGITS_ROOM];
	uint32_t seed = 1;

	(void)state;
	for (uint64_t i = 0; i < 40000; i++) {
		/* Every value of both halves of eight digits, then any length. */
		uint64_t value =
			i < 10001 ? i * 10001
				  : next_random(&seed) * UINT64_C(0x9e3779b97f4a7c15) >> i % 64;

		*put_hex(put_signed(put_decimal(ours, value), value), value, (unsigned)i % 17) =
			'\0';
		snprintf(theirs, sizeof(theirs), "%" PRIu64 "%" PRId64 "%0*" PRIx64, value,
			 (int64_t)value, (int)(i % 17), value);
		assert_string_equal(ours, theirs);
	}
}

/* Pieces of good formats are spliced at random, and run on random, short records. */
static void damaged_formats_give_safe_lines(void **state)
{
	static const char good[] =
		"\"%s %*d %pISpc %.*s %s %s %*pbl %s %pS\", __print_flags(REC->n, \"|\", { 1, "
		"\"A\" }), "
		"REC->minus, ({ typeof(REC->n) x = REC->wide / REC->n; x << REC->minus; }), "
		"&REC->bytes[REC->n], (u8)REC->n, REC->n ? __get_str(name) + REC->minus : "
		"REC->ptr, "
		"__print_array(__get_rel_dynamic_array(rel), REC->n, sizeof(u16)), 'a', (u32 "
		"*)REC->comm, "
		"__print_hex_dump(\"\\x41\", 2, 32, 4, REC->bytes, REC->n, 1), "
		"__fswab32(*REC->halves)";
	struct bench *bench = *state;
	uint32_t seed = 1;

	for (int round = 0; round < 5000; round++) {
		char format[sizeof(good)];
		uint32_t size = next_random(&seed) % 128 + 1;
		uint8_t *record = xmalloc(size);

		memcpy(format, good, sizeof(good));
		for (int edits = round % 4; edits; edits--)
			memcpy(format + next_random(&seed) % (sizeof(good) - 16),
			       good + next_random(&seed) % (sizeof(good) - 16),
			       next_random(&seed) % 16);
		for (uint32_t i = 0; i < size; i++)
			record[i] = (uint8_t)(next_random(&seed) % 2 ? next_random(&seed) >> 8 : 0);
		bench->event.data = record;
		bench->event.size = size;
		rendered(bench, format, render_line);
		assert_int_equal(strcspn(bench->out.data, "\033\r\b"), bench->out.length);
		assert_non_null(strstr(bench->out.data, ": sample: "));
		free(record);
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(integers),
		TEST(operators_follow_c),
		TEST(strings_and_arrays),
		TEST(tables),
		TEST(unresolved_enums),
		TEST(pointers),
		TEST(socket_addresses),
		TEST(other_machines),
		TEST(nothing_is_lost),
		TEST(columns),
		TEST(ftrace_events),
		TEST(probes_and_system_calls),
		TEST(undefined_arithmetic),
		TEST(typed_fields),
		TEST(text_events),
		TEST(limits),
		TEST(digits_agree_with_the_c_library),
		TEST(damaged_formats_give_safe_lines),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
