/* Rows of totals, each under a few names: what a ranking with labels shows. Zeroed is empty. */
#pragma once

#include "base/alloc.h"
#include "base/map.h"

/* So that ever new peers cannot fill the memory, the rest share one row called "other". */
enum { TABLE_MAX_ROWS = 1024 };

/* A row's struct begins with this. Its names are interned or static. */
struct row_name {
	const char *first, *second;
};

struct table {
	VECTOR(struct row_name *) rows;
	struct map by_name;
};

/* A new row is zeroed. It never moves. */
void *table_row(struct table *table, struct row_name name, size_t row_size);
void table_free(struct table *table);
