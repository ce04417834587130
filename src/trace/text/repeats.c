#include "trace/text/repeats.h"

#include "base/alloc.h"
#include "base/scan.h"

/* Wrapping changes the blanks. */
static uint64_t hash_without_blanks(struct span text)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < text.length; i++)
		if (!is_blank(text.text[i]))
			hash = hash * 1099511628211U + (uint8_t)text.text[i];
	return hash;
}

bool repeats_has_seen(struct repeats *repeats, uint64_t time, const void *type, struct span text,
		      bool after_break)
{
	uint64_t hash = hash_without_blanks(text) + (uintptr_t)type;
	uint64_t place = time ? time : repeats->last_hash;
	uint64_t *stretch = map_get(&repeats->seen, place, hash);

	repeats->last_hash = hash;
	repeats->stretch += after_break;
	if (stretch)
		return *stretch != repeats->stretch;
	stretch = xmalloc(sizeof(*stretch));
	*stretch = repeats->stretch;
	map_put(&repeats->seen, place, hash, stretch);
	return false;
}

void repeats_free(struct repeats *repeats)
{
	map_free(&repeats->seen, free);
}
