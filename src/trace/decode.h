/*
 * Reads the fields of an event, binary or text, by its printed layouts (see layout.h).
 * The layouts name the fields; those that all of them have are required.
 */
#pragma once

#include "base/json.h"
#include "trace/event.h"
#include "trace/layout.h"

struct record {
	const struct event *event;
	struct values values;
};

static inline bool record_has(const struct record *record, int field)
{
	return record->values.present >> field & 1;
}

/* 0 if the event lacks the field. Cast a signed one to its width: text may not extend the sign. */
static inline uint64_t record_number(const struct record *record, int field)
{
	return record_has(record, field) ? record->values.of[field].number : 0;
}

static inline uint32_t record_u32(const struct record *record, int field)
{
	return (uint32_t)record_number(record, field);
}

static inline int32_t record_int(const struct record *record, int field)
{
	return (int32_t)record_u32(record, field);
}

static inline struct span record_text(const struct record *record, int field)
{
	return record_has(record, field) ? record->values.of[field].text : span_of("");
}

/*
 * Resolves every name, once. Both lists end with NULL, and the first layout that fits is used.
 * With no `names`, the fields are numbered as the first layout has them.
 */
struct decoder *decoder_new(const struct event_type *type, const char *const *names,
			    const char *const *layouts);
/*
 * Layouts of parts that may stand anywhere in a log's line, or nowhere. The first to give a field
 * counts, and their text fields are single words. The list ends with NULL, or is NULL.
 */
void decoder_add_details(struct decoder *decoder, const char *const *details);
void decoder_free(struct decoder *decoder);

/* False if the event fits no layout. */
bool decoder_read(const struct decoder *decoder, const struct event *event, struct record *record);

/* Adds the fields of a text event to the open object. With no decoder, those given as name=value.
 */
void decode_text_json(struct json *json, const struct decoder *decoder, const struct event *event);
