#include "trace/decode.h"

#include "trace/format.h"
#include "trace/pairs.h"

struct bound_field {
	struct field field;
	int slot;
	bool is_text;
};

/* A number in our byte order, read with no branch as the top of the eight bytes that end with it.
 */
struct direct_field {
	uint32_t word_at;
	uint8_t shift, slot;
	uint64_t mask; /* takes the sign's extension off an unsigned one */
};

struct decoder {
	const char *const *names;
	char *own_names[LAYOUT_MAX_FIELDS + 1]; /* if the caller has none */
	VECTOR(struct layout) layouts, details;
	char conversions[LAYOUT_MAX_FIELDS]; /* 0 for a field that no layout has */
	const struct layout_choice *choices[LAYOUT_MAX_FIELDS];
	uint32_t required;

	/* Of a binary type. */
	VECTOR(struct direct_field) direct;
	VECTOR(struct bound_field) bound;
	uint32_t bound_slots;
	uint64_t least_size;
};

/* Gives a bit for each field that it has. */
static uint32_t compile(struct decoder *decoder, struct layout *layout, const char *pattern,
			size_t tails)
{
	uint32_t slots = 0;

	layout_compile(layout, pattern, tails, decoder->names);
	for (size_t i = 0; i < layout->steps.count; i++) {
		const struct layout_step *step = &layout->steps.items[i];

		if (step->slot < 0)
			continue;
		slots |= UINT32_C(1) << step->slot;
		decoder->conversions[step->slot] = step->conversion;
		decoder->choices[step->slot] = step->choices;
	}
	return slots;
}

static void bind_fields(struct decoder *decoder, const struct event_type *type)
{
	for (int slot = 0; decoder->names[slot]; slot++) {
		const struct field *field = event_type_field(type, decoder->names[slot]);
		bool is_text = decoder->conversions[slot] == 's';

		if (!decoder->conversions[slot] || !field ||
		    is_text != (field->kind == FIELD_STRING || field->kind == FIELD_ARRAY))
			continue;
		if (!is_text && !type->trace->swapped && field_ends_a_word(field)) {
			uint8_t shift = (uint8_t)(64 - 8 * field->size);

			*vector_push(&decoder->direct) = (struct direct_field){
				field->offset + field->size - 8, shift, (uint8_t)slot,
				UINT64_MAX >> (field->is_signed ? 0 : shift)
			};
		} else {
			*vector_push(&decoder->bound) =
				(struct bound_field){ *field, slot, is_text };
		}
		decoder->bound_slots |= UINT32_C(1) << slot;
		decoder->least_size =
			max_u64(decoder->least_size, (uint64_t)field->offset + field->size);
	}
}

struct decoder *decoder_new(const struct event_type *type, const char *const *names,
			    const char *const *layouts)
{
	struct decoder *decoder = xcalloc(1, sizeof(*decoder));

	if (!names)
		layout_list_names(layouts[0], decoder->own_names);
	decoder->names = names ? names : (const char *const *)decoder->own_names;
	decoder->required = UINT32_MAX;
	for (; *layouts; layouts++)
		for (size_t tails = layout_count_tails(*layouts) + 1; tails--;)
			decoder->required &=
				compile(decoder, vector_push(&decoder->layouts), *layouts, tails);
	if (!type->is_text)
		bind_fields(decoder, type);
	return decoder;
}

void decoder_add_details(struct decoder *decoder, const char *const *details)
{
	for (; details && *details; details++)
		compile(decoder, vector_push(&decoder->details), *details, 0);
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
	free(decoder->direct.items);
	free(decoder->bound.items);
	free(decoder);
}

static bool read_binary(const struct decoder *decoder, const struct event *event,
			struct values *values)
{
	values->present = decoder->bound_slots;
	if (unlikely(event->size < decoder->least_size))
		return false;
	for (size_t i = 0; i < decoder->direct.count; i++) {
		const struct direct_field *direct = &decoder->direct.items[i];
		int64_t word;

		memcpy(&word, event->data + direct->word_at, sizeof(word));
		values->of[direct->slot].number = (uint64_t)(word >> direct->shift) & direct->mask;
	}
	for (size_t i = 0; i < decoder->bound.count; i++) {
		const struct bound_field *bound = &decoder->bound.items[i];

		if (bound->is_text)
			values->of[bound->slot].text = field_string(&bound->field, event);
		else
			values->of[bound->slot].number = field_number(&bound->field, event);
	}
	return !(decoder->required & ~values->present);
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
		       struct values *values)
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
		if (decoder->conversions[slot] == 's')
			values->of[slot].text = text;
		else if (!read_pair_number(decoder, slot, text, &values->of[slot].number))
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

static bool match_layouts(const struct decoder *decoder, const struct event *event,
			  struct values *values)
{
	for (size_t i = 0; i < decoder->layouts.count; i++)
		if (layout_match(&decoder->layouts.items[i], payload_of(event),
				 event->parts.unterminated, values))
			return true;
	return false;
}

static bool has_only_words(const struct layout *layout, const struct values *values)
{
	for (size_t i = 0; i < layout->steps.count; i++) {
		const struct layout_step *step = &layout->steps.items[i];

		if (step->slot >= 0 && step->conversion == 's' && !step->takes_rest &&
		    memchr(values->of[step->slot].text.text, ' ',
			   values->of[step->slot].text.length))
			return false;
	}
	return true;
}

static void read_detail(const struct layout *detail, const struct event *event,
			struct values *values)
{
	const char *end = (const char *)event->data + event->size;
	struct values found;

	for (const char *at = (const char *)event->data;
	     (at = memchr(at, *detail->steps.items->literal.text, (size_t)(end - at))); at++) {
		if (!layout_match(detail, (struct span){ at, (size_t)(end - at) },
				  event->parts.unterminated, &found) ||
		    !has_only_words(detail, &found))
			continue;
		for (int slot = 0; slot < LAYOUT_MAX_FIELDS; slot++)
			if ((found.present & ~values->present) >> slot & 1)
				values->of[slot] = found.of[slot];
		values->present |= found.present;
		return;
	}
}

bool decoder_read(const struct decoder *decoder, const struct event *event, struct record *record)
{
	record->event = event;
	if (!event->type->is_text)
		return read_binary(decoder, event, &record->values);
	if (!match_layouts(decoder, event, &record->values))
		return read_pairs(decoder, payload_of(event), event->parts.unterminated,
				  &record->values);
	for (size_t i = 0; i < decoder->details.count; i++)
		read_detail(&decoder->details.items[i], event, &record->values);
	return true;
}

static void value_json(struct json *json, const char *name, char conversion, union value value)
{
	if (conversion == 's')
		json_span(json, name, value.text);
	else if (conversion == 'p' || ((conversion | 0x20) == 'x' && value.number > UINT32_MAX))
		json_hex(json, name, value.number);
	else
		json_int(json, name, (int64_t)value.number);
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
	struct record record;

	if (!decoder || !decoder_read(decoder, event, &record) || !record.values.present) {
		pairs_json(json, payload_of(event));
		return;
	}
	for (int slot = 0; decoder->names[slot]; slot++)
		if (record_has(&record, slot))
			value_json(json, decoder->names[slot], decoder->conversions[slot],
				   record.values.of[slot]);
}
