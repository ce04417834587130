#include "model/core/settings.h"

#include <inttypes.h>

const struct settings default_settings = { .clock_skew = 500 * NS_PER_MS };

struct shown threshold_show(const struct threshold *threshold, uint64_t value)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	if (threshold->is_count)
		return show_as("%" PRIu64, value);
	for (; unit < 3 && value % 1000 == 0; unit++)
		value /= 1000;
	return show_as("%" PRIu64 "%s", value, units[unit]);
}
