#include "trace/dat/types.h"

#include "trace/dat/limits.h"
#include "trace/dat/shared_types.h"

enum { PAGES = DAT_MAX_FORMATS / TYPE_PAGE_SIZE };

/* Never written to. */
static struct type_slot empty_page[TYPE_PAGE_SIZE];

void types_init(struct type_table *table, struct trace *trace, struct selector selector)
{
	*table = (struct type_table){
		.trace = trace,
		.tally = trace,
		.selector = selector,
		.pages = xcalloc(PAGES, sizeof(struct type_slot *)),
	};
	for (size_t i = 0; i < PAGES; i++)
		table->pages[i] = empty_page;
}

void types_rest(struct type_table *table)
{
	for (size_t i = 0; i < table->ids.count; i++) {
		const struct type_slot *slot = types_slot(table, table->ids.items[i]);

		if (slot->state == TYPE_SELECTED)
			*vector_push(&table->resting) = slot->type;
		else
			shared_type_free(slot->type);
	}
	free(table->ids.items);
	for (size_t i = 0; table->pages && i < PAGES; i++)
		if (table->pages[i] != empty_page)
			free(table->pages[i]);
	free(table->pages);
	buf_free(&table->texts);
	*table = (struct type_table){ .resting = table->resting };
}

void types_free(struct type_table *table)
{
	types_rest(table);
	for (size_t i = 0; i < table->resting.count; i++)
		shared_type_free(table->resting.items[i]);
	free(table->resting.items);
}

bool types_add(struct type_table *table, struct span system, struct span format)
{
	uint32_t id;

	if (!format_peek_id(format, &id) || id >= DAT_MAX_FORMATS ||
	    table->texts.length + system.length + format.length > DAT_MAX_SECTION_SIZE)
		return false;

	struct type_slot **page = &table->pages[id / TYPE_PAGE_SIZE];

	if (*page == empty_page)
		*page = xcalloc(TYPE_PAGE_SIZE, sizeof(**page));

	struct type_slot *slot = &(*page)[id % TYPE_PAGE_SIZE];

	if (slot->format_length)
		return true;
	*slot = (struct type_slot){
		.state = TYPE_UNPARSED,
		.text_at = (uint32_t)table->texts.length,
		.system_length = (uint32_t)system.length,
		.format_length = (uint32_t)format.length,
	};
	buf_add(&table->texts, system.text, system.length);
	buf_add(&table->texts, format.text, format.length);
	*vector_push(&table->ids) = (uint16_t)id;
	return true;
}

void types_parse(struct type_table *table, struct type_slot *slot)
{
	struct span system = { table->texts.data + slot->text_at, slot->system_length };
	struct span format = { system.text + system.length, slot->format_length };
	const struct selector *selector = &table->selector;
	struct error error;

	slot->type = shared_type_parse(table->trace, system, format, &error);
	if (!slot->type) {
		slot->state = TYPE_UNKNOWN;
		trace_damaged(table->tally, "%s", error.text);
		return;
	}

	const struct field *pid = event_type_field(slot->type, "common_pid");

	slot->pid_at = pid && pid->size == 4 ? pid->offset : UINT32_MAX;
	slot->state = !selector->select || selector->select(selector->context, slot->type)
			      ? TYPE_SELECTED
			      : TYPE_SKIPPED;
}
