#include "base/ranges.h"
#include "unit.h"

static void assert_described(const struct ranges *ranges, const char *expected)
{
	struct buf text = { 0 };

	ranges_describe(&text, "rank", ranges);
	assert_string_equal(buf_string(&text), expected);
	buf_free(&text);
}

static void neighbours_join_and_long_lists_are_cut(void **unused)
{
	struct ranges ranges = { 0 };

	(void)unused;
	ranges_add(&ranges, 2);
	assert_described(&ranges, "rank 2");
	for (uint32_t i = 0; i < 16; i += 2)
		ranges_add(&ranges, i);
	assert_described(&ranges, "ranks 0, 2, 4, 6, 8, 10 and 2 more");
	ranges_add_range(&ranges, (struct range){ 1, 11 });
	ranges_add(&ranges, UINT32_MAX);
	assert_described(&ranges, "ranks 0-12, 14, 4294967295");
	ranges_free(&ranges);
}

static void it_holds_what_a_table_of_flags_does(void **unused)
{
	enum { LIMIT = 300 };
	struct ranges ranges = { 0 };
	bool has[LIMIT + 4] = { false };
	unsigned seed = 1;

	(void)unused;
	for (unsigned step = 0; step < 200; step++) {
		uint32_t first = (uint32_t)rand_r(&seed) % LIMIT,
			 last = first + (uint32_t)rand_r(&seed) % 3;
		size_t count = 0, runs = 0;

		ranges_add_range(&ranges, (struct range){ first, last });
		memset(&has[first], true, last - first + 1);
		for (uint32_t i = 0; i < ARRAY_SIZE(has); i++) {
			assert_int_equal(ranges_have(&ranges, i), has[i]);
			count += has[i];
			runs += has[i] && (!i || !has[i - 1]);
		}
		assert_int_equal(ranges_count(&ranges), count);
		assert_int_equal(ranges.list.count, runs);
	}
	ranges_free(&ranges);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(neighbours_join_and_long_lists_are_cut),
		cmocka_unit_test(it_holds_what_a_table_of_flags_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
