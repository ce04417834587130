/* One row for each life of a kind: a table, CSV or JSON Lines. */
#pragma once

#include "base/output.h"
#include "job/job.h"
#include "view/lives/columns.h"

enum listing_format { LISTING_TABLE, LISTING_CSV, LISTING_JSON };

struct listed {
	const struct trace *trace;
	struct cell *cells;
	uint64_t serial; /* settles the last ties */
};

struct listing {
	struct job *job;
	const struct life_class *kind;
	struct column_set set;
	bool live_only;
	bool with_partial; /* lives whose start is not in the trace */
	bool has_pid;
	uint64_t pid;
	const char *device; /* may be NULL */
	struct stretch window;
	size_t sort_column;
	bool descending;
	uint64_t limit;

	VECTOR(struct listed) rows;
	uint64_t rows_taken;
	size_t rows_kept; /* when those past the limit were last dropped */
	uint64_t partial_left_out;
	uint64_t unknown_left_out; /* by live_only: their end cannot be seen */
};

/* By its plural. False if there is no such kind. */
bool listing_choose_kind(struct listing *listing, const char *name);

/* The plurals of all kinds, with `last_joint` before the last. */
void listing_name_kinds(struct buf *out, const char *joint, const char *last_joint);

/* Takes a column's name, with or without _us, and with "-" in front for descending. */
bool listing_sort_by(struct listing *listing, const char *name);

/* For observer.life, with the listing as its context. */
void listing_take(void *context, const struct life *life);

void listing_write(struct listing *listing, struct output *out, enum listing_format format);
void listing_free(struct listing *listing);
