#include "model/core/rows.h"

#include "base/buf.h"

static struct row *add(struct rows *rows, enum row_kind kind, const char *label)
{
	struct row *row = vector_push(&rows->list);

	*row = (struct row){ .kind = kind, .label = xstrdup(label) };
	return row;
}

void rows_add(struct rows *rows, const char *label, const char *format, ...)
{
	struct buf text = { 0 };
	va_list args;

	va_start(args, format);
	buf_addv(&text, format, args);
	va_end(args);
	add(rows, ROW_TEXT, label)->text = buf_string(&text);
}

void rows_add_percentiles(struct rows *rows, const char *label, const struct histogram *durations)
{
	if (durations->count)
		add(rows, ROW_PERCENTILES, label)->durations = durations;
}

void rows_add_histogram(struct rows *rows, const char *label, const struct histogram *durations)
{
	if (durations->count)
		add(rows, ROW_HISTOGRAM, label)->durations = durations;
}

void rows_add_series(struct rows *rows, const char *label, const struct series *series)
{
	if (series->count > 1)
		add(rows, ROW_SERIES, label)->series = series;
}

void rows_free(struct rows *rows)
{
	for (size_t i = 0; i < rows->list.count; i++) {
		free(rows->list.items[i].label);
		free(rows->list.items[i].text);
	}
	free(rows->list.items);
}
