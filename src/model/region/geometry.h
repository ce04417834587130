/* How a driver laid a region out in pages, and which page an address reaches. */
#pragma once

#include "model/core/evidence.h"
#include "model/core/page_size.h"
#include "model/region/page_table.h"

/* Each number is 0 if the events do not give it. */
struct geometry {
	uint64_t page_size;
	uint64_t largest_page_size; /* where several fit the events, page_size is the least */
	uint64_t pages;
	uint64_t pages_per_segment;
	struct page_table table;
	bool has_addresses; /* the table's are real, and not hashed */

	bool has_hops;
	uint32_t hops; /* levels of the NIC's own page table */
	bool has_request;
	uint32_t asked_hops;
	uint64_t asked_size;
	uint64_t asked_page_size;

	/* Where another family's events tell the region's life: those that told this. */
	struct evidence evidence;
};

/* Where a byte of a region lies. */
struct place {
	uint64_t page; /* its index in the region */
	uint64_t segment;
	uint64_t page_in_segment;
	uint64_t offset; /* in the page */
	bool has_address;
	uint64_t page_address;
};

/* For the byte `distance` from a region's start at `iova`. False if the page size is unknown. */
bool geometry_place(const struct geometry *geometry, uint64_t iova, uint64_t distance,
		    struct place *place);

void geometry_free(struct geometry *geometry);
