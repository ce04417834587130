#include "model/io/display.h"

#include "base/units.h"

enum { OPERATIONS_SHOWN = 8 };

static struct operation_row *row_of(struct io_totals *totals, struct row_name name)
{
	return table_row(&totals->operations, name, sizeof(struct operation_row));
}

void io_count(struct origin *origin, struct io *io)
{
	static const char *const outcomes[] = { "unfinished", "done", "failed", "aborted" };
	struct io_totals *totals = origin->totals[MODEL_io];
	struct life *life = &io->life;
	const struct route *route = io->route ? io->route : io->source->route;
	struct operation_row *row =
		row_of(totals, (struct row_name){ life->family,
						  io->operation ? io->operation : "unknown" });
	uint64_t latency = elapsed(life->start_time, life->last_time);

	totals->count++;
	row->slow += io->blame != BLAME_NONE;
	row->failed += io->end == IO_FAILED || io->end == IO_ABORTED;
	row->unfinished += !io->end;
	if (io->answered_at)
		histogram_add(&row->latency, latency);
	if (io->answered_at && !io->is_admin)
		histogram_add(&totals->latency, latency);
	life->outcome = outcomes[io->end];
	if (route && origin->observer->life) {
		life->object.peer = route_peer_name(origin, route);
		life->object.device = route->port.device;
	}
}

/* clang-format off */
static const struct column columns[] = {
	{ "operation", CELL_TEXT, false }, { "peer", CELL_TEXT, false },
	{ "client", CELL_NUMBER, false }, { "xid", CELL_HEX, false }, { "status", CELL_HEX, false },
	{ "queued_us", CELL_DURATION, true }, { "duration_us", CELL_DURATION, false },
	{ "waited_for", CELL_TEXT, false },
	{ 0 },
};
/* clang-format on */

static void fill_cells(const struct life *life, struct cell *cell)
{
	static const char *const blames[] = { NULL, "outage", "wire", "server", "unknown" };
	const struct io *io = io_of(life);

	*cell++ = text_cell(io->operation);
	*cell++ = text_cell(life->object.peer);
	*cell++ = number_if(true, io->source->id);
	*cell++ = number_if(life->object.has & HAS_XID, life->object.xid);
	*cell++ = number_if(io->status, io->status);
	*cell++ = number_if(io->sent_at, elapsed(life->start_time, io->sent_at));
	*cell++ = life->is_vouched ? number_if(true, elapsed(life->start_time, life->last_time))
				   : life_duration(life);
	*cell = text_cell(blames[io->blame]);
}

const struct life_class io_class = {
	.name = "io",
	.plural = "ios",
	.title = "I/O",
	.help = "each RPC and NVMe command",
	.columns = columns,
	.cells = fill_cells,
};

static size_t count_operations(const void *totals)
{
	return ((const struct io_totals *)totals)->operations.rows.count;
}

static const struct operation_row *row_at(const void *totals, size_t place)
{
	return (const void *)((const struct io_totals *)totals)->operations.rows.items[place];
}

void io_add_totals(void *sum, const void *other)
{
	struct io_totals *totals = sum;

	totals->count += ((const struct io_totals *)other)->count;
	histogram_add_all(&totals->latency, &((const struct io_totals *)other)->latency);
	for (size_t i = 0; i < count_operations(other); i++) {
		const struct operation_row *more = row_at(other, i);
		struct operation_row *row = row_of(totals, more->name);

		row->slow += more->slow;
		row->failed += more->failed;
		row->unfinished += more->unfinished;
		histogram_add_all(&row->latency, &more->latency);
	}
}

static int by_time_taken(const void *left, const void *right)
{
	const struct operation_row *a = *(void *const *)left, *b = *(void *const *)right;

	if (a->slow != b->slow)
		return compare_u64(b->slow, a->slow);
	if (a->latency.sum != b->latency.sum)
		return compare_u64(b->latency.sum, a->latency.sum);
	return strcmp(a->name.second, b->name.second);
}

