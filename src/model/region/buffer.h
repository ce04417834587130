/*
 * Drivers that build a page table of several levels, or hops, for each buffer. They trace what was
 * asked for, and then, if the buffer is for a region, what they built.
 */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "model/core/origin.h"
#include "model/region/region.h"

enum { BUFFER_MAX_PARTS = 3 };

struct buffer_request {
	uint32_t part_count;
	struct {
		uint32_t size; /* its low 32 bits */
		uint32_t hops;
	} parts[BUFFER_MAX_PARTS];
	uint64_t page_size;
	bool table_only; /* the pages come later */
};

struct buffer {
	struct life life;
	struct buffer_request request;
	uint64_t task;
	struct link in_model;
};

static inline struct buffer_state *buffer_in(const struct origin *origin)
{
	return origin->state[MODEL_buffer];
}

static inline const struct buffer *buffer_of(const struct life *life)
{
	return container_of(life, const struct buffer, life);
}

/* The last request of each task, which a region may yet claim. */
struct buffer_state {
	struct link waiting;
	struct map by_task;
};

struct built_region_fact {
	const struct event *event;
	const char *family;
	enum region_type type;
	uint32_t key;
	uint32_t pd;
	uint64_t iova;
	uint64_t size;
	uint32_t hops;
	uint32_t pages;
};

void buffer_requested(struct origin *origin, const struct event *event, const char *family,
		      const struct buffer_request *request);
void buffer_region_built(struct origin *origin, const struct built_region_fact *fact);
