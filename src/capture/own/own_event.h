/* The formats and records of the schema's events, as a recorder writes them. */
#pragma once

#include "base/buf.h"
#include "schema/recording.h"

/* One for each field, in the record's order. */
union fact_value {
	const char *text;
	int64_t number;
};

/* A list of these ends with a NULL name. */
struct own_field {
	const char *name, *c_type, *format;
	const char *symbols; /* the rest of a __print_symbolic; NULL unless it is an enum */
	uint32_t size;
	bool is_text, is_signed;
};

struct own_event {
	const char *name;
	const struct own_field *printed;
	const struct own_field *recorded; /* NULL if they are in the printed order */
	bool has_slots;			  /* each of eight bytes, with a number as a long long */
};

#define OWN_EVENT(event, ...)                                                                   \
	{                                                                                       \
		.name = #event, .printed = OWN_FIELDS(FIELDS_##event(OWN_FIELD, )), __VA_ARGS__ \
	}
#define OWN_RECORD(event) OWN_FIELDS(RECORD_##event(OWN_FIELD))

#define OWN_FIELDS(...) ((const struct own_field[]){ __VA_ARGS__{ 0 } })
#define OWN_FIELD(type, name, ...) SCHEMA_FIELD(OWN_FIELD_, type, name)
#define OWN_FIELD_(field, kind, stored, conversion, layout, detail) \
	{ .name = #field, .format = (conversion), OWN_FIELD_##kind(stored, detail) },
#define OWN_FIELD_TEXT(stored, detail) .c_type = "__data_loc char[]", .size = 4, .is_text = true
#define OWN_FIELD_NUMBER(stored, detail) \
	.c_type = #stored, .size = sizeof(schema_##stored), .is_signed = (schema_##stored) - 1 < 1
#define OWN_FIELD_ENUM(stored, list) OWN_FIELD_NUMBER(stored, ), .symbols = list(OWN_SYMBOL)
#define OWN_SYMBOL(value, enumerator, name) ", { " #value ", \"" #name "\" }"

void own_event_format(const struct own_event *event, unsigned id, struct buf *out);

/* Fills an empty buffer with a record. */
void own_event_pack(const struct own_event *event, unsigned id, int32_t pid,
		    const union fact_value *values, struct buf *record);
