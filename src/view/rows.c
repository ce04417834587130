#include "view/rows.h"

#include "base/units.h"
#include "view/text.h"

enum { BAR_WIDTH = 30 };

static void show_percentiles(struct output *out, const char *label,
			     const struct histogram *histogram)
{
	text_row(out, label, "median %s, 99th percentile %s, maximum %s",
		 show_duration(histogram_percentile(histogram, 50)).text,
		 show_duration(histogram_percentile(histogram, 99)).text,
		 show_duration(histogram->max).text);
}

static void show_histogram(struct output *out, const char *label, const struct histogram *histogram)
{
	struct histogram_bar bars[HISTOGRAM_MAX_BARS];
	size_t count = histogram_bars(histogram, bars);
	uint64_t tallest = 1;

	show_percentiles(out, label, histogram);
	for (size_t i = 0; i < count; i++)
		tallest = max_u64(tallest, bars[i].count);
	for (size_t i = 0; count > 1 && i < count; i++) {
		text_put(out, STYLE_PLAIN, "    %8s to %-8s %9s%s",
			 show_duration(bars[i].from).text, show_duration(bars[i].to).text,
			 show_count(bars[i].count).text, bars[i].count ? " " : "");
		buf_fill(&out->buf, '#', (bars[i].count * BAR_WIDTH + tallest - 1) / tallest);
		text_newline(out);
	}
}

static void show_series(struct output *out, const char *label, const struct series *series)
{
	static const char levels[] = "_.:-=+*#";
	char line[SERIES_MAX_STEPS + 1] = "";
	uint64_t peak = 1;

	for (size_t i = 0; i < series->count; i++)
		peak = max_u64(peak, series->peaks[i]);
	for (size_t i = 0; i < series->count; i++)
		line[i] =
			levels[series->peaks[i] ? 1 + (size_t)((double)series->peaks[i] /
							       (double)peak * (sizeof(levels) - 3))
						: 0];
	text_row(out, label, "%s", line);
	text_row(out, "", "%s a character from %s; _ is none and # the peak",
		 show_duration(series->step).text, show_time(series->start).text);
}

void text_rows(struct output *out, const struct rows *rows)
{
	for (size_t i = 0; i < rows->list.count; i++) {
		const struct row *row = &rows->list.items[i];

		if (row->kind == ROW_PERCENTILES)
			show_percentiles(out, row->label, row->durations);
		else if (row->kind == ROW_HISTOGRAM)
			show_histogram(out, row->label, row->durations);
		else if (row->kind == ROW_SERIES)
			show_series(out, row->label, row->series);
		else
			text_row(out, row->label, "%s", row->text);
	}
}
