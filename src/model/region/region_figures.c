/* The totals over all regions, as every output shows them. */
#include "base/units.h"
#include "model/region/region.h"

static bool has_uses(const void *totals)
{
	return ((const struct region_totals *)totals)->uses;
}

static bool has_peak(const void *totals)
{
	return ((const struct region_totals *)totals)->live_bytes.peak;
}

static size_t count_longest(const void *totals)
{
	return ((const struct region_totals *)totals)->longest_count;
}

static const struct object *longest_entry(const void *totals, size_t place, struct cell *cells)
{
	const struct long_life *life = &((const struct region_totals *)totals)->longest[place];

	cells[0] = number_if(true, life->start_time);
	cells[1] = number_if(true, life->duration);
	cells[2] = text_cell(life->outcome);
	return &life->object;
}

/* clang-format off */
static const struct ranking longest = {
	.columns = (const struct column[]){
		{ "start", CELL_TIME, false }, { "duration_us", CELL_DURATION, false },
		{ "outcome", CELL_TEXT, false }, { 0 },
	},
	.count = count_longest,
	.entry = longest_entry,
};

#define AT(member) .offset = offsetof(struct region_totals, member)

static const struct figure figures[] = {
	{ "regions.uses", FIGURE_NUMBER, AT(uses), .label = "region uses" },
	{ "regions.bytes", FIGURE_BYTES, AT(bytes), .label = "registered in all", .is_shown = has_uses },
	{ "regions.peak_bytes", FIGURE_BYTES, AT(live_bytes.peak), .label = "exposed at the peak", .suffers_from_loss = true },
	{ "regions.live_at_end", FIGURE_NUMBER, AT(live_at_end), .label = "live at the end", .is_shown = has_peak },
	{ "regions.begun_earlier", FIGURE_NUMBER, AT(begun_earlier) },
	{ "regions.end_untraced", FIGURE_NUMBER, AT(endless) },
	{ "regions.buffers", FIGURE_NUMBER, AT(buffers) },
	{ "regions.ended.remote", FIGURE_NUMBER, AT(endings[ENDING_REMOTE]), .label = "invalidated remotely" },
	{ "regions.ended.local", FIGURE_NUMBER, AT(endings[ENDING_LOCAL]), .label = "invalidated locally" },
	{ "regions.ended.never-registered", FIGURE_NUMBER, AT(endings[ENDING_NEVER_REGISTERED]) },
	{ "regions.ended.teardown", FIGURE_NUMBER, AT(endings[ENDING_TEARDOWN]) },
	{ "regions.ended.unseen", FIGURE_NUMBER, AT(endings[ENDING_UNSEEN]) },
	{ "regions.ended.deregistered", FIGURE_NUMBER, AT(endings[ENDING_DEREGISTERED]) },
	{ "regions.ended.leaked", FIGURE_NUMBER, AT(endings[ENDING_EXIT]) },
	{ "regions.pool.allocated", FIGURE_NUMBER, AT(pool.allocated) },
	{ "regions.pool.freed", FIGURE_NUMBER, AT(pool.freed) },
	{ "regions.pool.refills", FIGURE_NUMBER, AT(pool.refills) },
	{ "regions.pool.ran_empty", FIGURE_NUMBER, AT(pool.waits) },
	{ "timing.exposure", FIGURE_HISTOGRAM, AT(exposure), .label = "Exposure time",
	  .metric = "exposure_seconds", .help = "How long regions were open to a peer." },
	{ "timing.invalidation_latency", FIGURE_HISTOGRAM, AT(invalidation), .label = "Invalidation latency",
	  .metric = "invalidation_seconds", .help = "From posting a local invalidation to its completion." },
	{ "timing.registration", FIGURE_HISTOGRAM, AT(registration), .label = "Time to register",
	  .metric = "registration_seconds", .help = "How long registering took." },
	{ "timing.longest_regions", FIGURE_RANKING, .ranking = &longest },
	{ 0 },
};
/* clang-format on */

static const struct meter exposure = {
	.name = "exposure",
	.title = "EXPOSURE",
	.meaning = "How long a region was open to the peer, on average",
	.shows_mean = true,
	.label = "Exposure",
	.sum_metric = "exposed_seconds_total",
	.sum_help = "Time that ended regions were open to a peer.",
};

static void show_endings(struct rows *rows, const struct region_totals *totals)
{
	struct buf text = { 0 };

	for (enum ending ending = ENDING_REMOTE; ending < ENDING_COUNT; ending++)
		if (totals->endings[ending])
			buf_addf(&text, "%s%s %s", text.length ? ", " : "",
				 show_count(totals->endings[ending]).text, ending_words(ending));
	if (text.length)
		rows_add(rows, "Ended", "%s", buf_string(&text));
	buf_free(&text);
}

static void show_longest(struct rows *rows, const struct region_totals *totals)
{
	struct buf object = { 0 };

	for (size_t i = 0; i < totals->longest_count; i++) {
		const struct long_life *life = &totals->longest[i];

		object.length = 0;
		object_describe(&object, &life->object);
		rows_add(rows, i ? "" : "Longest lived", "%s from %s: %s (%s)",
			 show_duration(life->duration).text, show_time(life->start_time).text,
			 buf_string(&object), life->outcome);
	}
	buf_free(&object);
}

static void summarise(const void *state, bool lost, struct rows *rows)
{
	const struct region_totals *totals = state;
	bool has_pool = totals->pool.allocated || totals->pool.freed || totals->pool.refills ||
			totals->pool.waits;

	if (!totals->uses && !totals->begun_earlier && !totals->buffers && !has_pool)
		return;
	rows_add(rows, "Uses", "%s, of %s in all", show_count(totals->uses).text,
		 show_bytes(totals->bytes).text);
	if (totals->begun_earlier)
		rows_add(rows, "", "and %s whose start is not in the trace",
			 show_count(totals->begun_earlier).text);
	if (totals->live_bytes.peak) {
		rows_add(rows, "Peak exposed", "%s%s", show_bytes(totals->live_bytes.peak).text,
			 lost ? " (uncertain: events were lost)" : "");
		rows_add(rows, "Live at the end", "%s", show_count(totals->live_at_end).text);
	}
	show_endings(rows, totals);
	if (totals->endless)
		rows_add(rows, "End not traced",
			 "%s; their driver has no event for it, so leaks and exposure cannot be "
			 "seen",
			 show_count(totals->endless).text);
	if (totals->buffers)
		rows_add(rows, "Buffer requests",
			 "%s, for regions and for queues; see 'rdmatrace list buffers'",
			 show_count(totals->buffers).text);
	rows_add_histogram(rows, "Exposure time", &totals->exposure);
	rows_add_histogram(rows, "Invalidation latency", &totals->invalidation);
	rows_add_percentiles(rows, "Time to register", &totals->registration);
	if (has_pool)
		rows_add(rows, "Pool growth",
			 "%s allocated, %s freed; %s refill%s; ran empty %s time%s",
			 show_count(totals->pool.allocated).text,
			 show_count(totals->pool.freed).text, show_count(totals->pool.refills).text,
			 plural(totals->pool.refills), show_count(totals->pool.waits).text,
			 plural(totals->pool.waits));
	show_longest(rows, totals);
}

/* It has no state of its own: the models of each way to register feed it. */
const struct model region_model = {
	.totals_size = sizeof(struct region_totals),
	.add_totals = region_add_totals,
	.life = &region_class,
	.figures = figures,
	.gauge = &(const struct gauge_kind){ "registered",
					     offsetof(struct region_totals, live_bytes) },
	.meter = &exposure,
	.heading = "Memory regions",
	.summarise = summarise,
};
