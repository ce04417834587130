/* The lines of `top`, for a screen or a pipe. All is escaped, and styled as text.h does it. */
#pragma once

#include "base/output.h"
#include "view/top/frame.h"

/* The width of each column but the last; 0 for one that is left out. */
struct top_layout {
	unsigned widths[TOP_COMMAND];
};

/* Leaves out the columns that matter least, until the rest fit. */
struct top_layout top_lay_out(const struct top_frame *frame, unsigned width);

/* One line each. */
void top_write_status(struct output *out, const struct top_frame *frame);
void top_write_titles(struct output *out, const struct top_layout *layout);
void top_write_row(struct output *out, const struct top_frame *frame,
		   const struct top_layout *layout, const struct top_row *row);
void top_write_verdict(struct output *out, const struct top_frame *frame);
void top_write_finding(struct output *out, const struct finding *finding);

/* Pages. */
void top_write_frame(struct output *out, const struct top_frame *frame);
void top_write_detail(struct output *out, const struct top_frame *frame, const struct top_row *row);
void top_write_help(struct output *out);
