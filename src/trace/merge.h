/* Several recordings as one stream in time order, on the clock that they share. */
#pragma once

#include "trace/source.h"

struct merge {
	VECTOR(struct source *) sources;
	/* Those that hold an event, as a heap with the earliest first. */
	VECTOR(struct source *) ready;
	size_t started;		/* how many sources have been read from */
	struct source *current; /* whose event or gap was returned last */
};

/* Takes the source over, and numbers its trace. */
void merge_add(struct merge *merge, struct source *source);

/* The event or gap is in `merge->current`. A gap is passed on as soon as it is read. */
enum source_status merge_next(struct merge *merge, struct error *error);

void merge_close(struct merge *merge);
