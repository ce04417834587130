/* Texts that the page's data would repeat, each kept once and given a number. Zeroed is none. */
#pragma once

#include "base/alloc.h"
#include "base/json.h"
#include "base/map.h"

struct phrasebook {
	struct map by_hash;
	VECTOR(struct phrase *) list;
};

/* Adds it if it is new. */
size_t phrasebook_number(struct phrasebook *phrasebook, const char *text);
bool phrasebook_has(const struct phrasebook *phrasebook, const char *text);
void phrasebook_json(struct json *json, const char *key, const struct phrasebook *phrasebook);
void phrasebook_free(struct phrasebook *phrasebook);
