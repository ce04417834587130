#include "view/html/phrasebook.h"

struct phrase {
	size_t number;
	char *text;
};

size_t phrasebook_number(struct phrasebook *phrasebook, const char *text)
{
	struct phrase *entry = map_get(&phrasebook->by_hash, hash_text(text), strlen(text));

	if (!entry) {
		entry = xcalloc(1, sizeof(*entry));
		*entry = (struct phrase){ phrasebook->list.count, xstrdup(text) };
		*vector_push(&phrasebook->list) = entry;
		map_put(&phrasebook->by_hash, hash_text(text), strlen(text), entry);
	}
	return entry->number;
}

bool phrasebook_has(const struct phrasebook *phrasebook, const char *text)
{
	return map_get(&phrasebook->by_hash, hash_text(text), strlen(text));
}

void phrasebook_json(struct json *json, const char *key, const struct phrasebook *phrasebook)
{
	json_array(json, key);
	for (size_t i = 0; i < phrasebook->list.count; i++)
		json_string(json, NULL, phrasebook->list.items[i]->text);
	json_array_end(json);
}

void phrasebook_free(struct phrasebook *phrasebook)
{
	for (size_t i = 0; i < phrasebook->list.count; i++)
		free(phrasebook->list.items[i]->text);
	free(phrasebook->list.items);
	map_free(&phrasebook->by_hash, free);
}
