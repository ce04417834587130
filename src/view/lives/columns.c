#include "view/lives/columns.h"

#include "trace/render/render.h"

static const struct column first_columns[] = {
	{ "start", CELL_TIME, false },
	{ "end", CELL_TIME, true },
	{ "family", CELL_TEXT, false },
	{ "device", CELL_TEXT, false },
	{ "pid", CELL_NUMBER, false },
	{ "task", CELL_TEXT, false },
	{ 0 },
};

static const struct column last_columns[] = {
	{ "outcome", CELL_TEXT, false },   { "live", CELL_BOOL, true },
	{ "start_seen", CELL_BOOL, true }, { "file", CELL_TEXT, true },
	{ "rank", CELL_NUMBER, false },	   { 0 },
};

void column_set_init(struct column_set *set, const struct life_class *kind)
{
	const struct column *const parts[] = { first_columns, kind->columns, last_columns };

	set->count = 0;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		for (const struct column *column = parts[i]; column->name; column++)
			set->columns[set->count++] = *column;
}

void life_cells(const struct life *life, const char *task, struct cell cells[MAX_COLUMNS])
{
	struct cell *cell = cells;

	*cell++ = number_if(true, life->start_time);
	*cell++ = number_if(life->end == LIFE_ENDED, life->last_time);
	*cell++ = text_cell(life->family);
	*cell++ = text_cell(life->object.device);
	*cell++ = number_if(life->object.has & HAS_PID, (uint32_t)life->object.pid);
	*cell++ = text_cell(task);
	life->kind->cells(life, cell);
	for (const struct column *own = life->kind->columns; own->name; own++)
		cell++;
	*cell++ = text_cell(life->outcome);
	*cell++ = number_if(true, life->end == LIFE_OPEN);
	*cell++ = number_if(true, life->start_seen);
	*cell++ = text_cell(life->object.trace->name);
	*cell = number_if(life->object.has & HAS_RANK, life->object.rank);
}

struct span life_task_name(const struct life *life)
{
	struct exhibit first;
	size_t at = 0;

	if (life->object.process_name || life->is_vouched)
		return span_of(life->object.process_name ? life->object.process_name : "");
	return evidence_next(&life->evidence, &at, &first) ? event_task_name(&first.event)
							   : span_of("");
}
