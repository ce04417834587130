#include "view/top/frame.h"

#include "trace/names.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

const struct meter *top_column_meter(enum top_column column)
{
	return column >= TOP_METERS && column < TOP_COMMAND ? models[column - TOP_METERS]->meter
							    : NULL;
}

const char *top_column_name(enum top_column column)
{
	static const char *const names[TOP_COLUMN_COUNT] = {
		"pid",	 "device", "live", "pinned",
		"limit", "use",	   "rate", [TOP_COMMAND] = "command",
	};

	return top_column_meter(column) ? top_column_meter(column)->name : names[column];
}

enum top_column top_column_after(enum top_column column, int step)
{
	do
		column = (enum top_column)(((int)column + step + TOP_COLUMN_COUNT) %
					   TOP_COLUMN_COUNT);
	while (!top_column_name(column));
	return column;
}

double top_row_use(const struct top_row *row)
{
	const struct process_facts *process = &row->process;

	if (!process->has_memlock || !process->memlock || process->memlock == UINT64_MAX)
		return -1;
	return (double)row->process_bytes / (double)process->memlock;
}

uint64_t top_row_reading(const struct top_row *row, enum top_column column)
{
	const struct tally *tally = &row->holder.tallies[column - TOP_METERS];

	return tally->count && top_column_meter(column)->shows_mean ? tally->sum / tally->count
								    : tally->sum;
}

static int compare_text(const char *a, const char *b)
{
	return strcmp(a ? a : "", b ? b : "");
}

static int compare_identity(const void *left, const void *right)
{
	const struct top_row *a = left, *b = right;
	int order = COMPARE(a->trace->index, b->trace->index);

	if (!order)
		order = COMPARE(a->holder.pid, b->holder.pid);
	if (!order && a->holder.pid < 0)
		order = compare_text(a->holder.family, b->holder.family);
	return order ? order : compare_text(a->holder.device, b->holder.device);
}

bool top_rows_match(const struct top_row *a, const struct top_row *b)
{
	return a->trace && b->trace && !compare_identity(a, b);
}

/* Names ascend, and figures descend. */
static int compare_column(const struct top_row *a, const struct top_row *b, enum top_column column)
{
	switch (column) {
	case TOP_PID:
		return COMPARE(a->holder.pid, b->holder.pid);
	case TOP_DEVICE:
		return compare_text(a->holder.device, b->holder.device);
	case TOP_LIVE:
		return COMPARE(b->holder.live, a->holder.live);
	case TOP_PINNED:
		return COMPARE(b->holder.live_bytes, a->holder.live_bytes);
	case TOP_LIMIT:
		return COMPARE(b->process.memlock, a->process.memlock);
	case TOP_USE:
		return COMPARE(top_row_use(b), top_row_use(a));
	case TOP_RATE:
		return COMPARE(b->new_registrations, a->new_registrations);
	case TOP_COMMAND:
		return strcmp(a->name, b->name);
	default:
		return COMPARE(top_row_reading(b, column), top_row_reading(a, column));
	}
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct top_frame *frame = context;
	int order = compare_column(a, b, frame->sort);

	if (!order)
		order = compare_column(a, b, TOP_RATE);
	if (!order)
		order = compare_identity(a, b);
	return frame->is_reversed ? -order : order;
}

void top_frame_sort(struct top_frame *frame)
{
	if (frame->rows.count)
		qsort_r(frame->rows.items, frame->rows.count, sizeof(struct top_row), compare_rows,
			frame);
}

static char *name_holder(struct trace *trace, const struct holder *holder)
{
	struct buf name = { 0 };

	if (holder->pid < 0) {
		buf_addf(&name, "[%s]", holder->family ? holder->family : "kernel");
	} else if (holder->process && holder->process->facts.name) {
		buf_adds(&name, holder->process->facts.name);
	} else {
		struct span task = trace_task_name(trace, holder->pid);

		buf_add(&name, task.text, task.length);
	}
	if (holder->process && process_place(holder->process)->has_rank)
		buf_addf(&name, " (rank %u)", process_place(holder->process)->rank);
	return buf_string(&name);
}

