#include "model/core/model.h"

#define MODEL(name) extern const struct model name##_model;
#include "model/core/models.def"
#undef MODEL

const struct model *const models[MODEL_COUNT] = {
#define MODEL(name) &name##_model,
#include "model/core/models.def"
#undef MODEL
};

void model_keeps_all(struct origin *origin)
{
	(void)origin;
}

void totals_init(void *totals[MODEL_COUNT])
{
	for_each_model(id)
		totals[id] = models[id]->totals_size ? xcalloc(1, models[id]->totals_size) : NULL;
}

void totals_free(void *totals[MODEL_COUNT])
{
	for_each_model(id) {
		if (models[id]->release_totals)
			models[id]->release_totals(totals[id]);
		free(totals[id]);
	}
}
