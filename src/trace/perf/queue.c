#include "trace/perf/queue.h"

enum { ITEM_COST = sizeof(struct perf_item) + 32 }; /* with the heap's and malloc's share */

static bool is_before(const struct perf_item *a, const struct perf_item *b)
{
	return a->time != b->time ? a->time < b->time : a->number < b->number;
}

struct perf_item *perf_queue_add(struct perf_queue *queue, enum perf_item_kind kind, uint64_t time,
				 const void *data, size_t size)
{
	struct perf_item *item = xmalloc(sizeof(*item) + size);
	size_t at = queue->heap.count;

	*item = (struct perf_item){
		.kind = kind, .time = time, .number = queue->added++, .size = (uint32_t)size
	};
	memcpy(item->data, data, size);
	queue->bytes += ITEM_COST + size;
	*vector_push(&queue->heap) = item;
	for (; at && is_before(item, queue->heap.items[(at - 1) / 2]); at = (at - 1) / 2)
		queue->heap.items[at] = queue->heap.items[(at - 1) / 2];
	queue->heap.items[at] = item;
	return item;
}

struct perf_item *perf_queue_take(struct perf_queue *queue, uint64_t until)
{
	struct perf_item **heap = queue->heap.items;

	if (!queue->heap.count || heap[0]->time > until)
		return NULL;

	size_t count = --queue->heap.count, at = 0;
	struct perf_item *first = heap[0], *last = heap[count];

	for (size_t child = 1; child < count; child = 2 * at + 1) {
		child += child + 1 < count && is_before(heap[child + 1], heap[child]);
		if (!is_before(heap[child], last))
			break;
		heap[at] = heap[child];
		at = child;
	}
	heap[at] = last;
	queue->bytes -= ITEM_COST + first->size;
	return first;
}

void perf_queue_free(struct perf_queue *queue)
{
	for (size_t i = 0; i < queue->heap.count; i++)
		free(queue->heap.items[i]);
	free(queue->heap.items);
}
