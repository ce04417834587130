/*
 * Reads the fields of an event, binary or text, by its printed layouts (see layout.h).
 * The layouts name the fields; those that all of them have are required.
 */
#pragma once

#include "base/json.h"
#include "trace/event.h"
#include "trace/layout.h"

/* A number is read with no branch, as the top of the eight bytes that end with it. */
struct number_place {
	uint32_t word_at;
	uint32_t shift;
	uint64_t mask; /* takes the sign's extension off an unsigned one */
};

/* A field costs nothing until it is asked for, unless its event had to be unpacked. */
struct record {
	const struct event *event;
	const struct decoder *decoder;
	const struct number_place *places; /* by the position of each name in the decoder's list */
	const uint8_t *words;		   /* the event's bytes, or its cells */
	uint32_t present;		   /* a bit for each field */
};

static inline bool record_has(const struct record *record, int field)
{
	return record->present >> field & 1;
}

/* 0 if the event lacks the field. Cast a signed one to its width: text may not extend the sign. */
static ALWAYS_INLINE uint64_t record_number(const struct record *record, int field)
{
	const struct number_place *place = &record->places[field];
	int64_t word;

	if (!record_has(record, field))
		return 0;
	memcpy(&word, record->words + place->word_at, sizeof(word));
	return (uint64_t)(word >> place->shift) & place->mask;
}

static ALWAYS_INLINE uint32_t record_u32(const struct record *record, int field)
{
	return (uint32_t)record_number(record, field);
}

static inline int32_t record_int(const struct record *record, int field)
{
	return (int32_t)record_u32(record, field);
}

struct span record_find_text(const struct record *record, int field);

static inline struct span record_text(const struct record *record, int field)
{
	return record_has(record, field) ? record_find_text(record, field) : span_of("");
}

/* The fields of an event that cannot be read where they lie, as those of text cannot. */
struct unpacked {
	uint32_t present;
	bool fits; /* a layout */
	uint64_t cells[LAYOUT_MAX_FIELDS];
};

/*
 * Resolves every name, once. The lists end with NULL, and the first layout that fits is used.
 * With no `names`, the fields are numbered as the first layout has them.
 *
 * `details` may be NULL. They are layouts of parts that may stand anywhere in a log's line, or
 * nowhere. The first to give a field counts, and their text fields are single words.
 */
struct decoder *decoder_new(const struct event_type *type, const char *const *names,
			    const char *const *layouts, const char *const *details);
void decoder_free(struct decoder *decoder);

/* False if the event fits no layout. The record may point into `room`. */
bool decoder_read(const struct decoder *decoder, const struct event *event, struct unpacked *room,
		  struct record *record);

/*
 * The same for a text event in two steps, of which any thread may take the first. The line must
 * have LAYOUT_PADDING. Only the size that this gives is written, and later read, of `unpacked`.
 */
size_t decoder_unpack(const struct decoder *decoder, const struct event *event,
		      struct unpacked *unpacked);
bool decoder_read_unpacked(const struct decoder *decoder, const struct event *event,
			   const struct unpacked *unpacked, struct record *record);

/* Adds the fields of a text event to the open object. With no decoder, those given as name=value.
 */
void decode_text_json(struct json *json, const struct decoder *decoder, const struct event *event);
