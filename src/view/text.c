#include "view/text.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/units.h"
#include "trace/render/render.h"

enum { ROW_LABEL_WIDTH = 24, PROGRAM_FRAMES_SHOWN = 8, LIBRARY_FRAMES_SHOWN = 3 };

enum style level_style(enum level level)
{
	return level == LEVEL_ERROR	? STYLE_ERROR
	       : level == LEVEL_WARNING ? STYLE_WARNING
					: STYLE_NOTE;
}

void text_put(struct output *out, enum style style, const char *format, ...)
{
	static const char *const codes[] = {
		[STYLE_BOLD] = "1",	[STYLE_DIM] = "2",	  [STYLE_GOOD] = "1;32",
		[STYLE_ERROR] = "1;31", [STYLE_WARNING] = "1;33", [STYLE_NOTE] = "1;36"
	};
	bool styled = out->colour && style != STYLE_PLAIN;
	va_list args;

	if (styled)
		buf_addf(&out->buf, "\033[%sm", codes[style]);

	size_t start = out->buf.length;

	va_start(args, format);
	buf_addv(&out->buf, format, args);
	va_end(args);
	escape_terminal_tail(&out->buf, start);
	if (styled)
		buf_adds(&out->buf, "\033[0m");
}

void text_newline(struct output *out)
{
	buf_addc(&out->buf, '\n');
	output_trickle(out);
}

void text_heading(struct output *out, const char *title)
{
	text_newline(out);
	text_put(out, STYLE_BOLD, "%s", title);
	text_newline(out);
}

void text_wrap(struct output *out, size_t margin, struct span text)
{
	size_t column = margin;

	for (size_t at = 0, end; at < text.length; at = end + 1) {
		for (end = at; end < text.length && text.text[end] != ' ';)
			end++;
		if (column > margin && column + 1 + end - at > out->width) {
			text_newline(out);
			buf_fill(&out->buf, ' ', column = margin);
		} else if (column > margin) {
			buf_addc(&out->buf, ' ');
			column++;
		}
		escape_terminal(&out->buf, (struct span){ text.text + at, end - at });
		column += end - at;
	}
	text_newline(out);
}

void text_prose(struct output *out, unsigned indent, const char *label, const char *text)
{
	size_t margin = indent + strlen(label);
	const char *end = strchrnul(text, '\n');

	buf_fill(&out->buf, ' ', indent);
	if (*label)
		text_put(out, STYLE_BOLD, "%s", label);
	text_wrap(out, margin, (struct span){ text, (size_t)(end - text) });
	while (*end) {
		text = end + 1;
		end = strchrnul(text, '\n');
		buf_fill(&out->buf, ' ', margin + 2);
		escape_terminal(&out->buf, (struct span){ text, (size_t)(end - text) });
		text_newline(out);
	}
}

void text_row(struct output *out, const char *label, const char *format, ...)
{
	struct buf value = { 0 };
	va_list args;

	va_start(args, format);
	buf_addv(&value, format, args);
	va_end(args);
	text_put(out, STYLE_PLAIN, "  %-*s ", ROW_LABEL_WIDTH - 1, label);
	text_wrap(out, 2 + ROW_LABEL_WIDTH, buf_span(&value));
	buf_free(&value);
}

void text_evidence(struct output *out, unsigned indent, const struct evidence *evidence)
{
	struct exhibit exhibit;
	struct buf line = { 0 };
	unsigned shown = 0;

	for (size_t at = 0; evidence_next(evidence, &at, &exhibit); shown++) {
		if (evidence->omitted && shown == EVIDENCE_MAX / 2) {
			text_put(out, STYLE_DIM, "%*s(%s more)", (int)indent, "",
				 show_count(evidence->omitted).text);
			text_newline(out);
		}
		line.length = 0;
		render_line(&line, &exhibit.event);
		text_put(out, STYLE_DIM, "%*s%s", (int)indent, "", buf_string(&line));
		text_newline(out);
	}
	buf_free(&line);
}

static void text_frame(struct output *out, const char *label, const struct frame *frame)
{
	struct buf place = { 0 };

	frame_describe(&place, frame);
	text_put(out, STYLE_BOLD, "  %-15s", label);
	text_put(out, STYLE_PLAIN, "%s", buf_string(&place));
	text_newline(out);
	buf_free(&place);
}

/* Frames in a row of one module. The middle of a long row is left out. */
static void text_frames(struct output *out, const char *label, const struct frame *frames,
			size_t count)
{
	size_t shown = frame_is_in_library(frames) ? LIBRARY_FRAMES_SHOWN : PROGRAM_FRAMES_SHOWN;

	for (size_t i = 0; i < count; i++) {
		if (i == shown - 1 && count > shown + 1) {
			text_put(out, STYLE_DIM, "  %-15s(%zu more in %s)", "", count - shown,
				 basename(frames->module));
			text_newline(out);
			i = count - 1;
		}
		text_frame(out, i ? "" : label, &frames[i]);
	}
}

static void text_stack(struct output *out, const char *label, const struct call_stack *stack)
{
	const struct frame *frames = stack ? stack->frames.items : NULL;
	size_t count = 0;

	while (stack && count < stack->frames.count &&
	       strcmp(frames[count++].function, "main") != 0)
		continue;
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && frames[end].module == frames[start].module)
			end++;
		text_frames(out, start ? "" : label, frames + start, end - start);
	}
}

void text_stacks(struct output *out, const struct object *object)
{
	text_stack(out, "Called in:", object->called_at);
	text_stack(out, "Created in:", object->created_at);
	text_stack(out, "Registered in:", object->made_at);
	text_stack(out, "Released in:", object->ended_at);
}
