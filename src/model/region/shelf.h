/*
 * Packs the older records of a model that has very many, evidence and all, to a fraction of their
 * size. Nothing is lost: a record is unpacked when the model looks for it, at another address.
 */
#pragma once

#include "base/hash_index.h"
#include "base/list.h"
#include "model/core/life.h"

enum { SHELF_MAX_NAMES = 3, SHELF_PATTERNS = 64 };

/* A record's place in a list of the model's, which it keeps while it is packed. */
struct shelf_place {
	struct link link;
	struct pattern *pattern; /* NULL unless it is packed */
};

/* Inside each record. */
struct shelf_item {
	struct shelf_place place;
	struct link in_loose;
};

/* A record comes from malloc(), and begins with its struct life. */
struct shelf_kind {
	size_t size, item_offset;
	/* Each hash under which the model would shelf_fetch() it. Gives their number. */
	size_t (*name)(const void *record, uint32_t names[SHELF_MAX_NAMES]);
	/* Ends all that points at it, but for its item. False if that cannot be undone exactly. */
	bool (*withdraw)(void *model, void *record);
	void (*restore)(void *model, void *record);
};

struct shelf {
	const struct shelf_kind *kind;
	void *model;
	struct link loose; /* the records that are not packed, the oldest first */
	size_t loose_count, packed_count;
	struct hash_index by_name;
	struct pattern *patterns[SHELF_PATTERNS]; /* the latest, by their size */
	struct buf image, delta;		  /* of the record in hand */
};

void shelf_init(struct shelf *shelf, const struct shelf_kind *kind, void *model);
/* No record may be packed. */
void shelf_free(struct shelf *shelf);

/* This alone packs, so no pointer to another record may be held across it. */
void shelf_add(struct shelf *shelf, struct shelf_item *item);
/* Does nothing the second time. */
void shelf_remove(struct shelf *shelf, struct shelf_item *item);

static inline bool shelf_holds(const struct shelf_item *item)
{
	return !list_empty(&item->in_loose);
}

static inline size_t shelf_count(const struct shelf *shelf)
{
	return shelf->loose_count + shelf->packed_count;
}

/* Saves time before every record is taken. None may be added or fetched until then. */
void shelf_forget_names(struct shelf *shelf);

void shelf_unpack_named(struct shelf *shelf, uint32_t name);

/* Call it before a key is looked up or given out. It may unpack others too. */
static inline void shelf_fetch(struct shelf *shelf, unsigned kind, uint64_t a, uint64_t b)
{
	if (unlikely(shelf->packed_count))
		shelf_unpack_named(shelf, hash_index_hash(kind, a, b));
}

static inline bool shelf_is_packed(const struct link *link)
{
	return container_of(link, const struct shelf_place, link)->pattern;
}

/* The record at a link of the model's list. If it was packed, its own link replaces that one. */
void *shelf_take(struct shelf *shelf, struct link *link);

/* The same, only to be read. A packed one is as it was withdrawn, and good until the next call. */
const void *shelf_peek(struct shelf *shelf, const struct link *link);
