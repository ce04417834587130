#include <errno.h>

#include "base/escape.h"
#include "base/histogram.h"
#include "base/map.h"
#include "base/units.h"
#include "unit.h"

static void map_agrees_with_an_array(void **state)
{
	enum { KEYS = 600 };
	char values[KEYS];
	void *expected[KEYS] = { 0 }, *value;
	struct map map = { 0 };
	uint32_t random = 1;
	size_t held = 0, visited = 0;

	(void)state;
	assert_null(map_remove(&map, 0, 0));
	for (int turn = 0; turn < 20000; turn++) {
		random = random * 1664525 + 1013904223;

		uint32_t key = (random >> 8) % KEYS;

		value = random >> 31 ? &values[key] : NULL;
		assert_ptr_equal(value ? map_put(&map, key / 3, key % 3, value)
				       : map_remove(&map, key / 3, key % 3),
				 expected[key]);
		expected[key] = value;
	}
	for (uint32_t key = 0; key < KEYS; key++) {
		assert_ptr_equal(map_get(&map, key / 3, key % 3), expected[key]);
		held += expected[key] != NULL;
	}
	map_for_each(value, &map)
		visited++;
	assert_int_equal(visited, held);
	assert_int_equal(map.count, held);
	map_free(&map, NULL);
}

static void percentiles_are_close_and_bars_hold_everything(void **state)
{
	struct histogram histogram = { 0 };
	struct histogram_bar bars[HISTOGRAM_MAX_BARS];
	uint64_t shown = 0;

	(void)state;
	assert_int_equal(histogram_percentile(&histogram, 50), 0);
	for (uint64_t i = 1; i <= 1000; i++)
		histogram_add(&histogram, i * 1000);
	for (uint64_t percent = 1; percent < 100; percent++)
		assert_in_range(histogram_percentile(&histogram, (unsigned)percent), percent * 9840,
				percent * 10160);
	histogram_add(&histogram, 0);
	histogram_add(&histogram, UINT64_MAX);
	assert_int_equal(histogram_percentile(&histogram, 100), UINT64_MAX);
	for (size_t i = histogram_bars(&histogram, bars); i--;)
		shown += bars[i].count;
	assert_int_equal(shown, 1002);
}

#define assert_shown(call, expected)                      \
	do {                                              \
		struct shown kept = (call);               \
		assert_string_equal(kept.text, expected); \
	} while (0)

static void quantities_are_shown(void **state)
{
	(void)state;
	assert_shown(show_count(1234567), "1,234,567");
	assert_shown(show_bytes(1023), "1023 B");
	assert_shown(show_bytes(UINT64_MAX), "16.0 EiB");
	assert_shown(show_duration(999600), "1 ms");
	assert_shown(show_time(1999999500), "2.000000");
	assert_shown(show_errno(-ENOMEM), "ENOMEM (-12)");
}

static void quantities_are_parsed(void **state)
{
	static const char *const bad[] = { "", ".", "-1", "1x", "ms", "99999999999h" };
	uint64_t value;

	(void)state;
	assert_true(parse_duration("1700000000.000000001", &value));
	assert_int_equal(value, UINT64_C(1700000000000000001));
	assert_true(parse_duration(".5ms", &value) && value == 500000);
	assert_true(parse_size("1.5GiB", &value) && value == 3U << 29);
	assert_true(parse_number("0x1F", &value) && value == 31);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(parse_duration(bad[i], &value) || parse_number(bad[i], &value));
}

static void text_stays_text(void **state)
{
	static const struct {
		void (*escape)(struct buf *, struct span);
		const char *text, *expected;
	} cases[] = {
		{ escape_terminal, "\x1b[2J\t\xc3\xa9", "\\x1b[2J\t\xc3\xa9" },
		{ escape_terminal, "\xc2\x9b\xc0\x80\xe2", "\\xc2\\x9b\\xc0\\x80\\xe2" },
		{ escape_json, "</\"\\\n\xff", "\"\\u003c/\\\"\\\\\\u000a\\ufffd\"" },
		{ escape_csv, " =1+1", "' =1+1" },
		{ escape_csv, "a,\"b", "\"a,\"\"b\"" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct buf out = { 0 };

		cases[i].escape(&out, span_of(cases[i].text));
		assert_string_equal(buf_string(&out), cases[i].expected);
		buf_free(&out);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(map_agrees_with_an_array),
		cmocka_unit_test(percentiles_are_close_and_bars_hold_everything),
		cmocka_unit_test(quantities_are_shown),
		cmocka_unit_test(quantities_are_parsed),
		cmocka_unit_test(text_stays_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
