#include "view/html/tables.h"

#include "view/json_parts.h"
#include "view/lives/columns.h"
#include "view/report/command.h"

enum { MAX_TABLE_COLUMNS = 16, MAX_TABLE_ROWS = 4000, ROWS_FOR_EACH_COST = 400 };

struct table_row {
	uint64_t id;
	struct charges touched;
	char *command_head, *command_tail;
	struct cell cells[MAX_TABLE_COLUMNS];
	uint64_t standing; /* by the cost in hand */
	bool is_kept;
};

struct page_table {
	const struct life_class *kind;
	size_t width;
	struct column columns[MAX_TABLE_COLUMNS];
	size_t places[MAX_TABLE_COLUMNS]; /* of each among the life's cells */
	uint64_t lives;
	VECTOR(struct table_row *) rows;
};

static struct page_table *page_table_new(const struct life_class *kind)
{
	struct page_table *table = xcalloc(1, sizeof(*table));
	struct column_set set;

	table->kind = kind;
	column_set_init(&set, kind);
	for (; table->width < MAX_TABLE_COLUMNS && kind->table[table->width].name; table->width++)
		for (size_t i = 0; i < set.count; i++)
			if (!strcmp(set.columns[i].name, kind->table[table->width].name)) {
				table->columns[table->width] = set.columns[i];
				table->places[table->width] = i;
			}
	return table;
}

static void table_row_free(struct table_row *row)
{
	free(row->command_head);
	free(row->command_tail);
	free(row);
}

static int compare_standings(const void *left, const void *right)
{
	const struct table_row *a = *(struct table_row *const *)left;
	const struct table_row *b = *(struct table_row *const *)right;

	return a->standing != b->standing ? compare_u64(b->standing, a->standing)
					  : compare_u64(a->id, b->id);
}

/* A text counts for being there, as a failure does. */
static uint64_t cost_of(const struct page_table *table, const struct table_row *row, size_t column)
{
	if (!row->cells[column].known)
		return 0;
	return table->columns[column].type == CELL_TEXT ? 1 : row->cells[column].number;
}

static void keep_leaders(struct page_table *table)
{
	vector_sort(&table->rows, compare_standings);
	for (size_t i = 0; i < ROWS_FOR_EACH_COST; i++)
		table->rows.items[i]->is_kept |= table->rows.items[i]->standing > 0;
}

/* Keeps the rows of the first findings, the leaders in each cost, and then the earliest. */
static void thin_out(struct page_table *table)
{
	struct table_row **rows = table->rows.items;
	size_t count = table->rows.count;

	if (count <= MAX_TABLE_ROWS)
		return;
	for (size_t i = 0; i < count; i++) {
		rows[i]->is_kept = false;
		rows[i]->standing = rows[i]->touched.count
					    ? MAX_PAGE_FINDINGS - rows[i]->touched.findings[0]
					    : 0;
	}
	keep_leaders(table);
	for (size_t column = 0; column < table->width; column++) {
		if (!table->kind->table[column].is_cost)
			continue;
		for (size_t i = 0; i < count; i++)
			rows[i]->standing = cost_of(table, rows[i], column);
		keep_leaders(table);
	}
	for (size_t i = 0; i < count; i++)
		rows[i]->standing = rows[i]->is_kept;
	vector_sort(&table->rows, compare_standings);
	while (table->rows.count > MAX_TABLE_ROWS)
		table_row_free(rows[--table->rows.count]);
}

static struct page_table *table_for(struct page_tables *tables, const struct life_class *kind)
{
	for_each_model(id) {
		if (models[id]->life != kind)
			continue;
		if (!tables->by_model[id])
			tables->by_model[id] = page_table_new(kind);
		return tables->by_model[id];
	}
	return NULL;
}

void page_tables_add(struct page_tables *tables, const struct life *life, uint64_t id,
		     const struct charges *touched)
{
	struct page_table *table = life->kind->table ? table_for(tables, life->kind) : NULL;
	struct buf head = { 0 }, tail = { 0 };
	struct cell cells[MAX_COLUMNS];

	if (!table)
		return;

	struct table_row *row = xcalloc(1, sizeof(*row));

	life_command((struct command_text){ &head, &tail }, life,
		     &tables->sheet->job->analysis.settings);
	*row = (struct table_row){ .id = id,
				   .touched = *touched,
				   .command_head = buf_string(&head),
				   .command_tail = buf_string(&tail) };
	life_cells(life, NULL, cells);
	for (size_t i = 0; i < table->width; i++) {
		row->cells[i] = cells[table->places[i]];
		if (table->columns[i].type == CELL_TIME)
			row->cells[i].number = job_time(life->object.trace, row->cells[i].number);
	}
	table->lives++;
	*vector_push(&table->rows) = row;
	if (table->rows.count >= 4 * MAX_TABLE_ROWS)
		thin_out(table);
}

static void write_cell(struct json *json, struct sheet *sheet, enum cell_type type,
		       const struct cell *cell)
{
	if (!cell->known)
		json_null(json, NULL);
	else if (type == CELL_TEXT)
		sheet_name(json, sheet, cell->text);
	else if (type == CELL_TIME)
		sheet_time(json, NULL, sheet, cell->number);
	else if (type == CELL_DURATION)
		json_microseconds(json, NULL, cell->number);
	else
		json_uint(json, NULL, cell->number);
}

static void write_row(struct json *json, struct sheet *sheet, const struct page_table *table,
		      const struct table_row *row)
{
	json_array(json, NULL);
	json_uint(json, NULL, row->id);
	json_array(json, NULL);
	for (size_t i = 0; i < row->touched.count; i++)
		json_uint(json, NULL, row->touched.findings[i]);
	json_array_end(json);
	sheet_name(json, sheet, row->command_head);
	json_string(json, NULL, row->command_tail);
	for (size_t i = 0; i < table->width; i++)
		write_cell(json, sheet, table->columns[i].type, &row->cells[i]);
	json_array_end(json);
}

static void write_table(struct json *json, struct sheet *sheet, struct page_table *table)
{
	static const char *const types[] = {
		[CELL_TEXT] = "text", [CELL_NUMBER] = "number",	    [CELL_HEX] = "hex",
		[CELL_TIME] = "time", [CELL_DURATION] = "duration", [CELL_BOOL] = "number"
	};

	thin_out(table);
	json_object(json, NULL);
	json_string(json, "name", table->kind->plural);
	json_string(json, "title", table->kind->table_title);
	json_uint(json, "count", table->lives);
	json_array(json, "columns");
	for (size_t i = 0; i < table->width; i++) {
		json_object(json, NULL);
		json_string(json, "name", table->columns[i].name);
		json_string(json, "title", table->kind->table[i].title);
		json_string(json, "type", types[table->columns[i].type]);
		json_bool(json, "isCost", table->kind->table[i].is_cost);
		json_object_end(json);
	}
	json_array_end(json);
	json_array(json, "rows");
	for (size_t i = 0; i < table->rows.count; i++)
		write_row(json, sheet, table, table->rows.items[i]);
	json_array_end(json);
	json_object_end(json);
}

void page_tables_json(struct json *json, struct page_tables *tables)
{
	json_array(json, "tables");
	for_each_model(id)
		if (tables->by_model[id])
			write_table(json, tables->sheet, tables->by_model[id]);
	json_array_end(json);
}

void page_tables_free(struct page_tables *tables)
{
	for_each_model(id) {
		struct page_table *table = tables->by_model[id];

		for (size_t i = 0; table && i < table->rows.count; i++)
			table_row_free(table->rows.items[i]);
		if (table)
			free(table->rows.items);
		free(table);
	}
}
