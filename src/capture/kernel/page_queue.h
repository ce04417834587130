/* Pages that wait their turn, each kept without its empty end. Zeroed is empty. */
#pragma once

#include "trace/dat/page.h"

struct queued_page {
	struct queued_page *next;
	uint64_t time; /* at which it starts */
	size_t size;
	uint8_t data[];
};

struct page_queue {
	struct queued_page *first, *last;
};

/* Gives the copy. */
const struct queued_page *page_queue_push(struct page_queue *queue,
					  const struct page_layout *layout, const uint8_t *page);

/* NULL if there is none. The caller frees it. */
struct queued_page *page_queue_pop(struct page_queue *queue);
void page_queue_free(struct page_queue *queue);
