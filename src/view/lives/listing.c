#include "view/lives/listing.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/escape.h"
#include "base/units.h"
#include "view/json_parts.h"
#include "view/text.h"

enum { FEW_ROWS = 64 };

bool listing_choose_kind(struct listing *listing, const char *name)
{
	for_each_model(id) {
		if (!models[id]->life || strcmp(models[id]->life->plural, name) != 0)
			continue;
		listing->kind = models[id]->life;
		column_set_init(&listing->set, listing->kind);
		return true;
	}
	return false;
}

void listing_name_kinds(struct buf *out, const char *joint, const char *last_joint)
{
	const char *before = NULL;
	size_t count = 0;

	for_each_model(id) {
		if (!models[id]->life)
			continue;
		if (before)
			buf_addf(out, "%s%s", count++ ? joint : "", before);
		before = models[id]->life->plural;
	}
	buf_addf(out, "%s%s", last_joint, before);
}

/* The name without its unit. */
static size_t title_length(const struct column *column)
{
	return strlen(column->name) - (column->type == CELL_DURATION ? strlen("_us") : 0);
}

bool listing_sort_by(struct listing *listing, const char *name)
{
	const struct column_set *set = &listing->set;

	if (*name == '-') {
		listing->descending = !listing->descending;
		name++;
	}
	for (listing->sort_column = 0; listing->sort_column < set->count; listing->sort_column++) {
		const struct column *column = &set->columns[listing->sort_column];

		if (!strcasecmp(name, column->name) ||
		    (strlen(name) == title_length(column) &&
		     !strncasecmp(name, column->name, strlen(name))))
			return true;
	}
	return false;
}

static bool passes_filters(const struct listing *listing, const struct life *life)
{
	const struct object *object = &life->object;
	uint64_t end = life->end == LIFE_OPEN ? UINT64_MAX : life->last_time;

	if (life->kind != listing->kind || life->start_time > listing->window.end ||
	    end < listing->window.start)
		return false;
	if (listing->has_pid && (!(object->has & HAS_PID) || (uint64_t)object->pid != listing->pid))
		return false;
	return !listing->device || (object->device && !strcmp(object->device, listing->device));
}

/* Times are shown as each recording has them, and ordered on the job's clock. */
static int compare_cells(const struct listing *listing, const struct listed *a,
			 const struct listed *b, size_t by)
{
	uint64_t first = a->cells[by].number, second = b->cells[by].number;

	if (a->cells[by].text && b->cells[by].text)
		return strcmp(a->cells[by].text, b->cells[by].text);
	if (listing->set.columns[by].type == CELL_TIME) {
		first = job_time(a->trace, first);
		second = job_time(b->trace, second);
	}
	return first < second ? -1 : first > second;
}

/* Unknown values come last either way, and ties go by the start, which is the first cell. */
static int compare_rows(const void *left, const void *right, void *context)
{
	const struct listing *listing = context;
	const struct listed *a = left, *b = right;
	size_t by = listing->sort_column;

	if (a->cells[by].known != b->cells[by].known)
		return a->cells[by].known ? -1 : 1;

	int order = a->cells[by].known ? compare_cells(listing, a, b, by) : 0;

	if (order)
		return listing->descending ? -order : order;
	order = compare_cells(listing, a, b, 0);
	return order ? order : compare_u64(a->serial, b->serial);
}

static int compare_within_traces(const void *left, const void *right, void *listing)
{
	const struct listed *a = left, *b = right;

	return a->trace == b->trace ? compare_rows(a, b, listing)
				    : compare_u64(a->trace->index, b->trace->index);
}

/* Keeps the first rows of each recording: how their clocks stand is known only at the end. */
static void drop_rows_past_limit(struct listing *listing)
{
	struct listed *rows = listing->rows.items;
	const struct trace *trace = NULL;
	uint64_t place = 0;

	qsort_r(rows, listing->rows.count, sizeof(*rows), compare_within_traces, listing);
	listing->rows_kept = 0;
	for (size_t i = 0; i < listing->rows.count; i++) {
		place = rows[i].trace == trace ? place + 1 : 0;
		trace = rows[i].trace;
		if (place < listing->limit)
			rows[listing->rows_kept++] = rows[i];
		else
			free(rows[i].cells);
	}
	listing->rows.count = listing->rows_kept;
}

void listing_take(void *context, const struct life *life)
{
	struct listing *listing = context;

	if (!passes_filters(listing, life))
		return;
	if (listing->live_only && life->end != LIFE_OPEN) {
		listing->unknown_left_out += life->end != LIFE_ENDED;
		return;
	}
	if (!life->start_seen && !life->is_vouched && !life->kind->lists_unseen_start &&
	    !listing->with_partial) {
		listing->partial_left_out++;
		return;
	}

	struct cell cells[MAX_COLUMNS];
	size_t size = listing->set.count * sizeof(cells[0]);

	life_cells(life, analysis_intern(&listing->job->analysis, life_task_name(life)), cells);
	*vector_push(&listing->rows) =
		(struct listed){ life->object.trace, memcpy(xmalloc(size), cells, size),
				 listing->rows_taken++ };
	if (listing->rows.count / 2 >
	    max_u64(max_u64(listing->limit, listing->rows_kept), FEW_ROWS))
		drop_rows_past_limit(listing);
}

