#include "view/report/section.h"

void section_give(struct section_reader reader, const char *heading, struct rows *rows)
{
	if (rows->list.count)
		reader.take(reader.context, heading, rows);
	rows_free(rows);
	*rows = (struct rows){ 0 };
}

void model_sections(struct section_reader reader, const struct job *job, size_t most_rows)
{
	bool lost = job_input_totals(job).lost;

	for_each_model(id) {
		struct rows rows = { 0 };

		if (models[id]->summarise)
			models[id]->summarise(job->analysis.totals[id], lost, &rows);

		struct rows shown = rows;

		shown.list.count = (size_t)min_u64(rows.list.count, most_rows);
		if (shown.list.count)
			reader.take(reader.context, models[id]->heading, &shown);
		rows_free(&rows);
	}
}
