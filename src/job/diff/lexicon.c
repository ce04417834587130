#include "job/diff/lexicon.h"

#include "base/alloc.h"
#include "base/buf.h"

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

const char *lexicon_format(struct lexicon *lexicon, const char *format, ...)
{
	struct buf text = { 0 };
	va_list args;

	va_start(args, format);
	buf_addv(&text, format, args);
	va_end(args);

	const char *copy = lexicon_text(lexicon, buf_string(&text));

	buf_free(&text);
	return copy;
}

void lexicon_free(struct lexicon *lexicon)
{
	map_free(&lexicon->copies, free);
}