static void copy_holders(struct top_frame *frame, const struct origin *origin)
{
	const struct holder *holder;

	map_for_each(holder, &origin->holders.by_name) {
		struct top_row *row = vector_push(&frame->rows);

		*row = (struct top_row){ .trace = origin->trace,
					 .holder = *holder,
					 .name = name_holder(origin->trace, holder) };
		if (holder->process)
			row->process = holder->process->facts;
		row->holder.process = NULL;
	}
}

static void sort_by_identity(struct top_frame *frame)
{
	if (frame->rows.count)
		qsort(frame->rows.items, frame->rows.count, sizeof(struct top_row),
		      compare_identity);
}

/* This and the next need the rows in order of identity. */
static void add_up_processes(struct top_frame *frame)
{
	struct top_row *rows = frame->rows.items;

	for (size_t first = 0, end = 0; first < frame->rows.count;) {
		uint64_t bytes = 0;

		for (; end < frame->rows.count && rows[end].trace == rows[first].trace &&
		       rows[end].holder.pid == rows[first].holder.pid;
		     end++)
			bytes += rows[end].holder.live_bytes;
		while (first < end)
			rows[first++].process_bytes = bytes;
	}
}

static void count_new(struct top_frame *frame, const struct top_frame *before)
{
	for (size_t i = 0, k = 0; i < frame->rows.count; i++) {
		struct top_row *row = &frame->rows.items[i];
		uint64_t earlier = 0;

		while (k < before->rows.count && compare_identity(&before->rows.items[k], row) < 0)
			k++;
		if (k < before->rows.count && top_rows_match(&before->rows.items[k], row))
			earlier = before->rows.items[k].holder.registrations;
		row->new_registrations = elapsed(earlier, row->holder.registrations);
	}
	frame->new_events = elapsed(before->totals.rdma_events, frame->totals.rdma_events);
}

void top_frame_take_findings(struct top_frame *frame)
{
	const struct findings *findings = &frame->job->findings;

	frame->findings.count = 0;
	frame->totals = job_input_totals(frame->job);
	if (top_frame_awaits_events(frame))
		return;
	for (enum level level = LEVEL_ERROR; level <= LEVEL_NOTE; level++)
		for (size_t i = findings->list.count; i--;)
			if (findings->list.items[i].level == level)
				*vector_push(&frame->findings) = &findings->list.items[i];
}

void top_frame_sample(struct top_frame *frame, uint64_t time, uint64_t interval)
{
	struct top_frame before = *frame;

	memset(&frame->rows, 0, sizeof(frame->rows));
	memset(&frame->findings, 0, sizeof(frame->findings));
	frame->time = time;
	frame->interval = interval;
	frame->totals = job_input_totals(frame->job);
	for (size_t i = 0; i < frame->job->origins.count; i++)
		copy_holders(frame, frame->job->origins.items[i]);
	sort_by_identity(frame);
	sort_by_identity(&before);
	add_up_processes(frame);
	count_new(frame, &before);
	top_frame_sort(frame);
	top_frame_free(&before);
}

void top_frame_free(struct top_frame *frame)
{
	for (size_t i = 0; i < frame->rows.count; i++)
		free(frame->rows.items[i].name);
	free(frame->rows.items);
	free(frame->findings.items);
}

/* How well a row fits; 0 for not at all. A kernel object's pid is only the task that ran. */
static int fit(const struct top_row *row, const struct object *object)
{
	bool same_device = object->device == row->holder.device;

	if (object->trace != row->trace || !object->has)
		return 0;
	if (row->holder.pid < 0)
		return same_device ? 2 : 0;
	if (!(object->has & HAS_PID) || object->pid != row->holder.pid)
		return 0;
	return same_device ? 3 : !object->device;
}

static bool fits_best(const struct top_frame *frame, const struct top_row *row,
		      const struct object *object)
{
	int own = fit(row, object);

	for (size_t i = 0; own && i < frame->rows.count; i++)
		if (fit(&frame->rows.items[i], object) > own)
			return false;
	return own;
}

bool top_row_has_finding(const struct top_frame *frame, const struct top_row *row,
			 const struct finding *finding)
{
	for (size_t i = 0; i < finding->object_count; i++)
		if (fits_best(frame, row, &finding->objects[i]))
			return true;
	return false;
}
