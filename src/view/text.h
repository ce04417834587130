/* Text for a person at a terminal: headings, wrapped prose and quoted events. All is escaped. */
#pragma once

#include "base/output.h"
#include "model/core/life.h"
#include "model/core/rules.h"

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_GOOD,
	STYLE_ERROR,
	STYLE_WARNING,
	STYLE_NOTE
};

enum style level_style(enum level level);

void text_put(struct output *out, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);
void text_newline(struct output *out);

/* A blank line, and the title. */
void text_heading(struct output *out, const char *title);

/* Wraps `text` at `margin`, where the cursor already is, and ends the line. */
void text_wrap(struct output *out, size_t margin, struct span text);

/* Wraps `text` beside `label`, at `indent`. Lines after its first are commands, and stay whole. */
void text_prose(struct output *out, unsigned indent, const char *label, const char *text);

/* An indented label, and its value in a column. */
void text_row(struct output *out, const char *label, const char *format, ...) PRINTF_LIKE(3, 4);

void text_evidence(struct output *out, unsigned indent, const struct evidence *evidence);

/* Where the object was made and ended, as far as that is known. */
void text_stacks(struct output *out, const struct object *object);
