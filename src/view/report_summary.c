/* The totals of each model, for a person. A model with nothing to say takes no room. */
#include "base/units.h"
#include "view/page.h"
#include "view/report.h"

enum { BAR_WIDTH = 30 };

static void show_percentiles(struct output *out, const char *label,
			     const struct histogram *histogram)
{
	if (histogram->count)
		page_row(out, label, "median %s, 99th percentile %s, maximum %s",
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
		page_text(out, STYLE_PLAIN, "    %8s to %-8s %9s%s",
			  show_duration(bars[i].from).text, show_duration(bars[i].to).text,
			  show_count(bars[i].count).text, bars[i].count ? " " : "");
		buf_fill(&out->buf, '#', (bars[i].count * BAR_WIDTH + tallest - 1) / tallest);
		page_newline(out);
	}
}

static void show_endings(struct output *out, const struct region_totals *totals)
{
	static const char *const words[ENDING_COUNT] = {
		[ENDING_REMOTE] = "invalidated remotely",
		[ENDING_LOCAL] = "invalidated locally",
		[ENDING_NEVER_REGISTERED] = "never registered",
		[ENDING_TEARDOWN] = "at teardown",
		[ENDING_UNSEEN] = "with no invalidation in the trace",
	};
	struct buf text = { 0 };

	for (enum ending ending = ENDING_REMOTE; ending < ENDING_COUNT; ending++)
		if (totals->endings[ending])
			buf_addf(&text, "%s%s %s", text.length ? ", " : "",
				 show_count(totals->endings[ending]).text, words[ending]);
	if (text.length)
		page_row(out, "Ended", "%s", buf_string(&text));
	buf_free(&text);
}

static void show_longest(struct output *out, const struct region_totals *totals)
{
	struct buf object = { 0 };

	for (size_t i = 0; i < totals->longest_count; i++) {
		const struct long_life *life = &totals->longest[i];

		object.length = 0;
		object_describe(&object, &life->object);
		page_row(out, i ? "" : "Longest lived", "%s from %s: %s (%s)",
			 show_duration(life->duration).text, show_time(life->start_time).text,
			 buf_string(&object), life->outcome);
	}
	buf_free(&object);
}

static void show_regions(struct output *out, const struct region_totals *totals, bool lost)
{
	bool has_pool = totals->pool.allocated || totals->pool.freed || totals->pool.refills ||
			totals->pool.waits;

	if (!totals->uses && !totals->begun_earlier && !has_pool)
		return;
	page_heading(out, "Memory regions");
	page_row(out, "Uses", "%s, of %s in all", show_count(totals->uses).text,
		 show_bytes(totals->bytes).text);
	if (totals->begun_earlier)
		page_row(out, "", "and %s whose start is not in the trace",
			 show_count(totals->begun_earlier).text);
	if (totals->peak_bytes) {
		page_row(out, "Peak exposed", "%s%s", show_bytes(totals->peak_bytes).text,
			 lost ? " (uncertain: events were lost)" : "");
		page_row(out, "Live at the end", "%s", show_count(totals->live_at_end).text);
	}
	show_endings(out, totals);
	show_histogram(out, "Exposure time", &totals->exposure);
	show_histogram(out, "Invalidation latency", &totals->invalidation);
	if (has_pool)
		page_row(out, "Pool growth",
			 "%s allocated, %s freed; %s refill%s; ran empty %s time%s",
			 show_count(totals->pool.allocated).text,
			 show_count(totals->pool.freed).text, show_count(totals->pool.refills).text,
			 plural(totals->pool.refills), show_count(totals->pool.waits).text,
			 plural(totals->pool.waits));
	show_longest(out, totals);
}

void report_summary(struct output *out, const struct analysis *analysis)
{
	show_regions(out, &analysis->regions, analysis_input_totals(analysis).lost);
}
