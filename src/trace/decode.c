#include "trace/decode.h"

#include "trace/format.h"
#include "trace/pairs.h"

/* A payload up to this length is worth copying, to pad it. */
enum { LONGEST_PADDED = 480 };

struct decoder {
	bool reads_in_place; /* its type is binary, and each number ends a word in our byte order */
	uint32_t bound_slots; /* those that a binary type has */
	uint64_t least_size;  /* of a binary event that can be read */
	size_t unpacked_size;
	VECTOR(struct layout) layouts, details;
	struct number_place places[LAYOUT_MAX_FIELDS];

	const char *const *names;
	char *own_names[LAYOUT_MAX_FIELDS + 1]; /* if the caller has none */
	char conversions[LAYOUT_MAX_FIELDS];	/* 0 for a field that no layout has */
	uint8_t cells[LAYOUT_MAX_FIELDS];
	const struct layout_choice *choices[LAYOUT_MAX_FIELDS];
	const struct field *bound[LAYOUT_MAX_FIELDS];
	uint32_t required;
};

static void compile(struct decoder *decoder, struct layout *layout, const char *pattern,
		    size_t tails)
{
	layout_compile(layout, pattern, tails, decoder->names);
	for (size_t i = 0; i < layout->steps.count; i++) {
		struct layout_step *step = &layout->steps.items[i];

		if (step->slot < 0)
			continue;
		/* A driver has many names, and each of its events uses few. */
		if (!decoder->conversions[step->slot]) {
			size_t offset = decoder->unpacked_size - offsetof(struct unpacked, cells);

			decoder->cells[step->slot] = (uint8_t)(offset / sizeof(uint64_t));
			decoder->places[step->slot] =
				(struct number_place){ (uint32_t)offset, 0, UINT64_MAX };
			decoder->unpacked_size += sizeof(uint64_t);
		}
		step->cell = decoder->cells[step->slot];
		decoder->conversions[step->slot] = step->conversion;
		decoder->choices[step->slot] = step->choices;
	}
}

static bool is_bound_number(const struct decoder *decoder, int slot)
{
	return decoder->bound[slot] && decoder->conversions[slot] != 's';
}

static struct number_place place_in_event(const struct field *field)
{
	uint32_t shift = 64 - 8 * field->size;

	return (struct number_place){ field->offset + field->size - 8, shift,
				      UINT64_MAX >> (field->is_signed ? 0 : shift) };
}

static void bind_fields(struct decoder *decoder, const struct event_type *type)
{
	decoder->reads_in_place = !type->trace->swapped;
	for (int slot = 0; decoder->names[slot]; slot++) {
		const struct field *field = event_type_field(type, decoder->names[slot]);
		bool is_text = decoder->conversions[slot] == 's';

		if (!decoder->conversions[slot] || !field ||
		    is_text != (field->kind == FIELD_STRING || field->kind == FIELD_ARRAY))
			continue;
		decoder->reads_in_place &= is_text || field_ends_a_word(field);
		decoder->bound[slot] = field;
		decoder->bound_slots |= UINT32_C(1) << slot;
		decoder->least_size =
			max_u64(decoder->least_size, (uint64_t)field->offset + field->size);
	}
	if (decoder->required & ~decoder->bound_slots)
		decoder->least_size = UINT64_MAX;
	for (int slot = 0; decoder->reads_in_place && decoder->names[slot]; slot++)
		decoder->places[slot] = is_bound_number(decoder, slot)
						? place_in_event(decoder->bound[slot])
						: (struct number_place){ 0 };
}

struct decoder *decoder_new(const struct event_type *type, const char *const *names,
			    const char *const *layouts, const char *const *details)
{
	struct decoder *decoder = xcalloc(1, sizeof(*decoder));

	if (!names)
		layout_list_names(layouts[0], decoder->own_names);
	decoder->names = names ? names : (const char *const *)decoder->own_names;
	decoder->required = UINT32_MAX;
	decoder->unpacked_size = offsetof(struct unpacked, cells);
	for (; *layouts; layouts++) {
		for (size_t tails = layout_count_tails(*layouts) + 1; tails--;) {
			struct layout *layout = vector_push(&decoder->layouts);

			compile(decoder, layout, *layouts, tails);
			decoder->required &= layout->slots;
		}
	}
	if (!type->is_text)
		bind_fields(decoder, type);
	for (; type->is_text && details && *details; details++)
		compile(decoder, vector_push(&decoder->details), *details, 0);
	return decoder;
}