static void format_cell(struct buf *out, const struct column *column, const struct cell *cell,
			enum listing_format format)
{
	if (!cell->known)
		buf_adds(out, format == LISTING_TABLE ? "-" : "");
	else if (column->type == CELL_TEXT && format == LISTING_CSV)
		escape_csv(out, span_of(cell->text));
	else if (column->type == CELL_TEXT)
		escape_terminal(out, span_of(cell->text));
	else if (column->type == CELL_HEX || cell->as_hex)
		buf_addf(out, "0x%" PRIx64, cell->number);
	else if (column->type == CELL_TIME)
		buf_adds(out, show_time(cell->number).text);
	else if (column->type == CELL_DURATION && format == LISTING_TABLE)
		buf_adds(out, show_duration(cell->number).text);
	else if (column->type == CELL_DURATION)
		buf_add_decimal(out, (cell->number + NS_PER_US / 2) / NS_PER_US);
	else if (column->type == CELL_BOOL)
		buf_adds(out, cell->number ? "true" : "false");
	else
		buf_add_decimal(out, cell->number);
}

/* Takes each character for one column of the terminal. */
static size_t shown_width(const struct buf *text)
{
	size_t width = 0;

	for (size_t i = 0; i < text->length; i++)
		width += ((uint8_t)text->data[i] & 0xc0) != 0x80;
	return width;
}

/* 0 for a column that the table leaves out, as it does those with no value in any row. */
static size_t column_width(const struct listing *listing, size_t rows, size_t index,
			   struct buf *scratch)
{
	const struct column *column = &listing->set.columns[index];
	bool is_file = index == listing->set.count - 1;
	size_t width = 0;

	if (column->wide && index != listing->sort_column &&
	    !(is_file && listing->job->origins.count > 1))
		return 0;
	for (size_t row = 0; row < rows; row++) {
		scratch->length = 0;
		format_cell(scratch, column, &listing->rows.items[row].cells[index], LISTING_TABLE);
		if (listing->rows.items[row].cells[index].known)
			width = max_u64(width, shown_width(scratch));
	}
	return width || !rows ? max_u64(width, title_length(column)) : 0;
}

/* With no cells, the titles. */
static void write_table_line(struct output *out, const struct column_set *set, const size_t *widths,
			     const struct cell *cells, struct buf *scratch)
{
	size_t owed = 0;

	for (size_t i = 0; i < set->count; i++) {
		const struct column *column = &set->columns[i];

		if (!widths[i])
			continue;
		scratch->length = 0;
		for (size_t k = 0; !cells && k < title_length(column); k++)
			buf_addc(scratch, (char)toupper(column->name[k]));
		if (cells)
			format_cell(scratch, column, &cells[i], LISTING_TABLE);

		size_t padding = widths[i] - shown_width(scratch);
		bool left = column->type == CELL_TEXT;

		buf_fill(&out->buf, ' ', owed + (left ? 0 : padding));
		text_put(out, cells ? STYLE_PLAIN : STYLE_BOLD, "%s", buf_string(scratch));
		owed = 2 + (left ? padding : 0);
	}
	text_newline(out);
}

static void write_table(const struct listing *listing, struct output *out, size_t rows)
{
	const struct column_set *set = &listing->set;
	size_t widths[MAX_COLUMNS] = { 0 };
	struct buf scratch = { 0 };

	for (size_t i = 0; i < set->count; i++)
		widths[i] = column_width(listing, rows, i, &scratch);
	write_table_line(out, set, widths, NULL, &scratch);
	for (size_t row = 0; row < rows; row++)
		write_table_line(out, set, widths, listing->rows.items[row].cells, &scratch);
	buf_free(&scratch);
}

static void write_csv_line(struct output *out, const struct column_set *set,
			   const struct cell *cells)
{
	for (size_t i = 0; i < set->count; i++) {
		buf_adds(&out->buf, i ? "," : "");
		if (cells)
			format_cell(&out->buf, &set->columns[i], &cells[i], LISTING_CSV);
		else
			buf_adds(&out->buf, set->columns[i].name);
	}
	text_newline(out);
}

static void write_json_line(struct output *out, const struct column_set *set,
			    const struct cell *cells)
{
	struct json json = { .out = &out->buf };

	json_object(&json, NULL);
	for (size_t i = 0; i < set->count; i++)
		cell_json(&json, &set->columns[i], &cells[i]);
	json_object_end(&json);
	text_newline(out);
}

void listing_write(struct listing *listing, struct output *out, enum listing_format format)
{
	const struct column_set *set = &listing->set;
	size_t rows = min_u64(listing->rows.count, listing->limit);

	if (listing->rows.count)
		qsort_r(listing->rows.items, listing->rows.count, sizeof(struct listed),
			compare_rows, listing);
	if (format == LISTING_TABLE) {
		write_table(listing, out, rows);
		return;
	}
	if (format == LISTING_CSV)
		write_csv_line(out, set, NULL);
	for (size_t row = 0; row < rows; row++)
		(format == LISTING_CSV ? write_csv_line
				       : write_json_line)(out, set, listing->rows.items[row].cells);
}

void listing_free(struct listing *listing)
{
	for (size_t i = 0; i < listing->rows.count; i++)
		free(listing->rows.items[i].cells);
	free(listing->rows.items);
}
