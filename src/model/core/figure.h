/* How a model declares its totals, once, for JSON, the page, the timeline, top and metrics. */
#pragma once

#include "model/core/cell.h"
#include "model/core/life.h"
#include "model/core/rows.h"

/* A column as a metric, with a series for each entry. The columns of text are its labels. */
struct column_series {
	const char *column, *metric, *help;
};

/* A few objects that stand out, the most notable first; or rows of totals, which have no object. */
struct ranking {
	const struct column *columns;
	size_t (*count)(const void *totals);
	const struct object *(*entry)(const void *totals, size_t place, struct cell *cells);
	/* `explain` opens with the entries that fit, if it is asked by one of these parts. */
	unsigned explained_by;
	void (*describe)(const void *totals, size_t place, struct buf *out);
	const struct column_series *series; /* may be NULL; ends with an empty entry */
};

enum figure_kind {
	FIGURE_NUMBER,
	FIGURE_BYTES,
	FIGURE_DURATION,
	FIGURE_SHARE,
	FIGURE_HISTOGRAM, /* of durations */
	FIGURE_RANKING,
	FIGURE_SERIES, /* of bytes */
};

/* Programs are written against the key and the metric: add freely, but never rename one. */
struct figure {
	const char *key; /* its path in the report's JSON, such as "pins.inserts" */
	enum figure_kind kind;
	size_t offset; /* in the totals, unless one of the next two gives it */
	bool (*share)(const void *totals, double *share); /* false if there is none */
	const struct ranking *ranking;

	const char *label;		      /* on the page, which leaves it out without one */
	bool (*is_shown)(const void *totals); /* there; by default, if it is not 0 */
	bool suffers_from_loss;		      /* so that it is shown as uncertain then */
	/* For Prometheus, likewise. A share or a series has none, and a ranking its own. */
	const char *metric, *help;
	const char *checked; /* what it counts, in the singular, if the verdict is to say so */
};

static inline const void *figure_place(const struct figure *figure, const void *totals)
{
	return (const char *)totals + figure->offset;
}

/* For a number, bytes or a duration. */
static inline uint64_t figure_value(const struct figure *figure, const void *totals)
{
	return *(const uint64_t *)figure_place(figure, totals);
}

/* Bytes that rise and fall. Change it through origin_move_gauge(). */
struct gauge {
	uint64_t now, peak;
	struct series over_time;
};

struct gauge_kind {
	const char *name; /* of its counter on the timeline */
	size_t offset;	  /* in the totals */
};

static inline void gauge_set(struct gauge *gauge, uint64_t time, uint64_t level)
{
	gauge->now = level;
	gauge->peak = max_u64(gauge->peak, level);
	series_set(&gauge->over_time, time, level);
}

/* Durations that are added up for each process and device: a column of top, and its metrics. */
struct meter {
	const char *name;  /* for --sort */
	const char *title; /* of the column */
	const char *meaning;
	bool shows_mean;		       /* or else the sum */
	const char *label;		       /* in the details of a row */
	const char *unit;		       /* what it counts, in the singular; for a sum */
	const char *count_metric, *count_help; /* may be NULL */
	const char *sum_metric, *sum_help;
};
