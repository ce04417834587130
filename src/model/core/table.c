#include "model/core/table.h"

void *table_row(struct table *table, struct row_name name, size_t row_size)
{
	static const char other[] = "other";
	struct row_name *row =
		map_get(&table->by_name, (uintptr_t)name.first, (uintptr_t)name.second);

	if (!row && table->rows.count >= TABLE_MAX_ROWS) {
		name = (struct row_name){ other, other };
		row = map_get(&table->by_name, (uintptr_t)other, (uintptr_t)other);
	}
	if (row)
		return row;
	row = *vector_push(&table->rows) = xcalloc(1, row_size);
	*row = name;
	map_put(&table->by_name, (uintptr_t)name.first, (uintptr_t)name.second, row);
	return row;
}

void table_free(struct table *table)
{
	map_free(&table->by_name, free);
	free(table->rows.items);
}
