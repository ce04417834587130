/* I/O and its totals, as every output shows them. */
#pragma once

#include "model/core/table.h"
#include "model/io/io.h"

struct operation_row {
	struct row_name name; /* the family, and the operation */
	uint64_t slow, failed, unfinished;
	struct histogram latency; /* of those that were answered */
};

struct io_totals {
	uint64_t count;
	struct histogram latency; /* without admin commands */
	struct table operations;
};

/* Adds one that is being retired, and fills in what only the outputs need. */
void io_count(struct origin *origin, struct io *io);

extern const struct life_class io_class;
extern const struct figure io_figures[];
void io_add_totals(void *sum, const void *other);
void io_arrange_totals(void *totals);
void io_release_totals(void *totals);
void io_summarise(const void *totals, bool lost, struct rows *rows);
