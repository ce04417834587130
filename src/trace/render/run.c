/* Runs a compiled format on one event. */
#include "trace/render/program.h"

static void convert(struct buf *out, const struct step *step, const struct event *event)
{
	struct conversion conversion = step->conversion;
	size_t start = out->length;

	if (step->width)
		conversion_set_width(&conversion, expr_number(step->width, event));
	if (step->precision)
		conversion_set_precision(&conversion, expr_number(step->precision, event));
	if (conversion.letter == 's') {
		expr_text(out, step->value, event);
		convert_tail(out, start, &conversion);
	} else if (step->value->is_data) {
		convert_memory(out, event->type->trace, &conversion,
			       expr_bytes(step->value, event));
	} else {
		convert_number(out, event->type->trace, &conversion,
			       expr_number(step->value, event));
	}
}

static inline uint64_t step_number(const struct step *step, const struct event *event,
				   bool is_signed)
{
	uint64_t word;

	if (!step->direct_end || unlikely(step->direct_end > event->size))
		return fit_number(expr_number(step->value, event), step->conversion.size,
				  is_signed);
	memcpy(&word, event->data + step->direct_end - 8, 8);
	return is_signed ? (uint64_t)((int64_t)word >> step->direct_shift)
			 : word >> step->direct_shift;
}

static inline char *put_number(char *to, const struct step *step, const struct event *event)
{
	uint64_t value = step_number(step, event, step->action == PUT_SIGNED);

	if (step->action == PUT_HEX)
		return put_hex(to, value, step->least_digits);
	if (unlikely((int64_t)value < 0) && step->action == PUT_SIGNED) {
		*to++ = '-';
		value = -value;
	}
	return put_decimal(to, value);
}

void program_run(struct buf *out, const struct print_program *program, const struct event *event)
{
	const struct step *step = program->steps.items;
	const char *text = program->text.data;
	size_t start = out->length;

	for (size_t left = program->steps.count; left; left--, step++) {
		char *to = buf_reserve(out, step->text_length + TEXT_BLOCK + DIGITS_ROOM);

		to = put_blocks(to, text + step->text_at, step->text_length);
		if (likely(step->action <= PUT_HEX)) {
			to = put_number(to, step, event);
			out->length = (size_t)(to - out->data);
			continue;
		}
		out->length += step->text_length;
		if (step->action == PUT_STRING)
			expr_text(out, step->value, event);
		else if (step->action == PUT_CONVERSION)
			convert(out, step, event);
		else if (step->action == PUT_FIELD)
			add_field_value(out, step->field, event);
		if (unlikely(out->length - start > MAX_PAYLOAD)) {
			buf_adds(out, "...");
			break;
		}
	}
	if (unlikely(program->finish))
		program->finish(out, event);
	while (out->length > start && out->data[out->length - 1] == '\n')
		out->length--;
}