void decoder_free(struct decoder *decoder)
{
	for (size_t i = 0; i < decoder->details.count; i++)
		layout_free(&decoder->details.items[i]);
	free(decoder->details.items);
	for (size_t i = 0; i < decoder->layouts.count; i++)
		layout_free(&decoder->layouts.items[i]);
	for (char **name = decoder->own_names; *name; name++)
		free(*name);
	free(decoder->layouts.items);
	free(decoder);
}

static void unpack_binary(const struct decoder *decoder, const struct event *event,
			  struct unpacked *unpacked)
{
	unpacked->present = decoder->bound_slots;
	unpacked->fits = event->size >= decoder->least_size;
	for (int slot = 0; decoder->names[slot]; slot++)
		if (is_bound_number(decoder, slot))
			unpacked->cells[decoder->cells[slot]] =
				field_number(decoder->bound[slot], event);
}

/* trace-cmd keeps the format's radix; the kernel writes 0x1f (31), or 'A'(65) for one byte. */
static bool read_pair_number(const struct decoder *decoder, int slot, struct span text,
			     uint64_t *number)
{
	struct scan scan = scan_of(text);
	char conversion = decoder->conversions[slot];
	const char *bracket = memrchr(text.text, '(', text.length);

	if (bracket && (text.text[0] == '\'' || text.text[0] == '(') && conversion != 'p') {
		scan.at = bracket + 1;
		conversion = 'd';
	} else if (decoder->choices[slot]) {
		return layout_scan_choice(&scan, decoder->choices[slot], number) &&
		       (scan_done(&scan) || !is_word(*scan.at));
	} else if (conversion != 'p' && scan_text(&scan, "0x")) {
		conversion = 'x';
	} else if (text.length > 16 && conversion != 'p') {
		conversion = 'd'; /* too long for hex: trace-cmd did not find the format's radix */
	}
	return layout_scan_number(&scan, conversion, number) &&
	       (scan_done(&scan) || !is_word(*scan.at));
}

static bool read_pairs(const struct decoder *decoder, struct span payload, bool unterminated,
		       struct unpacked *values)
{
	struct scan scan = scan_of(payload);
	struct span name, text;

	values->present = 0;
	while (pairs_next(&scan, &name, &text) && !(unterminated && scan_done(&scan))) {
		int slot = 0;

		while (decoder->names[slot] &&
		       !(decoder->conversions[slot] && span_is(name, decoder->names[slot])))
			slot++;
		if (!decoder->names[slot])
			continue;

		uint64_t *cell = &values->cells[decoder->cells[slot]];

		if (decoder->conversions[slot] == 's')
			*cell = layout_text_cell(text, scan.end);
		else if (!read_pair_number(decoder, slot, text, cell))
			return false;
		values->present |= UINT32_C(1) << slot;
	}
	return values->present && !(decoder->required & ~values->present);
}

static struct span payload_of(const struct event *event)
{
	return (struct span){ (const char *)event->data + event->parts.payload_at,
			      event->size - event->parts.payload_at };
}

static const char *end_of(const struct event *event)
{
	return (const char *)event->data + event->size;
}

static bool has_only_words(const struct layout *layout, const uint64_t *cells, const char *end)
{
	for (size_t i = 0; i < layout->steps.count; i++) {
		const struct layout_step *step = &layout->steps.items[i];

		if (step->slot >= 0 && step->conversion == 's' && !step->takes_rest &&
		    span_has(layout_cell_text(cells[step->cell], end), " "))
			return false;
	}
	return true;
}

static void read_detail(const struct layout *detail, const struct event *event,
			struct unpacked *values)
{
	const char *end = end_of(event);
	uint64_t found[LAYOUT_MAX_FIELDS];

	for (const char *at = (const char *)event->data;
	     (at = memchr(at, *detail->steps.items->literal.text, (size_t)(end - at))); at++) {
		if (!layout_match(detail, (struct span){ at, (size_t)(end - at) },
				  event->parts.unterminated, found) ||
		    !has_only_words(detail, found, end))
			continue;
		for (const struct layout_step *step = detail->steps.items; step->conversion; step++)
			if (step->slot >= 0 && !(values->present >> step->slot & 1))
				values->cells[step->cell] = found[step->cell];
		values->present |= detail->slots;
		return;
	}
}