void io_arrange_totals(void *totals)
{
	vector_sort(&((struct io_totals *)totals)->operations.rows, by_time_taken);
}

void io_release_totals(void *totals)
{
	table_free(&((struct io_totals *)totals)->operations);
}

static const struct object *operation_entry(const void *totals, size_t place, struct cell *cell)
{
	const struct operation_row *row = row_at(totals, place);
	const struct histogram *latency = &row->latency;

	*cell++ = text_cell(row->name.first);
	*cell++ = text_cell(row->name.second);
	*cell++ = number_if(true, latency->count);
	*cell++ = number_if(true, latency->sum);
	*cell++ = number_if(latency->count, histogram_percentile(latency, 50));
	*cell++ = number_if(latency->count, histogram_percentile(latency, 99));
	*cell++ = number_if(latency->count, latency->max);
	*cell++ = number_if(true, row->slow);
	*cell++ = number_if(true, row->failed);
	*cell = number_if(true, row->unfinished);
	return NULL;
}

/* clang-format off */
static const struct ranking operations = {
	.columns = (const struct column[]){
		{ "family", CELL_TEXT, false }, { "operation", CELL_TEXT, false },
		{ "count", CELL_NUMBER, false }, { "total_us", CELL_DURATION, false },
		{ "median_us", CELL_DURATION, false }, { "p99_us", CELL_DURATION, false },
		{ "max_us", CELL_DURATION, false }, { "slow", CELL_NUMBER, false },
		{ "failed", CELL_NUMBER, false }, { "unfinished", CELL_NUMBER, false }, { 0 },
	},
	.count = count_operations,
	.entry = operation_entry,
	.series = (const struct column_series[]){
		{ "count", "io_total", "RPCs and NVMe commands that were answered." },
		{ "total_us", "io_seconds_total", "The time that those took." },
		{ "slow", "io_slow_total", "Those that were slow, or waited through an outage." },
		{ "failed", "io_failed_total", "Those that failed, or were given up." },
		{ 0 },
	},
};

#define AT(member) .offset = offsetof(struct io_totals, member)

const struct figure io_figures[] = {
	{ "io.count", FIGURE_NUMBER, AT(count), .label = "RPCs and NVMe commands", .checked = "I/O" },
	{ "io.operations", FIGURE_RANKING, .ranking = &operations },
	{ "timing.io_latency", FIGURE_HISTOGRAM, AT(latency), .label = "I/O latency",
	  .metric = "io_latency_seconds", .help = "How long RPCs and NVMe I/O commands took." },
	{ 0 },
};
/* clang-format on */

static void summarise_operation(const struct operation_row *row, struct rows *rows)
{
	const struct histogram *latency = &row->latency;
	struct buf text = { 0 };

	buf_addf(&text, "%s answered", show_count(latency->count).text);
	if (latency->count)
		buf_addf(&text, ": median %s, 99th percentile %s, maximum %s",
			 show_duration(histogram_percentile(latency, 50)).text,
			 show_duration(histogram_percentile(latency, 99)).text,
			 show_duration(latency->max).text);
	if (row->failed)
		buf_addf(&text, "; %s failed", show_count(row->failed).text);
	if (row->unfinished)
		buf_addf(&text, "; %s unfinished", show_count(row->unfinished).text);
	rows_add(rows, show_as("%s %s", row->name.first, row->name.second).text, "%s",
		 buf_string(&text));
	buf_free(&text);
}

void io_summarise(const void *totals, bool lost, struct rows *rows)
{
	size_t count = count_operations(totals);

	(void)lost;
	for (size_t i = 0; i < min_u64(count, OPERATIONS_SHOWN); i++)
		summarise_operation(row_at(totals, i), rows);
	if (count > OPERATIONS_SHOWN)
		rows_add(rows, "", "and %s more; see 'rdmatrace report --json'",
			 show_count(count - OPERATIONS_SHOWN).text);
}
