#include "view/html/charts.h"
#include "model/core/clock_gap.h"

enum { CHART_STEPS = 1000 };

struct plot {
	const struct chart *chart;
	bool is_used;
	double parts[CHART_STEPS];   /* from lives that begin or end in a step */
	double changes[CHART_STEPS]; /* in the sum of those that span whole steps */
};

static struct plot *find_plot(const struct charts *charts, const struct chart *chart)
{
	for (size_t i = 0; i < charts->plots.count; i++)
		if (!strcmp(charts->plots.items[i]->chart->key, chart->key))
			return charts->plots.items[i];
	return NULL;
}

static void add_plots(struct charts *charts, const struct life_class *life, enum chart_kind kind)
{
	for (const struct chart *chart = life->charts; chart && chart->key; chart++) {
		if (chart->kind != kind || find_plot(charts, chart))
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

void charts_add(struct charts *charts, const struct life *life)
{
	for (const struct chart *chart = life->kind->charts; chart && chart->key; chart++) {
		struct plot *plot = find_plot(charts, chart);
		struct stretch extent = life_extent(life);

		if (!(chart->counts ? chart->counts(life, &extent) : life->start_seen))
			continue;
		extent = job_stretch(life->object.trace, extent);
		plot->is_used = true;
		if (chart->kind == CHART_BYTES)
			add_level(charts, plot, extent, (double)life->object.len);
		else if (chart->kind == CHART_TIME)
			add_level(charts, plot, extent, (double)charts->step / (double)NS_PER_US);
		else
			plot->parts[step_of(charts, extent.start)] +=
				(double)NS_PER_S / (double)charts->step;
	}
}

static void write_values(struct json *json, const struct plot *plot)
{
	double spanning = 0;

	json_array(json, plot->chart->key);
	for (size_t step = 0; step < CHART_STEPS; step++) {
		spanning += plot->changes[step];

		double value = spanning + plot->parts[step];

		json_double(json, NULL, value > 1e-6 ? value : 0);
	}
	json_array_end(json);
}

void charts_json(struct json *json, const struct charts *charts)
{
	json_object(json, "charts");
	json_fixed(json, "step", charts->step, 3);
	for (size_t i = 0; i < charts->plots.count; i++)
		if (charts->plots.items[i]->is_used)
			write_values(json, charts->plots.items[i]);
	json_object_end(json);
	json_array(json, "chartKinds");
	for (size_t i = 0; i < charts->plots.count; i++) {
		const struct chart *chart = charts->plots.items[i]->chart;

		json_object(json, NULL);
		json_string(json, "key", chart->key);
		json_string(json, "title", chart->title);
		json_uint(json, "kind", chart->kind);
		json_uint(json, "role", chart->role);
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
