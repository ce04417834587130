#include "capture/program/counter_map.h"
#include "unit.h"

/* Two ticks a nanosecond. */
static struct counter_map one_stretch(void)
{
	struct counter_map map = { 0 };

	counter_map_add(&map, (struct counter_point){ 1000, 5 * NS_PER_S });
	counter_map_add(
		&map, (struct counter_point){ 1000 + 4 * NS_PER_MS, 5 * NS_PER_S + 2 * NS_PER_MS });
	return map;
}

static void ticks_between_two_points_are_placed_between_their_times(void **unused)
{
	struct counter_map map = one_stretch();

	(void)unused;
	assert_int_equal(counter_map_time(&map, 1000), 5 * NS_PER_S);
	assert_int_equal(counter_map_time(&map, 1600), 5 * NS_PER_S + 300);
}

static void the_order_holds_outside_them(void **unused)
{
	struct counter_map map = one_stretch();

	(void)unused;
	assert_int_equal(counter_map_time(&map, 3), map.from.time);
	assert_true(counter_map_time(&map, map.to.ticks - 1) <= map.to.time);
	assert_true(counter_map_time(&map, map.to.ticks) > map.to.time);
	assert_true(counter_map_time(&map, INT64_MAX) > map.to.time + NS_PER_S);
}

static void the_scale_is_a_little_too_small(void **unused)
{
	uint64_t half = UINT64_C(1) << (COUNTER_SCALE_SHIFT - 1);

	(void)unused;
	assert_in_range(one_stretch().scale, half - half / 1000, half - 1);
}

static void a_counter_that_starts_again_loses_no_event(void **unused)
{
	struct counter_map map = one_stretch();

	(void)unused;
	counter_map_add(&map, (struct counter_point){ 50, 6 * NS_PER_S });
	assert_int_equal(counter_map_time(&map, map.from.ticks + 10), 6 * NS_PER_S);
	assert_int_equal(counter_map_time(&map, 20), 6 * NS_PER_S);
	assert_int_equal(map.scale, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ticks_between_two_points_are_placed_between_their_times),
		cmocka_unit_test(the_order_holds_outside_them),
		cmocka_unit_test(the_scale_is_a_little_too_small),
		cmocka_unit_test(a_counter_that_starts_again_loses_no_event),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
