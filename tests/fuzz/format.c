/* An event's format, then a NUL and a record: the format parser and the print-format compiler. */
#include <stdlib.h>

#include "fuzz.h"
#include "trace/format.h"
#include "trace/render/render.h"

static void render(struct event_type *type, const uint8_t *record, size_t size)
{
	struct event event = { .type = type, .data = record, .size = (uint32_t)size };
	struct buf out = { 0 };
	struct json json = { .out = &out };

	render_line(&out, &event);
	if (memchr(out.data, '\033', out.length) || memchr(out.data, '\r', out.length))
		abort();
	render_fields_json(&json, &event);
	buf_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct trace trace = { .name = "fuzz", .long_size = size & 1 ? 4 : 8, .swapped = size & 2 };
	struct span text = { (const char *)data, strnlen((const char *)data, size) };
	struct error error;
	struct event_type *type =
		format_parse(&trace, span_of(size & 4 ? "ftrace" : "fuzz"), text, &error);

	if (type) {
		/* The readers give no record of less than four bytes. */
		if (size - text.length > 4)
			render(type, data + text.length + 1, size - text.length - 1);
		event_type_free(type);
	}
	trace_release(&trace);
	return 0;
}
