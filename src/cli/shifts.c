#include "cli/shifts.h"

#include "cli/glance.h"
#include "job/clock/clock.h"

int shifts_find(struct inputs *inputs, struct error *error)
{
	size_t count = inputs->list.count;

	if (count < 2)
		return 0;

	struct glance *glances = xcalloc(count, sizeof(*glances));
	struct job_clock clock = { 0 };
	struct analysis scratch;
	int status = 0;

	analysis_init(&scratch, &default_settings, (struct observer){ 0 });
	for (size_t i = 0; !status && i < count; i++) {
		status = glance_at(inputs, i, &scratch, &glances[i], error);
		clock_meet(&clock, &glances[i].host);
	}
	for (size_t i = 0; i < count; i++)
		inputs->list.items[i].shift = clock_shift(&clock, &glances[i].host);
	clock_free(&clock);
	analysis_free(&scratch);
	free(glances);
	return status;
}
