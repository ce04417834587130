#include "job/diff/lexicon.h"

#include "base/alloc.h"

const void *lexicon_copy(struct lexicon *lexicon, const void *data, size_t size)
{
	for (uint64_t hash = hash_bytes(data, size);; hash++) {
		void *copy = map_get(&lexicon->copies, hash, size);

		if (!copy) {
			copy = memcpy(xcalloc(1, size + 1), data, size);
			map_put(&lexicon->copies, hash, size, copy);
		}
		if (!memcmp(copy, data, size))
			return copy;
	}
}

void lexicon_free(struct lexicon *lexicon)
{
	map_free(&lexicon->copies, free);
}
