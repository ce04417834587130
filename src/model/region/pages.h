/* Regions that a driver traces page by page, as it fills a table of segments. */
#pragma once

#include "model/region/region.h"

struct page_fact {
	const struct event *event;
	const char *family;
	const char *device;
	enum region_type type;
	uint32_t segment;
	uint32_t page_in_segment;
	uint64_t page_size;
	uint64_t address;
	bool address_is_real;

	/* For a fast registration these are of the use before, and `length` is a running total. */
	bool has_region;
	uint32_t key;
	uint64_t iova;
	uint64_t user_base;
	uint64_t length;
	uint32_t offset;
};

/* The end of a fast registration's pages, from the same task. */
struct mapping_fact {
	const struct event *event;
	const char *device;
	uint64_t core_iova;
	uint64_t iova;
	uint64_t user_base;
	uint64_t length;
};

/* A local buffer passed the driver's check of its key. */
struct access_fact {
	const struct event *event;
	const char *device;
	uint32_t key;
	uint64_t address;
	uint64_t length;
};

void pages_entered(struct origin *origin, const struct page_fact *fact);
void pages_mapped(struct origin *origin, const struct mapping_fact *fact);
void pages_accessed(struct origin *origin, const struct access_fact *fact);
