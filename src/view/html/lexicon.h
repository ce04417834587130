/* Texts that the page's data would repeat, each kept once and given a number. Zeroed is none. */
#pragma once

#include "base/alloc.h"
#include "base/json.h"
#include "base/map.h"

struct lexicon {
	struct map by_hash;
	VECTOR(struct lexicon_entry *) list;
};

/* Adds it if it is new. */
size_t lexicon_number(struct lexicon *lexicon, const char *text);
bool lexicon_has(const struct lexicon *lexicon, const char *text);
void lexicon_json(struct json *json, const char *key, const struct lexicon *lexicon);
void lexicon_free(struct lexicon *lexicon);
