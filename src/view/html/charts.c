#include "view/html/charts.h"
#include "model/core/clock_gap.h"

enum { CHART_STEPS = 1000 };

struct plot {
	const struct chart *chart;
	bool is_used;
	double parts[CHART_STEPS];   /* from lives that begin or end in a step */
	double changes[CHART_STEPS]; /* in the sum of those that span whole steps */
};

static size_t find_plot(const struct charts *charts, const struct chart *chart)
{
	size_t at = 0;

	while (at < charts->plots.count &&
	       strcmp(charts->plots.items[at]->chart->key, chart->key) != 0)
		at++;
	return at;
}

static void add_plots(struct charts *charts, const struct life_class *life, enum chart_kind kind)
{
	for (const struct chart *chart = life->charts; chart && chart->key; chart++) {
		if (chart->kind != kind || find_plot(charts, chart) < charts->plots.count)
			continue;

		struct plot *plot = xcalloc(1, sizeof(*plot));

		plot->chart = chart;
		*vector_push(&charts->plots) = plot;
	}
}

void charts_init(struct charts *charts, struct stretch time)
{
	*charts = (struct charts){ .start = time.start,
				   .step = elapsed(time.start, time.end) / CHART_STEPS + 1 };
	for (enum chart_kind kind = CHART_BYTES; kind <= CHART_TIME; kind++)
		for_each_model(id)
			if (models[id]->life)
				add_plots(charts, models[id]->life, kind);
}

static size_t step_of(const struct charts *charts, uint64_t time)
{
	return min_u64(elapsed(charts->start, time) / charts->step, CHART_STEPS - 1);
}

/* Adds `level` for that long, as its mean over each step. */
static void add_level(const struct charts *charts, struct plot *plot, struct stretch time,
		      double level)
{
	size_t first = step_of(charts, time.start), last = step_of(charts, time.end);
	double per_ns = level / (double)charts->step;

	plot->changes[first] += level;
	plot->changes[last] -= level;
	plot->parts[first] -=
		per_ns * (double)elapsed(charts->start + first * charts->step, time.start);
	plot->parts[last] +=
		per_ns * (double)elapsed(charts->start + last * charts->step, time.end);
}

unsigned charts_add(struct charts *charts, const struct life *life, bool is_drawn)
{
	const struct stretch drawn = life_extent(life);
	unsigned left_to_page = 0;

	for (const struct chart *chart = life->kind->charts; chart && chart->key; chart++) {
		size_t place = find_plot(charts, chart);
		struct plot *plot = charts->plots.items[place];
		struct stretch extent = drawn;

		if (!(chart->counts ? chart->counts(life, &extent) : life->start_seen))
			continue;
		plot->is_used = true;
		if (is_drawn && extent.start == drawn.start && extent.end == drawn.end) {
			left_to_page |= 1U << place;
			continue;
		}
		extent = job_stretch(life->object.trace, extent);
		if (chart->kind == CHART_BYTES)
			add_level(charts, plot, extent, (double)life->object.len);
		else if (chart->kind == CHART_TIME)
			add_level(charts, plot, extent, (double)charts->step / (double)NS_PER_US);
		else
			plot->parts[step_of(charts, extent.start)] +=
				(double)NS_PER_S / (double)charts->step;
	}
	return left_to_page;
}

static void write_values(struct json *json, const struct plot *plot)
{
	double spanning = 0;

	json_array(json, "rest");
	for (size_t step = 0; step < CHART_STEPS; step++) {
		spanning += plot->changes[step];

		double value = spanning + plot->parts[step];

		json_double(json, NULL, value > 1e-6 ? value : 0);
	}
	json_array_end(json);
}

void charts_json(struct json *json, const struct charts *charts)
{
	json_fixed(json, "chartStep", charts->step, 3);
	json_array(json, "charts");
	for (size_t i = 0; i < charts->plots.count; i++) {
		const struct plot *plot = charts->plots.items[i];

		if (!plot->is_used)
			continue;
		json_object(json, NULL);
		json_string(json, "title", plot->chart->title);
		json_uint(json, "kind", plot->chart->kind);
		json_uint(json, "role", plot->chart->role);
		json_uint(json, "bit", 1U << i);
		write_values(json, plot);
		json_object_end(json);
	}
	json_array_end(json);
}

void charts_free(struct charts *charts)
{
	for (size_t i = 0; i < charts->plots.count; i++)
		free(charts->plots.items[i]);
	free(charts->plots.items);
}
