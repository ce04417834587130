#include "base/series.h"
#include "unit.h"

static void a_level_lasts_until_it_changes(void **unused)
{
	const uint64_t peaks[] = { 7, 7, 7, 2, 3 };
	struct series series = { 0 };

	(void)unused;
	series_set(&series, NS_PER_S, 7);
	series_set(&series, NS_PER_S + 2 * NS_PER_US, 2);
	series_set(&series, NS_PER_S + 4 * NS_PER_US, 3);
	assert_int_equal(series.count, ARRAY_SIZE(peaks));
	assert_memory_equal(series.peaks, peaks, sizeof(peaks));
}

static void a_spike_outlives_any_coarsening(void **unused)
{
	struct series series = { 0 };

	(void)unused;
	series_set(&series, 1, 1);
	series_set(&series, NS_PER_S, 99);
	series_set(&series, NS_PER_S + 1, 1);
	series_set(&series, UINT64_MAX, 2);
	assert_in_range(series.count, SERIES_MAX_STEPS / 2, SERIES_MAX_STEPS);
	assert_int_equal(series.peaks[0], 99);
	assert_int_equal(series.peaks[1], 1);
	assert_int_equal(series.peaks[series.count - 1], 2);
}

static void an_earlier_time_goes_to_the_last_step(void **unused)
{
	struct series series = { 0 };

	(void)unused;
	series_set(&series, NS_PER_S, 1);
	series_set(&series, 0, 5);
	assert_int_equal(series.count, 1);
	assert_int_equal(series.peaks[0], 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_level_lasts_until_it_changes),
		cmocka_unit_test(a_spike_outlives_any_coarsening),
		cmocka_unit_test(an_earlier_time_goes_to_the_last_step),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
