#include "capture/kernel/catalogue.h"

#include "trace/format.h"

enum { ID_COUNT = UINT16_MAX + 1 };

static void renumber(struct catalogue *catalogue, uint16_t kernels, uint16_t ours)
{
	if (!catalogue->ids && kernels != ours) {
		catalogue->ids = xcalloc(ID_COUNT, sizeof(*catalogue->ids));
		for (size_t id = 0; id < ID_COUNT; id++)
			catalogue->ids[id] = (uint16_t)id;
	}
	if (catalogue->ids)
		catalogue->ids[kernels] = ours;
}

static uint16_t take_id(struct catalogue *catalogue, uint16_t wanted)
{
	uint16_t id = wanted;

	/* Away from the bottom, where the kernel's next ids are. */
	for (uint16_t spare = INT16_MAX; spare && map_get(&catalogue->taken, id, 0);)
		id = spare--;
	map_put(&catalogue->taken, id, 0, catalogue);
	return id;
}

const char *catalogue_add(struct catalogue *catalogue, const char *system, const char *text)
{
	uint32_t kernels;

	if (!format_peek_id(span_of(text), &kernels) || kernels >= ID_COUNT)
		return NULL;

	const char *id_line = strchr(text, '\n') + 1, *body = strchrnul(id_line, '\n');
	size_t name_length = (size_t)(id_line - text);
	uint64_t name = hash_text(system) * 31 + hash_bytes(text, name_length);
	uint64_t content = hash_text(body);
	uintptr_t known = (uintptr_t)map_get(&catalogue->by_content, name, content);
	uint16_t id = known ? (uint16_t)(known - 1) : take_id(catalogue, (uint16_t)kernels);
	struct buf own = { 0 };

	renumber(catalogue, (uint16_t)kernels, id);
	if (known)
		return NULL;
	map_put(&catalogue->by_content, name, content, (void *)((uintptr_t)id + 1));
	buf_addf(&own, "%.*sID: %u%s", (int)name_length, text, id, body);

	struct stored_format stored = { xstrdup(system), xstrdup(buf_string(&own)) };

	buf_free(&own);
	*vector_push(&catalogue->formats) = stored;
	return stored.text;
}

void catalogue_free(struct catalogue *catalogue)
{
	for (size_t i = 0; i < catalogue->formats.count; i++) {
		free(catalogue->formats.items[i].system);
		free(catalogue->formats.items[i].text);
	}
	free(catalogue->formats.items);
	map_free(&catalogue->by_content, NULL);
	map_free(&catalogue->taken, NULL);
	free(catalogue->ids);
}
