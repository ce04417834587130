/* Events one to a line, as the kernel prints them or as JSON. */
#pragma once

#include "base/output.h"
#include "trace/decode.h"

struct event_printer {
	struct output *out;
	bool json;
	bool name_files;
	/* The kernel marks a gap at its end, so that what is printed can be read again. */
	VECTOR(struct gap) unmarked;
	struct buf scratch;
};

/* `decoder` gives the fields of a text event; it may be NULL. */
void print_event(struct event_printer *printer, const struct event *event,
		 const struct decoder *decoder);
void print_gap(struct event_printer *printer, const struct gap *gap);
void print_finish(struct event_printer *printer);
