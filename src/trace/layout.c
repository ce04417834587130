#include "trace/layout.h"

#include <assert.h>

static int slot_of(struct span name, const char *const *names)
{
	int slot = 0;

	while (names[slot] && !span_is(name, names[slot]))
		slot++;
	assert(names[slot] && slot < LAYOUT_MAX_FIELDS);
	return slot;
}

size_t layout_count_tails(const char *pattern)
{
	size_t count = 0;

	for (; (pattern = strstr(pattern, LAYOUT_TAIL)); pattern++)
		count++;
	return count;
}

void layout_list_names(const char *pattern, char *names[LAYOUT_MAX_FIELDS + 1])
{
	struct scan scan = scan_of(span_of(pattern));
	size_t count = 0;

	while (scan_past(&scan, "{")) {
		size_t length = strcspn(scan.at, ":}");

		if (scan.at[length] != ':')
			continue;
		assert(count < LAYOUT_MAX_FIELDS);
		names[count++] = xstrndup(scan.at, length);
	}
	names[count] = NULL;
}

static struct layout_choice *compile_choices(struct scan scan)
{
	VECTOR(struct layout_choice) choices = { 0 };
	uint64_t value;

	while (scan_char(&scan, ' ') && scan_decimal(&scan, &value) && scan_char(&scan, '='))
		*vector_push(&choices) = (struct layout_choice){ scan_word(&scan), value };
	assert(scan_done(&scan));
	*vector_push(&choices) = (struct layout_choice){ 0 };
	return choices.items;
}

/* `field` is what stands between the braces. */
static void compile_field(struct layout_step *step, struct span field, const char *const *names)
{
	const char *colon = memchr(field.text, ':', field.length);

	step->conversion = 's';
	if (!colon)
		return;
	step->takes_rest = colon[1] == 'r';
	if (!step->takes_rest)
		step->conversion = colon[1];
	if (colon[1] == 'e' || colon[1] == 'E')
		step->choices =
			compile_choices((struct scan){ colon + 2, field.text + field.length });
	if (colon > field.text)
		step->slot =
			slot_of((struct span){ field.text, (size_t)(colon - field.text) }, names);
}

static void compile_literal(struct layout_step *step, struct span literal)
{
	*step = (struct layout_step){
		.literal = literal,
		.literal_bits = (UINT32_C(1) << min_u64(literal.length, BYTES_AT_ONCE + 1)) - 1,
		.literal_ends_blank = literal.length && literal.text[literal.length - 1] == ' ',
		.slot = -1,
	};
	memcpy(step->literal_bytes, literal.text, min_u64(literal.length, BYTES_AT_ONCE));
}

void layout_compile(struct layout *layout, const char *pattern, size_t tails,
		    const char *const *names)
{
	*layout = (struct layout){ 0 };
	for (;;) {
		if (!strncmp(pattern, LAYOUT_TAIL, strlen(LAYOUT_TAIL)))
			pattern = tails-- ? pattern + strlen(LAYOUT_TAIL) : "";

		struct layout_step *step = vector_push(&layout->steps);
		const char *open = strchrnul(pattern, '{');

		compile_literal(step, (struct span){ pattern, (size_t)(open - pattern) });
		if (!*open)
			return;

		const char *close = strchrnul(open, '}');

		compile_field(step, (struct span){ open + 1, (size_t)(close - open - 1) }, names);
		if (step->slot >= 0) {
			step->cell = (uint8_t)step->slot;
			layout->slots |= UINT32_C(1) << step->slot;
		}
		pattern = close + 1;
	}
}

void layout_free(struct layout *layout)
{
	for (size_t i = 0; i < layout->steps.count; i++)
		free(layout->steps.items[i].choices);
	free(layout->steps.items);
}
