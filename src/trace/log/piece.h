/* A log's lines. A carriage return ends one too, since progress bars write nothing else. */
#pragma once

#include "trace/text/lines.h"

struct piece {
	struct span text;  /* without colour codes */
	bool ends_line;	   /* with a newline, which is what line numbers count */
	bool is_too_long;  /* so the next piece goes on with it */
	bool unterminated; /* the input ends inside it */
};

/*
 * The piece that starts `*at` bytes into what lies ahead, and moves `*at` past it. Its text is in
 * the block or in `scratch`, and good until the next call. Returns as lines_next() does.
 */
int piece_read(struct lines *lines, size_t *at, struct buf *scratch, struct piece *piece,
	       struct error *error);
