/* The totals of each model, for a person. A model with nothing to say takes no room. */
#include "base/units.h"
#include "view/lives/story.h"
#include "view/report/report.h"
#include "view/text.h"

enum { BAR_WIDTH = 30, QPS_SHOWN = 10 };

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
	struct buf text = { 0 };

	for (enum ending ending = ENDING_REMOTE; ending < ENDING_COUNT; ending++)
		if (totals->endings[ending])
			buf_addf(&text, "%s%s %s", text.length ? ", " : "",
				 show_count(totals->endings[ending]).text, story_ending(ending));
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

	if (!totals->uses && !totals->begun_earlier && !totals->buffers && !has_pool)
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
	if (totals->endless)
		page_row(out, "End not traced",
			 "%s; their driver has no event for it, so leaks and exposure cannot be "
			 "seen",
			 show_count(totals->endless).text);
	if (totals->buffers)
		page_row(out, "Buffer requests",
			 "%s, for regions and for queues; see 'rdmatrace list buffers'",
			 show_count(totals->buffers).text);
	show_histogram(out, "Exposure time", &totals->exposure);
	show_histogram(out, "Invalidation latency", &totals->invalidation);
	show_percentiles(out, "Time to register", &totals->registration);
	if (has_pool)
		page_row(out, "Pool growth",
			 "%s allocated, %s freed; %s refill%s; ran empty %s time%s",
			 show_count(totals->pool.allocated).text,
			 show_count(totals->pool.freed).text, show_count(totals->pool.refills).text,
			 plural(totals->pool.refills), show_count(totals->pool.waits).text,
			 plural(totals->pool.waits));
	show_longest(out, totals);
}

static void show_series(struct output *out, const char *label, const struct series *series,
			uint64_t peak)
{
	static const char levels[] = "_.:-=+*#";
	char line[SERIES_MAX_STEPS + 1] = "";

	if (series->count < 2 || !peak)
		return;
	for (size_t i = 0; i < series->count; i++)
		line[i] =
			levels[series->peaks[i] ? 1 + (size_t)((double)series->peaks[i] /
							       (double)peak * (sizeof(levels) - 3))
						: 0];
	page_row(out, label, "%s", line);
	page_row(out, "", "%s a character from %s; _ is none and # the peak",
		 show_duration(series->step).text, show_time(series->start).text);
}

static void show_pins(struct output *out, const struct pin_totals *totals)
{
	double rate;

	if (!(totals->inserts | totals->lookups | totals->invalidations | totals->evictions |
	      totals->releases))
		return;
	page_heading(out, "Pin cache");
	page_row(out, "Pins", "%s inserted, %s invalidated, %s evicted, %s released",
		 show_count(totals->inserts).text, show_count(totals->invalidations).text,
		 show_count(totals->evictions).text, show_count(totals->releases).text);
	if (pin_hit_rate(totals, &rate))
		page_row(out, "Hit rate",
			 "%.0f%% of %s lookup%s (an estimate: one with no insert counts as a hit)",
			 rate * 100, show_count(totals->lookups).text, plural(totals->lookups));
	page_row(out, "Pinned bytes", "%s at the peak, %s at the end",
		 show_bytes(totals->peak_bytes).text, show_bytes(totals->bytes).text);
	show_series(out, "Over time", &totals->bytes_over_time, totals->peak_bytes);
	show_percentiles(out, "Invalidation to release", &totals->release_delay);
}

static void show_rnr(struct output *out, const struct rnr_totals *totals)
{
	struct buf name = { 0 }, text = { 0 };
	uint64_t qps = totals->qps.count + totals->qps_left_out;

	if (!qps)
		return;
	page_heading(out, "RNR waits");
	page_row(out, "Waits", "%s on %s QP%s, %s lost in all", show_count(totals->waits).text,
		 show_count(qps).text, plural(qps), show_duration(totals->waited).text);
	show_percentiles(out, "Timer lateness", &totals->lateness);
	for (size_t i = 0; i < totals->qps.count && i < QPS_SHOWN; i++) {
		name.length = text.length = 0;
		object_describe(&name, &totals->qps.items[i].object);
		story_describe_qp(&text, &totals->qps.items[i]);
		page_row(out, buf_string(&name), "%s", buf_string(&text));
	}
	if (qps > QPS_SHOWN)
		page_row(out, "", "and %s more; see 'rdmatrace list waits'",
			 show_count(qps - QPS_SHOWN).text);
	buf_free(&name);
	buf_free(&text);
}

void report_summary(struct output *out, const struct analysis *analysis)
{
	show_regions(out, &analysis->regions, analysis_input_totals(analysis).lost);
	show_pins(out, &analysis->pins);
	show_rnr(out, &analysis->rnr);
}
