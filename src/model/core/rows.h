/* What a model has to say to a person, as labels and values. Views lay them out. Zeroed is none. */
#pragma once

#include "base/alloc.h"
#include "base/histogram.h"
#include "base/series.h"

enum row_kind { ROW_TEXT, ROW_PERCENTILES, ROW_HISTOGRAM, ROW_SERIES };

struct row {
	enum row_kind kind;
	char *label; /* empty where it goes on from the row before */
	char *text;  /* not escaped */
	const struct histogram *durations;
	const struct series *series;
};

struct rows {
	VECTOR(struct row) list;
};

void rows_add(struct rows *rows, const char *label, const char *format, ...) PRINTF_LIKE(3, 4);

/* These add nothing if there is nothing to show. What they point at must outlive the rows. */
void rows_add_percentiles(struct rows *rows, const char *label, const struct histogram *durations);
void rows_add_histogram(struct rows *rows, const char *label, const struct histogram *durations);
void rows_add_series(struct rows *rows, const char *label, const struct series *series);

void rows_free(struct rows *rows);
