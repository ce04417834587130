/* Text from a trace stays text, wherever it is shown. */
#pragma once

#include "base/buf.h"

/* The length of the well-formed UTF-8 character that starts `text`, or 0. */
size_t utf8_length(struct span text);

/* Appends `text` with control characters (but the tab) and broken UTF-8 written as \xNN. */
void escape_terminal(struct buf *out, struct span text);

/* The same, in place, for what `buf` holds from `start` on. */
void escape_terminal_tail(struct buf *buf, size_t start);

/* Appends a quoted JSON string that is also safe inside an HTML script element. */
void escape_json(struct buf *out, struct span text);

/* Appends one CSV cell that no spreadsheet takes for a formula. */
void escape_csv(struct buf *out, struct span text);
