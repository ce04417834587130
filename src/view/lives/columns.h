/* Lives as rows of typed cells, for lists and for whatever else shows them as data. */
#pragma once

#include "base/json.h"
#include "model/core/life.h"

enum cell_type { CELL_TEXT, CELL_NUMBER, CELL_HEX, CELL_TIME, CELL_DURATION, CELL_BOOL };

struct column {
	const char *name; /* a duration's ends in _us, the unit that CSV and JSON give it in */
	enum cell_type type;
	bool wide; /* left out of the table for people */
};

struct cell {
	bool known;
	bool as_hex; /* in a column of numbers */
	uint64_t number;
	const char *text; /* static or interned */
};

enum { MAX_COLUMNS = 40 };

struct column_set {
	const char *name; /* of the kind, in the plural */
	const struct column *columns;
	size_t count;
};

/* By enum life_kind. */
extern const struct column_set column_sets[LIFE_WAIT + 1];

/* Fills the cells of the life's column set. `task` is the name of its first task. */
void life_cells(const struct life *life, const char *task, struct cell cells[MAX_COLUMNS]);

/* The name of the task in the life's first event. */
struct span life_task_name(const struct life *life);

void cell_json(struct json *json, const struct column *column, const struct cell *cell);
