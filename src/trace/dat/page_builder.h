/* Packs records into ring-buffer pages, as the kernel would, in this machine's byte order. */
#pragma once

#include "trace/dat/page.h"

/* Takes whole pages, which are good only during the call. Receivers embed this. */
struct page_sink {
	void (*put)(struct page_sink *sink, uint32_t cpu, const uint8_t *page);
};

struct page_builder {
	struct page_layout layout;
	struct page_sink *sink;
	uint32_t cpu;
	uint8_t *page;
	size_t used; /* of its data */
	uint64_t time;
	struct page_header loss; /* that comes before this page */
};

/* The layout that a kernel of this machine gives pages of that size. */
struct page_layout page_layout_native(unsigned size);

/* The layout must have a size. */
struct page_builder page_builder_open(const struct page_layout *layout, uint32_t cpu,
				      struct page_sink *sink);

/*
 * A time that is earlier than the last one is raised to it. A record that is too large for a page
 * counts as lost.
 */
void page_builder_add(struct page_builder *builder, uint64_t time, const void *record, size_t size);

/* Events are missing before the next record. A count of 0 is unknown. */
void page_builder_lose(struct page_builder *builder, uint64_t count);

/* Adds the records of a page, and not its loss mark. */
void page_builder_copy(struct page_builder *builder, const uint8_t *page, size_t present);

/* Hands the page in hand over, if it holds a record or a loss mark. */
void page_builder_flush(struct page_builder *builder);

/* Flushes and frees. */
void page_builder_close(struct page_builder *builder);
