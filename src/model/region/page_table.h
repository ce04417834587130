/* The pages of a region: runs of adjacent pages, packed into a few bytes each. Zeroed is empty. */
#pragma once

#include "base/buf.h"

struct page_run {
	uint64_t index; /* of its first page in the region */
	uint64_t address;
	uint64_t count;
};

struct page_table {
	struct buf packed;
	struct page_run packed_last; /* each is stored as its distance from the one before */
	struct page_run open;
	uint64_t runs;
};

/* Indexes must rise, and may skip pages that are unknown. */
void page_table_add(struct page_table *table, uint64_t index, uint64_t address, uint64_t page_size);

bool page_table_find(const struct page_table *table, uint64_t index, uint64_t page_size,
		     uint64_t *address);

void page_table_free(struct page_table *table);
