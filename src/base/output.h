/* Buffered writing that remembers its first failure, so that writers need not check each call. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

struct output {
	struct buf buf;
	const char *name;
	int fd;
	int failure; /* an errno value */
	bool is_terminal;
	bool can_redraw;
	bool colour;
	unsigned width; /* where prose wraps */
};

/* Neither takes over the descriptor. */
struct output output_stdout(void);
struct output output_stderr(void);

/* One that only collects in its buffer, with the colour and width of `style`. */
struct output output_in_memory(const struct output *style);

void output_flush(struct output *output);

/* For long results: call it after each line. */
static inline void output_trickle(struct output *output)
{
	if (output->buf.length >= 1 << 16)
		output_flush(output);
}

/* Flushes and frees. -1 if any write failed. */
int output_close(struct output *output, struct error *error);
