/* A table for each kind of life that asks for one. Of too many rows it keeps those that stand out.
 */
#pragma once

#include "view/html/accused.h"

struct page_table;

struct page_tables {
	struct sheet *sheet;
	struct page_table *by_model[MODEL_COUNT]; /* each NULL until it has a row */
};

void page_tables_add(struct page_tables *tables, const struct life *life, uint64_t id,
		     const struct charges *touched);
void page_tables_json(struct json *json, struct page_tables *tables);
void page_tables_free(struct page_tables *tables);