/* `payload` may be a copy of the event's. */
static ALWAYS_INLINE void unpack_text(const struct decoder *decoder, const struct event *event,
				      struct span payload, bool is_padded,
				      struct unpacked *unpacked)
{
	bool unterminated = event->parts.unterminated;

	for (size_t i = 0; i < decoder->layouts.count; i++) {
		const struct layout *layout = &decoder->layouts.items[i];

		if (!(is_padded ? layout_match_padded : layout_match)(layout, payload, unterminated,
								      unpacked->cells))
			continue;
		unpacked->present = layout->slots;
		unpacked->fits = true;
		for (size_t detail = 0; unlikely(detail < decoder->details.count); detail++)
			read_detail(&decoder->details.items[detail], event, unpacked);
		return;
	}
	unpacked->fits = read_pairs(decoder, payload, unterminated, unpacked);
}

size_t decoder_unpack(const struct decoder *decoder, const struct event *event,
		      struct unpacked *unpacked)
{
	unpack_text(decoder, event, payload_of(event), true, unpacked);
	return decoder->unpacked_size;
}

static OUT_OF_LINE void unpack(const struct decoder *decoder, const struct event *event,
			       struct unpacked *unpacked)
{
	if (!event->type->is_text) {
		unpack_binary(decoder, event, unpacked);
		return;
	}

	struct span payload = payload_of(event);
	char copy[LONGEST_PADDED + LAYOUT_PADDING];
	bool is_padded = payload.length <= LONGEST_PADDED;

	if (is_padded) {
		payload.text = memmove(copy, payload.text, payload.length);
		memset(copy + payload.length, 0, LAYOUT_PADDING);
	}
	unpack_text(decoder, event, payload, is_padded, unpacked);
}

bool decoder_read_unpacked(const struct decoder *decoder, const struct event *event,
			   const struct unpacked *unpacked, struct record *record)
{
	*record = (struct record){ event, decoder, decoder->places,
				   (const uint8_t *)unpacked->cells, unpacked->present };
	return unpacked->fits;
}

bool decoder_read(const struct decoder *decoder, const struct event *event, struct unpacked *room,
		  struct record *record)
{
	if (!decoder->reads_in_place) {
		unpack(decoder, event, room);
		return decoder_read_unpacked(decoder, event, room, record);
	}
	*record = (struct record){ event, decoder, decoder->places, event->data,
				   decoder->bound_slots };
	return event->size >= decoder->least_size;
}

struct span record_find_text(const struct record *record, int field)
{
	const struct field *bound = record->decoder->bound[field];

	return bound ? field_string(bound, record->event)
		     : layout_cell_text(record_number(record, field), end_of(record->event));
}

static void value_json(struct json *json, const struct record *record, int slot)
{
	const char *name = record->decoder->names[slot];
	char conversion = record->decoder->conversions[slot];
	uint64_t number = record_number(record, slot);

	if (conversion == 's')
		json_span(json, name, record_text(record, slot));
	else if (conversion == 'p' || ((conversion | 0x20) == 'x' && number > UINT32_MAX))
		json_hex(json, name, number);
	else
		json_int(json, name, (int64_t)number);
}

static void pairs_json(struct json *json, struct span payload)
{
	struct scan scan = scan_of(payload);
	struct span name, text;
	struct buf key = { 0 };

	while (pairs_next(&scan, &name, &text)) {
		struct scan digits = scan_of(text);
		uint64_t number;

		key.length = 0;
		buf_add(&key, name.text, name.length);
		/* Leading zeroes, or sixteen digits, suggest hex that happens to have no letter. */
		if (text.length < 16 && !(text.length > 3 && text.text[0] == '0') &&
		    layout_scan_number(&digits, 'd', &number) && scan_done(&digits))
			json_int(json, buf_string(&key), (int64_t)number);
		else
			json_span(json, buf_string(&key), text);
	}
	buf_free(&key);
}

void decode_text_json(struct json *json, const struct decoder *decoder, const struct event *event)
{
	struct unpacked room;
	struct record record;

	if (!decoder || !decoder_read(decoder, event, &room, &record) || !record.present) {
		pairs_json(json, payload_of(event));
		return;
	}
	for (int slot = 0; decoder->names[slot]; slot++)
		if (record_has(&record, slot))
			value_json(json, &record, slot);
}
