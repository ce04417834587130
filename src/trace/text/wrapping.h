/* How a text was wrapped, judged from the lines that have been read ahead. */
#pragma once

#include "trace/text/columns.h"

enum { WIDEST_WRAP = 200 };

struct wrapping_style {
	bool is_wrapped;       /* many events go on in the next line */
	bool is_refilled;      /* flattened and then wrapped: events start in mid-line */
	bool is_double_spaced; /* a blank line follows every other */
	size_t fold_width;     /* where a terminal broke lines, even inside a word; else 0 */
};

struct wrapping_style wrapping_survey(struct span ahead);

/* Also if the line was wrapped straight after its timestamp. */
bool wrapping_starts_event(struct buf *line, struct columns *columns);
