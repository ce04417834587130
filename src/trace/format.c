#include "trace/format.h"

static bool is_space(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static struct span after(struct span text, size_t count)
{
	return (struct span){ text.text + count, text.length - count };
}

static struct span trimmed(struct span text)
{
	while (text.length && is_space(text.text[0]))
		text = after(text, 1);
	while (text.length && is_space(text.text[text.length - 1]))
		text.length--;
	return text;
}

/* If `text` starts with `prefix`, moves past that and the spaces after it. */
static bool take_prefix(struct span *text, const char *prefix)
{
	size_t length = strlen(prefix);

	if (text->length < length || memcmp(text->text, prefix, length))
		return false;
	*text = trimmed(after(*text, length));
	return true;
}

/* What comes before the next `separator`, or all of it. `text` moves past the separator. */
static struct span take_until(struct span *text, char separator)
{
	const char *found = memchr(text->text, separator, text->length);
	struct span part = { text->text, found ? (size_t)(found - text->text) : text->length };

	*text = after(*text, part.length + (found != NULL));
	return trimmed(part);
}

static bool parse_decimal(struct span text, uint32_t *number)
{
	uint64_t value = 0;

	for (size_t i = 0; i < text.length; i++) {
		if (!is_digit(text.text[i]))
			return false;
		value = value * 10 + (uint64_t)(text.text[i] - '0');
		if (value > UINT32_MAX)
			return false;
	}
	*number = (uint32_t)value;
	return text.length > 0;
}

/* 0 for a type that we do not know. */
static uint32_t size_of_type(struct span type, unsigned long_size)
{
	static const struct {
		const char *name;
		uint32_t size;
	} sizes[] = {
		{ "char", 1 },	   { "bool", 1 },	{ "u8", 1 },	    { "s8", 1 },
		{ "int8_t", 1 },   { "uint8_t", 1 },	{ "short", 2 },	    { "u16", 2 },
		{ "s16", 2 },	   { "be16", 2 },	{ "le16", 2 },	    { "int16_t", 2 },
		{ "uint16_t", 2 }, { "int", 4 },	{ "unsigned", 4 },  { "pid_t", 4 },
		{ "u32", 4 },	   { "s32", 4 },	{ "be32", 4 },	    { "le32", 4 },
		{ "int32_t", 4 },  { "uint32_t", 4 },	{ "long long", 8 }, { "u64", 8 },
		{ "s64", 8 },	   { "be64", 8 },	{ "le64", 8 },	    { "int64_t", 8 },
		{ "uint64_t", 8 }, { "dma_addr_t", 8 },
	};

	take_prefix(&type, "const ");
	take_prefix(&type, "unsigned ");
	take_prefix(&type, "signed ");
	take_prefix(&type, "__");
	if (memchr(type.text, '*', type.length) || span_is(type, "long") ||
	    span_is(type, "size_t") || span_is(type, "cpumask_t"))
		return long_size;
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		if (span_is(type, sizes[i].name))
			return sizes[i].size;
	return 0;
}

/* "char comm[16]" is type "char", name "comm" and bound "16". */
struct declaration {
	struct span type;
	struct span name;
	struct span bound;
	bool has_brackets;
};

static bool split_declaration(struct span text, struct declaration *parts)
{
	*parts = (struct declaration){ .bound = span_of("") };
	if (text.length && text.text[text.length - 1] == ']') {
		parts->has_brackets = true;
		parts->bound = (struct span){ text.text, text.length - 1 };
		text = take_until(&parts->bound, '[');
	}

	size_t name_at = text.length;

	while (name_at && is_word(text.text[name_at - 1]))
		name_at--;
	parts->name = after(text, name_at);
	parts->type = trimmed((struct span){ text.text, name_at });
	return parts->name.length && parts->type.length;
}

static uint32_t element_size(const struct field *field, struct span element, struct span bound,
			     unsigned long_size)
{
	uint32_t count, size = size_of_type(element, long_size);

	if (field->place == FIELD_INLINE && parse_decimal(bound, &count) && count &&
	    field->size >= count && field->size % count == 0)
		size = field->size / count;
	return size == 2 || size == 4 || size == 8 ? size : 1;
}

static void classify(struct field *field, const struct declaration *parts, unsigned long_size)
{
	struct span type = parts->type;

	if (take_prefix(&type, "__data_loc"))
		field->place = FIELD_DATA_LOC;
	else if (take_prefix(&type, "__rel_loc"))
		field->place = FIELD_REL_LOC;

	struct span element = take_until(&type, '[');
	bool fits_number =
		field->size == 1 || field->size == 2 || field->size == 4 || field->size == 8;

	if (field->place == FIELD_INLINE && !parts->has_brackets && fits_number) {
		field->kind =
			memchr(element.text, '*', element.length) ? FIELD_POINTER : FIELD_NUMBER;
		return;
	}
	take_prefix(&element, "const ");
	field->kind = span_is(element, "char") ? FIELD_STRING : FIELD_ARRAY;
	field->element_size = element_size(field, element, parts->bound, long_size);
}

bool field_parse(struct span line, unsigned long_size, struct field *field)
{
	struct declaration parts;
	bool has_offset = false, has_size = false;

	*field = (struct field){ 0 };
	line = trimmed(line);
	if (!take_prefix(&line, "field:") && !take_prefix(&line, "field special:"))
		return false;
	if (!split_declaration(take_until(&line, ';'), &parts))
		return false;
	while (line.length) {
		struct span item = take_until(&line, ';');

		if (take_prefix(&item, "offset:"))
			has_offset = parse_decimal(item, &field->offset);
		else if (take_prefix(&item, "size:"))
			has_size = parse_decimal(item, &field->size);
		else if (take_prefix(&item, "signed:"))
			field->is_signed = span_is(item, "1");
	}
	if (!has_offset || !has_size)
		return false;
	classify(field, &parts, long_size);
	field->name = xstrndup(parts.name.text, parts.name.length);
	field->c_type = xstrndup(parts.type.text, parts.type.length);
	field->is_common = take_prefix(&parts.name, "common_");
	return true;
}

void field_release(struct field *field)
{
	free(field->name);
	free(field->c_type);
}

bool format_peek_id(struct span text, uint32_t *id)
{
	take_until(&text, '\n');

	struct span line = take_until(&text, '\n');

	return take_prefix(&line, "ID:") && parse_decimal(line, id);
}

/* Returns the number of the first bad line, or 0. */
static unsigned parse_body(struct event_type *type, struct span text)
{
	for (unsigned number = 2; text.length; number++) {
		struct field field;

		/* A print format may hold raw newlines, so it runs to the end. */
		if (take_prefix(&text, "print fmt:")) {
			type->print_format = xstrndup(text.text, text.length);
			return 0;
		}

		struct span line = take_until(&text, '\n');

		if (field_parse(line, type->trace->long_size, &field))
			*vector_push(&type->fields) = field;
		else if (number > 2 && line.length && !span_is(line, "format:"))
			return number;
	}
	type->print_format = xstrdup("");
	return 0;
}

struct event_type *format_parse(struct trace *trace, struct span system, struct span text,
				struct error *error)
{
	struct span body = text;
	struct span name = take_until(&body, '\n');
	uint32_t id;

	if (!take_prefix(&name, "name:") || !name.length || !format_peek_id(text, &id)) {
		error_set(error, "an event format does not start with its name and ID");
		return NULL;
	}

	struct event_type *type = xcalloc(1, sizeof(*type));

	type->trace = trace;
	type->system = xstrndup(system.text, system.length);
	type->name = xstrndup(name.text, name.length);
	type->id = id;

	unsigned bad_line = parse_body(type, body);

	if (bad_line) {
		error_set(error, "line %u of the format of event %u is not a field", bad_line, id);
		event_type_free(type);
		return NULL;
	}
	return type;
}

void event_type_free(struct event_type *type)
{
	if (!type)
		return;
	for (size_t i = 0; i < type->fields.count; i++)
		field_release(&type->fields.items[i]);
	free(type->fields.items);
	if (type->program)
		type->free_program(type->program);
	free(type->print_format);
	free(type->system);
	free(type->name);
	free(type);
}

const struct field *event_type_field(const struct event_type *type, const char *name)
{
	for (size_t i = 0; i < type->fields.count; i++)
		if (!strcmp(type->fields.items[i].name, name))
			return &type->fields.items[i];
	return NULL;
}

struct span field_bytes(const struct field *field, const struct event *event)
{
	uint64_t start = field->offset;
	uint64_t length = field->size ? field->size : event->size;

	if (field->place != FIELD_INLINE) {
		uint64_t location = field_number(field, event);

		start = location & 0xffff;
		if (field->place == FIELD_REL_LOC)
			start += (uint64_t)field->offset + field->size;
		/* The oldest kernels store only the offset, in two bytes. */
		length = field->size == 2 ? event->size : location >> 16 & 0xffff;
	}
	start = min_u64(start, event->size);
	length = min_u64(length, event->size - start);
	return (struct span){ (const char *)event->data + start, (size_t)length };
}

struct span field_string(const struct field *field, const struct event *event)
{
	struct span text = field_bytes(field, event);

	text.length = strnlen(text.text, text.length);
	return text;
}
