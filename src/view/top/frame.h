/* One moment of `top`: a copy of each holder's figures, with rates since the moment before. */
#pragma once

#include "job/job.h"

enum top_column {
	TOP_PID,
	TOP_DEVICE,
	TOP_LIVE,
	TOP_PINNED,
	TOP_LIMIT,
	TOP_USE,
	TOP_RATE,
	TOP_METERS, /* one for each model, which is left out unless it has a meter */
	TOP_COMMAND = TOP_METERS + MODEL_COUNT,
	TOP_COLUMN_COUNT,
};

/* NULL for one of top's own columns. */
const struct meter *top_column_meter(enum top_column column);

/* What --sort takes; NULL for one that is left out. */
const char *top_column_name(enum top_column column);

/* The next that is not left out, round and round. `step` is 1 or -1. */
enum top_column top_column_after(enum top_column column, int step);

struct top_row {
	struct trace *trace;
	struct holder holder; /* its `process` is NULL: the copy below outlives it */
	struct process_facts process;
	char *name;
	uint64_t process_bytes; /* over all devices, as the limit counts them */
	uint64_t new_registrations;
};

struct top_frame {
	const struct job *job;
	bool is_replay;
	bool is_last;
	uint64_t time;	   /* on the trace's clock; live, since the start */
	uint64_t interval; /* what the rates cover */
	struct input_totals totals;
	uint64_t new_events;
	VECTOR(struct top_row) rows;
	VECTOR(const struct finding *) findings; /* the gravest first, and then the newest */
	enum top_column sort;
	bool is_reversed;
};

void top_frame_sample(struct top_frame *frame, uint64_t time, uint64_t interval);

/* After each sample, and whenever the job has settled. They stay the job's own. */
void top_frame_take_findings(struct top_frame *frame);

void top_frame_sort(struct top_frame *frame);
void top_frame_free(struct top_frame *frame);

/* Then it is too early to say that the trace has none. */
static inline bool top_frame_awaits_events(const struct top_frame *frame)
{
	return !frame->is_last && !frame->totals.rdma_events;
}

/* The same holder, perhaps at another moment. Reads no name. */
bool top_rows_match(const struct top_row *a, const struct top_row *b);

/* The share of its memlock limit that the process has pinned; negative if it has none. */
double top_row_use(const struct top_row *row);

/* The mean or the sum, as the column's meter says. */
uint64_t top_row_reading(const struct top_row *row, enum top_column column);

bool top_row_has_finding(const struct top_frame *frame, const struct top_row *row,
			 const struct finding *finding);
