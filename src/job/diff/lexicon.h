/* Lasting copies of what both runs mention, so that each job can be freed once it is read. */
#pragma once

#include "base/map.h"

/* Zeroed is empty. */
struct lexicon {
	struct map copies;
};

/* Equal contents have equal addresses. A NUL follows the copy. */
const void *lexicon_copy(struct lexicon *lexicon, const void *data, size_t size);

/* NULL for NULL. */
static inline const char *lexicon_text(struct lexicon *lexicon, const char *text)
{
	return text ? lexicon_copy(lexicon, text, strlen(text)) : NULL;
}

void lexicon_free(struct lexicon *lexicon);
