/* Lives as rows of typed cells, for lists and for whatever else shows them as data. */
#pragma once

#include "model/core/model.h"

/* The common columns, around those of one kind. The first is the start, and the last the file. */
struct column_set {
	struct column columns[MAX_COLUMNS];
	size_t count;
};

void column_set_init(struct column_set *set, const struct life_class *kind);

/* Fills the cells of the life's column set. `task` is the name of its first task. */
void life_cells(const struct life *life, const char *task, struct cell cells[MAX_COLUMNS]);

/* The name of the task in the life's first event. */
struct span life_task_name(const struct life *life);
