#include "view/html/lexicon.h"

struct lexicon_entry {
	size_t number;
	char *text;
};

size_t lexicon_number(struct lexicon *lexicon, const char *text)
{
	struct lexicon_entry *entry = map_get(&lexicon->by_hash, hash_text(text), strlen(text));

	if (!entry) {
		entry = xcalloc(1, sizeof(*entry));
		*entry = (struct lexicon_entry){ lexicon->list.count, xstrdup(text) };
		*vector_push(&lexicon->list) = entry;
		map_put(&lexicon->by_hash, hash_text(text), strlen(text), entry);
	}
	return entry->number;
}

bool lexicon_has(const struct lexicon *lexicon, const char *text)
{
	return map_get(&lexicon->by_hash, hash_text(text), strlen(text));
}

void lexicon_json(struct json *json, const char *key, const struct lexicon *lexicon)
{
	json_array(json, key);
	for (size_t i = 0; i < lexicon->list.count; i++)
		json_string(json, NULL, lexicon->list.items[i]->text);
	json_array_end(json);
}

void lexicon_free(struct lexicon *lexicon)
{
	for (size_t i = 0; i < lexicon->list.count; i++)
		free(lexicon->list.items[i]->text);
	free(lexicon->list.items);
	map_free(&lexicon->by_hash, free);
}
