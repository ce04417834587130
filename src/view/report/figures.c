#include "view/report/figures.h"

#include "base/units.h"
#include "view/json_parts.h"

static void write_ranking(struct json *json, const char *key, const struct ranking *ranking,
			  const void *totals)
{
	struct cell cells[MAX_COLUMNS];

	json_array(json, key);
	for (size_t place = 0; place < ranking->count(totals); place++) {
		const struct object *object = ranking->entry(totals, place, cells);

		json_object(json, NULL);
		if (object)
			json_object_parts(json, object);
		for (size_t i = 0; ranking->columns[i].name; i++)
			if (cells[i].known)
				cell_json(json, &ranking->columns[i], &cells[i]);
		json_object_end(json);
	}
	json_array_end(json);
}

static void write_series(struct json *json, const char *key, const struct series *series)
{
	json_object(json, key);
	json_seconds(json, "start", series->start);
	json_microseconds(json, "step_us", series->step);
	json_array(json, "peaks");
	for (size_t i = 0; i < series->count; i++)
		json_uint(json, NULL, series->peaks[i]);
	json_array_end(json);
	json_object_end(json);
}

/* Closes and opens objects on the way from one key to the next. Returns the last part of `to`. */
static const char *walk(struct json *json, const char *from, const char *to)
{
	size_t shared = 0;

	for (size_t i = 0; from[i] && from[i] == to[i]; i++)
		shared = from[i] == '.' ? i + 1 : shared;
	for (from += shared; (from = strchr(from, '.')); from++)
		json_object_end(json);
	to += shared;
	for (const char *dot; (dot = strchr(to, '.')); to = dot + 1)
		json_object(json, show_as("%.*s", (int)(dot - to), to).text);
	return to;
}

/* `*last` is the key of the figure before, whose objects are still open. */
static void write_figure(struct json *json, const char **last, const struct figure *figure,
			 const void *totals)
{
	const char *key = walk(json, *last, figure->key);
	double share;

	*last = figure->key;
	switch (figure->kind) {
	case FIGURE_NUMBER:
	case FIGURE_BYTES:
		json_uint(json, key, figure_value(figure, totals));
		break;
	case FIGURE_DURATION:
		json_microseconds(json, key, figure_value(figure, totals));
		break;
	case FIGURE_SHARE:
		if (figure->share(totals, &share))
			json_double(json, key, share);
		break;
	case FIGURE_HISTOGRAM:
		json_durations(json, key, figure_place(figure, totals));
		break;
	case FIGURE_RANKING:
		write_ranking(json, key, figure->ranking, totals);
		break;
	case FIGURE_SERIES:
		write_series(json, key, figure_place(figure, totals));
		break;
	}
}

static bool is_timing(const struct figure *figure)
{
	return !strncmp(figure->key, "timing.", strlen("timing."));
}

void json_timing(struct json *json, void *const totals[MODEL_COUNT])
{
	const char *last = "";

	for (enum figure_kind kind = 0; kind <= FIGURE_SERIES; kind++)
		for_each_model(id)
			for_each_figure(figure, id)
				if (figure->kind == kind && is_timing(figure))
					write_figure(json, &last, figure, totals[id]);
	walk(json, last, "");
}

void json_totals(struct json *json, void *const totals[MODEL_COUNT])
{
	const char *last = "";

	for_each_model(id)
		for_each_figure(figure, id)
			if (!is_timing(figure))
				write_figure(json, &last, figure, totals[id]);
	walk(json, last, "");
}
