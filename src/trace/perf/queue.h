/* What was read and waits for its turn: by time, then in the order of the file. */
#pragma once

#include "trace/event.h"

enum perf_item_kind { ITEM_SAMPLE, ITEM_GAP, ITEM_NAME, ITEM_FORK };

struct perf_item {
	enum perf_item_kind kind;
	uint64_t time;
	uint64_t number;
	int32_t task, cpu;
	uint32_t size;
	uint8_t data[]; /* the raw record, a struct gap, the name, or the parent's id */
};

/* Zeroed is empty. */
struct perf_queue {
	VECTOR(struct perf_item *) heap;
	uint64_t added;
	size_t bytes;
};

struct perf_item *perf_queue_add(struct perf_queue *queue, enum perf_item_kind kind, uint64_t time,
				 const void *data, size_t size);

/* The first item, for the caller to free; NULL if there is none until that time. */
struct perf_item *perf_queue_take(struct perf_queue *queue, uint64_t until);
void perf_queue_free(struct perf_queue *queue);
