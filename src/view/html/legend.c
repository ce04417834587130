#include "view/html/legend.h"

size_t legend_find(const struct legend *legend, const struct phase_kind *phase)
{
	size_t at = 0;

	while (at < legend->phases.count &&
	       strcmp(legend->phases.items[at]->name, phase->name) != 0)
		at++;
	return at;
}

void legend_init(struct legend *legend)
{
	*legend = (struct legend){ 0 };
	for_each_model(id) {
		const struct phase_kind *phase = models[id]->life ? models[id]->life->phases : NULL;

		for (; phase && phase->name; phase++)
			if (legend_find(legend, phase) == legend->phases.count)
				*vector_push(&legend->phases) = phase;
	}
}

static bool is_shown(const struct figure *figure, const void *totals)
{
	if (!figure->label || figure->kind == FIGURE_SERIES)
		return false;
	if (figure->is_shown)
		return figure->is_shown(totals);
	if (figure->kind == FIGURE_SHARE)
		return figure->share(totals, &(double){ 0 });
	if (figure->kind == FIGURE_RANKING)
		return figure->ranking->count(totals);
	if (figure->kind == FIGURE_HISTOGRAM)
		return ((const struct histogram *)figure_place(figure, totals))->count;
	return figure_value(figure, totals);
}

void legend_json(struct json *json, const struct legend *legend, void *const totals[MODEL_COUNT])
{
	static const char *const kinds[] = { "number", "bytes",	    "duration",
					     "share",  "histogram", "ranking" };

	json_array(json, "phases");
	for (size_t i = 0; i < legend->phases.count; i++) {
		json_object(json, NULL);
		json_string(json, "name", legend->phases.items[i]->name);
		json_uint(json, "role", legend->phases.items[i]->role);
		json_object_end(json);
	}
	json_array_end(json);
	json_array(json, "figures");
	for_each_model(id) {
		for_each_figure(figure, id) {
			if (!is_shown(figure, totals[id]))
				continue;
			json_object(json, NULL);
			json_string(json, "key", figure->key);
			json_string(json, "label", figure->label);
			json_string(json, "kind", kinds[figure->kind]);
			json_bool(json, "suffersFromLoss", figure->suffers_from_loss);
			json_object_end(json);
		}
	}
	json_array_end(json);
}
