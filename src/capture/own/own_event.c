#include "capture/own/own_event.h"

#include <rdmatrace/detail/abi.h>

#include "capture/own/user_format.h"

enum { SLOT_SIZE = 8, MAX_TEXT = 1024 };

static const struct own_field *record_fields(const struct own_event *event)
{
	return event->recorded ? event->recorded : event->printed;
}

static size_t align_to(size_t offset, size_t alignment)
{
	return (offset + alignment - 1) / alignment * alignment;
}

/* Gives the offset of the field that comes after `*end`, and moves that past it. */
static size_t place(const struct own_event *event, const struct own_field *field, size_t *end)
{
	size_t room = event->has_slots ? SLOT_SIZE : field->size, offset = align_to(*end, room);

	*end = offset + room;
	return offset;
}

static bool is_widened(const struct own_event *event, const struct own_field *field)
{
	return event->has_slots && !field->is_text;
}

static uint32_t size_of(const struct own_event *event, const struct own_field *field)
{
	return is_widened(event, field) ? SLOT_SIZE : field->size;
}

static void add_conversion(struct buf *out, const struct own_event *event,
			   const struct own_field *field)
{
	char letter = field->format[strlen(field->format) - 1];

	if (is_widened(event, field) && !field->symbols)
		buf_addf(out, "%s%%ll%c", letter == 'x' ? "0x" : "", letter);
	else
		buf_adds(out, field->format);
}

static void add_print_format(struct buf *out, const struct own_event *event)
{
	buf_adds(out, "\nprint fmt: \"");
	for (const struct own_field *field = event->printed; field->name; field++) {
		buf_addf(out, "%s%s=", field == event->printed ? "" : " ", field->name);
		add_conversion(out, event, field);
	}
	buf_addc(out, '"');
	for (const struct own_field *field = event->printed; field->name; field++) {
		if (field->symbols)
			buf_addf(out, ", __print_symbolic(REC->%s%s)", field->name, field->symbols);
		else
			buf_addf(out, field->is_text ? ", __get_str(%s)" : ", REC->%s",
				 field->name);
	}
	buf_addc(out, '\n');
}

void own_event_format(const struct own_event *event, unsigned id, struct buf *out)
{
	size_t end = sizeof(struct rdmatrace_common);

	user_format_head(event->name, id, out);
	for (const struct own_field *field = record_fields(event); field->name; field++)
		buf_addf(out, "\tfield:%s %s;\toffset:%zu;\tsize:%u;\tsigned:%d;\n",
			 is_widened(event, field) ? "long long" : field->c_type, field->name,
			 place(event, field, &end), size_of(event, field),
			 event->has_slots || field->is_signed);
	add_print_format(out, event);
}

/* Gives its length and offset, as a __data_loc word. */
static uint32_t add_text(struct buf *record, const char *text)
{
	size_t offset = record->length, length = strnlen(text, MAX_TEXT);

	buf_add(record, text, length);
	buf_addc(record, '\0');
	return (uint32_t)((length + 1) << 16 | offset);
}

static void store(char *to, uint64_t number, size_t size)
{
	if (size == sizeof(uint16_t))
		memcpy(to, &(uint16_t){ (uint16_t)number }, size);
	else if (size == sizeof(uint32_t))
		memcpy(to, &(uint32_t){ (uint32_t)number }, size);
	else
		memcpy(to, &number, sizeof(number));
}

void own_event_pack(const struct own_event *event, unsigned id, int32_t pid,
		    const union fact_value *values, struct buf *record)
{
	const struct rdmatrace_common common = { .type = (uint16_t)id, .pid = pid };
	const struct own_field *field;
	size_t end = sizeof(common);

	for (field = record_fields(event); field->name; field++)
		place(event, field, &end);
	buf_fill(record, '\0', align_to(end, SLOT_SIZE));
	memcpy(record->data, &common, sizeof(common));
	end = sizeof(common);
	for (field = record_fields(event); field->name; field++, values++) {
		uint64_t number =
			field->is_text ? add_text(record, values->text) : (uint64_t)values->number;

		store(record->data + place(event, field, &end), number, size_of(event, field));
	}
}
