#include "view/html/charts.h"

#include "model/core/analysis.h"
#include "view/timeline/phases.h"

void charts_init(struct charts *charts, struct stretch time)
{
	*charts = (struct charts){ .start = time.start,
				   .step = elapsed(time.start, time.end) / CHART_STEPS + 1 };
}

static size_t step_of(const struct charts *charts, uint64_t time)
{
	return min_u64(elapsed(charts->start, time) / charts->step, CHART_STEPS - 1);
}

/* Adds `level` for that long, as its mean over each step. */
static void add_level(struct charts *charts, enum chart chart, struct stretch time, double level)
{
	size_t first = step_of(charts, time.start), last = step_of(charts, time.end);
	double per_ns = level / (double)charts->step;

	charts->used[chart] = true;
	charts->changes[chart][first] += level;
	charts->changes[chart][last] -= level;
	charts->parts[chart][first] -=
		per_ns * (double)elapsed(charts->start + first * charts->step, time.start);
	charts->parts[chart][last] +=
		per_ns * (double)elapsed(charts->start + last * charts->step, time.end);
}

void charts_add(struct charts *charts, const struct life *life)
{
	struct stretch extent = life_extent(life);

	if (life->kind == LIFE_WAIT) {
		add_level(charts, CHART_RNR, extent, (double)charts->step / (double)NS_PER_US);
		return;
	}
	if (!life->start_seen)
		return;
	charts->used[CHART_REGISTRATIONS] = true;
	charts->parts[CHART_REGISTRATIONS][step_of(charts, extent.start)] +=
		(double)NS_PER_S / (double)charts->step;
	if (life->kind == LIFE_PIN) {
		/* With no release traced, a cached pin counts until the end. */
		if (life->end == LIFE_END_UNTRACED && pin_of(life)->counted)
			extent.end = life->object.trace->last_time;
		add_level(charts, CHART_PINNED, extent, (double)life->object.len);
	} else if (!region_of(life)->endless && region_of(life)->memory != MEMORY_ON_DEMAND) {
		add_level(charts, CHART_REGISTERED, extent, (double)life->object.len);
	}
}

void charts_json(struct json *json, const char *key, const struct charts *charts)
{
	static const char *const names[CHART_COUNT] = { "registered", "pinned", "registrations",
							"rnr" };

	json_object(json, key);
	json_fixed(json, "step", charts->step, 3);
	for (enum chart chart = 0; chart < CHART_COUNT; chart++) {
		double spanning = 0;

		if (!charts->used[chart])
			continue;
		json_array(json, names[chart]);
		for (size_t step = 0; step < CHART_STEPS; step++) {
			spanning += charts->changes[chart][step];

			double value = spanning + charts->parts[chart][step];

			json_double(json, NULL, value > 1e-6 ? value : 0);
		}
		json_array_end(json);
	}
	json_object_end(json);
}
