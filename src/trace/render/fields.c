/* Fields by their types alone: as JSON, and as text where the print format is of no use. */
#include "trace/render/program.h"
#include "trace/render/render.h"

void add_field_value(struct buf *out, const struct field *field, const struct event *event)
{
	if (field->kind == FIELD_STRING) {
		struct span text = field_string(field, event);

		buf_add(out, text.text, text.length);
	} else if (!field_is_scalar(field)) {
		add_array(out, field_bytes(field, event), field_item_size(field),
			  event->type->trace->swapped);
	} else if (field->kind == FIELD_POINTER) {
		add_0x(out, field_number(field, event));
	} else {
		char *to = buf_reserve(out, DIGITS_ROOM);

		to = (field->is_signed ? put_signed : put_decimal)(to, field_number(field, event));
		out->length = (size_t)(to - out->data);
	}
}

static void add_json_number(struct json *json, const char *key, const struct field *field,
			    bool as_hex, uint64_t value)
{
	if (as_hex)
		json_hex(json, key, value);
	else if (field->is_signed)
		json_int(json, key, (int64_t)value);
	else
		json_uint(json, key, value);
}

static void add_json_array(struct json *json, const struct field *field, bool as_hex,
			   const struct event *event)
{
	struct span bytes = field_bytes(field, event);
	size_t size = field_item_size(field);

	json_array(json, field->name);
	for (size_t at = 0; at + size <= bytes.length; at += size) {
		uint64_t item = load_number(bytes.text + at, size, event->type->trace->swapped);

		add_json_number(json, NULL, field, as_hex,
				field->is_signed ? sign_extend(item, size) : item);
	}
	json_array_end(json);
}

void render_fields_json(struct json *json, const struct event *event)
{
	if (event->type->is_text)
		return;

	const struct print_program *program = program_of(event->type);

	for (size_t i = 0; i < event->type->fields.count; i++) {
		const struct field *field = &event->type->fields.items[i];
		bool is_scalar = field_is_scalar(field);
		size_t size = is_scalar ? field->size : field_item_size(field);
		/* Most JSON readers hold numbers in 53 bits. */
		bool as_hex = field->kind == FIELD_POINTER || strchr(field->c_type, '*') ||
			      (size == 8 && !field->is_signed && program->uses[i] & USE_HEX);

		if (field->is_common)
			continue;
		if (field->kind == FIELD_STRING)
			json_span(json, field->name, field_string(field, event));
		else if (is_scalar)
			add_json_number(json, field->name, field, as_hex,
					field_number(field, event));
		else
			add_json_array(json, field, as_hex, event);
	}
}
