/* The event types of a binary recording by id, each parsed when its first record appears. */
#pragma once

#include "trace/source.h"

enum type_state {
	TYPE_UNKNOWN, /* no format, or one that cannot be parsed */
	TYPE_UNPARSED,
	TYPE_SKIPPED,
	TYPE_SELECTED,
};

struct type_slot {
	enum type_state state;
	uint32_t text_at; /* in `texts`: the system, then the format */
	uint32_t system_length;
	uint32_t format_length;
	struct event_type *type;
	uint32_t pid_at; /* UINT32_MAX if it has no 32-bit pid */
};

/* Ids have 16 bits. A page of slots is made when it gets a format. */
enum { TYPE_PAGE_SIZE = 256 };

struct type_table {
	struct trace *trace;
	struct trace *tally; /* takes the damage; see source.h */
	struct selector selector;
	struct type_slot **pages;
	VECTOR(uint16_t) ids; /* those with a format */
	struct buf texts;
	VECTOR(struct event_type *) resting;
};

void types_init(struct type_table *table, struct trace *trace, struct selector selector);
/* Frees all but the types that were selected. None can be found after this. */
void types_rest(struct type_table *table);
void types_free(struct type_table *table);

/* Copies a format. False if it has no id, or there is no room. The first of an id stands. */
bool types_add(struct type_table *table, struct span system, struct span format);

void types_parse(struct type_table *table, struct type_slot *slot);

static inline struct type_slot *types_slot(const struct type_table *table, uint16_t id)
{
	return &table->pages[id / TYPE_PAGE_SIZE][id % TYPE_PAGE_SIZE];
}

/* Never TYPE_UNPARSED. */
static inline const struct type_slot *types_find(struct type_table *table, uint16_t id)
{
	struct type_slot *slot = types_slot(table, id);

	if (unlikely(slot->state == TYPE_UNPARSED))
		types_parse(table, slot);
	return slot;
}
