#include "trace/merge.h"

void merge_add(struct merge *merge, struct source *source)
{
	source->trace.index = (unsigned)merge->sources.count;
	*vector_push(&merge->sources) = source;
}

static bool earlier(const struct source *a, const struct source *b)
{
	uint64_t first = a->event.time + a->trace.shift, second = b->event.time + b->trace.shift;

	return first != second ? first < second : a->trace.index < b->trace.index;
}

static void push_ready(struct merge *merge, struct source *source)
{
	size_t at = merge->ready.count;

	*vector_push(&merge->ready) = source;
	for (; at && earlier(source, merge->ready.items[(at - 1) / 2]); at = (at - 1) / 2)
		merge->ready.items[at] = merge->ready.items[(at - 1) / 2];
	merge->ready.items[at] = source;
}

static struct source *pop_ready(struct merge *merge)
{
	struct source **heap = merge->ready.items;
	size_t count = --merge->ready.count, at = 0;
	struct source *first = heap[0], *last = heap[count];

	for (size_t child; (child = at * 2 + 1) < count; at = child) {
		child += child + 1 < count && earlier(heap[child + 1], heap[child]);
		if (!earlier(heap[child], last))
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	return first;
}

enum source_status merge_next(struct merge *merge, struct error *error)
{
	while (merge->current || merge->started < merge->sources.count) {
		if (!merge->current)
			merge->current = merge->sources.items[merge->started++];

		enum source_status status = merge->current->next(merge->current, error);

		if (status == SOURCE_EVENT && merge->sources.count > 1)
			push_ready(merge, merge->current);
		else if (status != SOURCE_END)
			return status;
		merge->current = NULL;
	}
	if (!merge->ready.count)
		return SOURCE_END;
	merge->current = pop_ready(merge);
	return SOURCE_EVENT;
}

void merge_close(struct merge *merge)
{
	for (size_t i = 0; i < merge->sources.count; i++)
		merge->sources.items[i]->close(merge->sources.items[i]);
	free(merge->sources.items);
	free(merge->ready.items);
}
