/* The layout of binary records: tracefs `format` files, and reading fields by them. */
#pragma once

#include "base/error.h"
#include "trace/event.h"

/* Finds the ID of a format without parsing the rest. */
bool format_peek_id(struct span text, uint32_t *id);

/* NULL if the text is no event format. */
struct event_type *format_parse(struct trace *trace, struct span system, struct span text,
				struct error *error);

/* Parses one "field:...; offset:...; size:...;" line. The caller frees it with field_release(). */
bool field_parse(struct span line, unsigned long_size, struct field *field);
void field_release(struct field *field);

void event_type_free(struct event_type *type);
const struct field *event_type_field(const struct event_type *type, const char *name);

/* An unsigned number of 1, 2, 4 or 8 bytes, at any alignment. Any other size gives 0. */
static inline uint64_t load_number(const void *data, size_t size, bool swapped)
{
	uint16_t half;
	uint32_t word;
	uint64_t wide;

	switch (size) {
	case 1:
		return *(const uint8_t *)data;
	case 2:
		memcpy(&half, data, 2);
		return swapped ? __builtin_bswap16(half) : half;
	case 4:
		memcpy(&word, data, 4);
		return swapped ? __builtin_bswap32(word) : word;
	case 8:
		memcpy(&wide, data, 8);
		return swapped ? __builtin_bswap64(wide) : wide;
	default:
		return 0;
	}
}

static inline uint64_t sign_extend(uint64_t value, size_t size)
{
	if (!size || size >= 8)
		return value;

	uint64_t sign = UINT64_C(1) << (size * 8 - 1);

	return ((value & (sign * 2 - 1)) ^ sign) - sign;
}

/* Sign-extended if the field is signed; 0 if the record is too short to hold it. */
static inline uint64_t field_number(const struct field *field, const struct event *event)
{
	if (unlikely((uint64_t)field->offset + field->size > event->size))
		return 0;

	uint64_t value =
		load_number(event->data + field->offset, field->size, event->type->trace->swapped);

	return field->is_signed ? sign_extend(value, field->size) : value;
}

/* Whether it is a number that a little-endian load of the eight bytes up to its end has on top. */
static inline bool field_ends_a_word(const struct field *field)
{
	return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && field->size && field->size <= 8 &&
	       !(field->size & (field->size - 1)) && field->offset + field->size >= 8;
}

/* The bytes of an array or string, cut to what the record holds. */
struct span field_bytes(const struct field *field, const struct event *event);

/* The same, up to the first NUL. */
struct span field_string(const struct field *field, const struct event *event);
