/* Typed values in named columns: how lives and rankings become tables, CSV and JSON. */
#pragma once

#include "base/util.h"

enum cell_type { CELL_TEXT, CELL_NUMBER, CELL_HEX, CELL_TIME, CELL_DURATION, CELL_BOOL };

/* Programs are written against the names: add freely, but never rename one. */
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

enum { MAX_COLUMNS = 48 };

static inline struct cell number_if(bool known, uint64_t number)
{
	return (struct cell){ .known = known, .number = number };
}

static inline struct cell text_cell(const char *text)
{
	return (struct cell){ .known = text, .text = text };
}
