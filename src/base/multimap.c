#include "base/multimap.h"

#include "base/alloc.h"

void multimap_add(struct map *map, uint64_t a, uint64_t b, struct link *link)
{
	struct link *head = map_get(map, a, b);

	if (!head) {
		head = xmalloc(sizeof(*head));
		list_init(head);
		map_put(map, a, b, head);
	}
	list_append(head, link);
}

void multimap_remove(struct map *map, uint64_t a, uint64_t b, struct link *link)
{
	/* With the head on both sides, it is the last. */
	bool last = link->next == link->previous;

	list_remove(link);
	if (last)
		free(map_remove(map, a, b));
}
