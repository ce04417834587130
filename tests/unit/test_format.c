#include "trace/format.h"
#include "unit.h"

static void declarations_are_classified(void **state)
{
	static const struct {
		const char *declaration;
		unsigned size;
		enum field_kind kind;
		enum field_place place;
		unsigned element_size;
	} cases[] = {
		{ "unsigned long x", 4, FIELD_NUMBER, FIELD_INLINE, 0 },
		{ "char x", 1, FIELD_NUMBER, FIELD_INLINE, 0 },
		{ "const char * x", 4, FIELD_POINTER, FIELD_INLINE, 0 },
		{ "char x[16]", 16, FIELD_STRING, FIELD_INLINE, 1 },
		{ "char x", 0, FIELD_STRING, FIELD_INLINE, 1 },
		{ "unsigned char x[sizeof(struct in6_addr)]", 16, FIELD_ARRAY, FIELD_INLINE, 1 },
		{ "handle_t x[4]", 8, FIELD_ARRAY, FIELD_INLINE, 2 },
		{ "u32 x[]", 0, FIELD_ARRAY, FIELD_INLINE, 4 },
		{ "struct pair x", 12, FIELD_ARRAY, FIELD_INLINE, 1 },
		{ "__data_loc char[] x", 4, FIELD_STRING, FIELD_DATA_LOC, 1 },
		{ "__data_loc unsigned long[] x", 4, FIELD_ARRAY, FIELD_DATA_LOC, 4 },
		{ "__rel_loc __u64[] x", 4, FIELD_ARRAY, FIELD_REL_LOC, 8 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct buf line = { 0 };
		struct field field;

		buf_addf(&line, "\tfield:%s;\toffset:8;\tsize:%u;\tsigned:0;", cases[i].declaration,
			 cases[i].size);
		assert_true(field_parse(buf_span(&line), 4, &field));
		assert_string_equal(field.name, "x");
		assert_int_equal(field.kind, cases[i].kind);
		assert_int_equal(field.place, cases[i].place);
		assert_int_equal(field.element_size, cases[i].element_size);
		field_release(&field);
		buf_free(&line);
	}
}

static void bad_formats_are_refused(void **state)
{
	static const char *const texts[] = {
		"",
		"name: a\n",
		"name: a\nID: 99999999999\n",
		"name: a\nID: 1\nformat:\n\tfield:int x;\tsize:4;\n",
		"name: a\nID: 1\nformat:\n\tfield:x;\toffset:0;\tsize:4;\n",
		"name: a\nID: 1\nformat:\n\tfield:int x;\toffset:-1;\tsize:4;\n",
	};
	struct trace trace = { .long_size = 8 };
	struct error error;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_null(format_parse(&trace, span_of("demo"), span_of(texts[i]), &error));
}

static void fields_stay_inside_their_record(void **state)
{
	static const char text[] = "name: demo\nID: 7\nformat:\n"
				   "\tfield:short common_n;\toffset:0;\tsize:2;\tsigned:1;\n\n"
				   "\tfield:__rel_loc char[] s;\toffset:2;\tsize:4;\tsigned:0;\n"
				   "\tfield:u64 far;\toffset:4294967295;\tsize:8;\tsigned:0;\n\n"
				   "print fmt: \"two\nlines\"\n";
	static const uint8_t data[] = { 0xff, 0xfe, 0, 200, 0, 1, '-', 'a', 'b' };
	struct trace trace = { .swapped = __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__ };
	struct error error;
	struct event_type *type = format_parse(&trace, span_of("demo"), span_of(text), &error);
	struct event event = { .type = type, .data = data, .size = sizeof(data) };

	(void)state;
	assert_int_equal(type->id, 7);
	assert_string_equal(type->print_format, "\"two\nlines\"");
	assert_true(event_type_field(type, "common_n")->is_common);
	assert_null(event_type_field(type, "n"));
	assert_int_equal(field_number(event_type_field(type, "common_n"), &event), -2);
	assert_true(span_is(field_string(event_type_field(type, "s"), &event), "ab"));
	assert_int_equal(field_number(event_type_field(type, "far"), &event), 0);
	assert_int_equal(field_bytes(event_type_field(type, "far"), &event).length, 0);
	event_type_free(type);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(declarations_are_classified),
		cmocka_unit_test(bad_formats_are_refused),
		cmocka_unit_test(fields_stay_inside_their_record),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
