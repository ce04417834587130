#include "capture/kernel/page_queue.h"

const struct queued_page *page_queue_push(struct page_queue *queue,
					  const struct page_layout *layout, const uint8_t *page)
{
	struct page_header header;
	struct page_walk walk;

	page_open(layout, page, layout->size, layout->size, &walk, &header);

	/* A count of lost events may follow the data. */
	size_t size = (size_t)min_u64((size_t)(walk.end - page) + layout->long_size, layout->size);
	struct queued_page *copy = xmalloc(sizeof(*copy) + size);

	*copy = (struct queued_page){ .time = walk.time, .size = size };
	memcpy(copy->data, page, size);
	*(queue->first ? &queue->last->next : &queue->first) = copy;
	queue->last = copy;
	return copy;
}

struct queued_page *page_queue_pop(struct page_queue *queue)
{
	struct queued_page *page = queue->first;

	if (page)
		queue->first = page->next;
	return page;
}

void page_queue_free(struct page_queue *queue)
{
	while (queue->first)
		free(page_queue_pop(queue));
}
