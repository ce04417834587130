#include "model/pin/display.h"

#include "base/units.h"

/* clang-format off */
static const struct column columns[] = {
	{ "addr", CELL_HEX, false }, { "len", CELL_NUMBER, false },
	{ "refcount", CELL_NUMBER, false }, { "duration_us", CELL_DURATION, false },
	{ "release_delay_us", CELL_DURATION, false },
	{ 0 },
};
/* clang-format on */

static void fill_cells(const struct life *life, struct cell *cell)
{
	const struct pin *pin = pin_of(life);

	*cell++ = number_if(true, life->object.addr);
	*cell++ = number_if(true, life->object.len);
	*cell++ = number_if(pin->has_refcount, pin->refcount);
	*cell++ = life_duration(life);
	*cell = number_if(pin->invalidated_at && life->end == LIFE_ENDED,
			  elapsed(pin->invalidated_at, life->last_time));
}

enum { PINNED, INVALIDATED };

static const struct phase_kind phases[] = {
	[PINNED] = { "pinned", ROLE_HELD },
	[INVALIDATED] = { "being invalidated", ROLE_ENDING },
	{ 0 },
};

static void draw(const struct life *life, struct bar *bar)
{
	bar_enter(bar, &phases[INVALIDATED], pin_of(life)->invalidated_at);
	bar_point_at_end(bar, life, "release");
}

static bool holds_bytes(const struct life *life, struct stretch *extent)
{
	/* With no release traced, a cached pin counts until the end. */
	if (life->end == LIFE_END_UNTRACED && pin_of(life)->counted)
		extent->end = life->object.trace->last_time;
	return life->start_seen;
}

static const struct chart charts[] = {
	{ "pinned", "Bytes pinned", CHART_BYTES, ROLE_HELD, holds_bytes },
	REGISTRATIONS_CHART,
	{ 0 },
};

const struct life_class pin_class = {
	.name = "pin",
	.plural = "pins",
	.title = "Pin",
	.help = "each pin in a cache",
	.columns = columns,
	.cells = fill_cells,
	.phases = phases,
	.draw = draw,
	.charts = charts,
};

/* Takes each lookup that no insert followed for a hit. False if there were no lookups. */
static bool hit_rate(const void *state, double *rate)
{
	const struct pin_totals *totals = state;

	*rate = totals->lookups ? (double)elapsed(totals->inserts, totals->lookups) /
					  (double)totals->lookups
				: 0;
	return totals->lookups;
}

static bool has_pins(const void *state)
{
	const struct pin_totals *totals = state;

	return totals->inserts || totals->releases;
}

/* clang-format off */
#define AT(member) .offset = offsetof(struct pin_totals, member)

const struct figure pin_figures[] = {
	{ "pins.inserts", FIGURE_NUMBER, AT(inserts), .label = "pins inserted", .is_shown = has_pins, .checked = "pin" },
	{ "pins.lookups", FIGURE_NUMBER, AT(lookups) },
	{ "pins.invalidations", FIGURE_NUMBER, AT(invalidations), .label = "invalidated", .is_shown = has_pins },
	{ "pins.evictions", FIGURE_NUMBER, AT(evictions), .label = "evicted", .is_shown = has_pins },
	{ "pins.releases", FIGURE_NUMBER, AT(releases), .label = "released", .is_shown = has_pins },
	{ "pins.peak_bytes", FIGURE_BYTES, AT(bytes.peak), .label = "pinned at the peak", .is_shown = has_pins },
	{ "pins.bytes_at_end", FIGURE_BYTES, AT(bytes.now) },
	{ "pins.live_at_end", FIGURE_NUMBER, AT(live_at_end) },
	{ "pins.estimated_hit_rate", FIGURE_SHARE, .share = hit_rate, .label = "hit rate, estimated" },
	{ "timing.pin_release_delay", FIGURE_HISTOGRAM, AT(release_delay), .label = "From invalidation to release",
	  .metric = "pin_release_seconds", .help = "From a pin's invalidation to its release." },
	{ "timing.pinned_bytes", FIGURE_SERIES, AT(bytes.over_time) },
	{ 0 },
};
/* clang-format on */

void pin_summarise(const void *state, bool lost, struct rows *rows)
{
	const struct pin_totals *totals = state;
	double rate;

	(void)lost;
	if (!(totals->inserts | totals->lookups | totals->invalidations | totals->evictions |
	      totals->releases))
		return;
	rows_add(rows, "Pins", "%s inserted, %s invalidated, %s evicted, %s released",
		 show_count(totals->inserts).text, show_count(totals->invalidations).text,
		 show_count(totals->evictions).text, show_count(totals->releases).text);
	if (hit_rate(totals, &rate))
		rows_add(rows, "Hit rate",
			 "%.0f%% of %s lookup%s (an estimate: one with no insert counts as a hit)",
			 rate * 100, show_count(totals->lookups).text, plural(totals->lookups));
	rows_add(rows, "Pinned bytes", "%s at the peak, %s at the end",
		 show_bytes(totals->bytes.peak).text, show_bytes(totals->bytes.now).text);
	if (totals->bytes.peak)
		rows_add_series(rows, "Over time", &totals->bytes.over_time);
	rows_add_percentiles(rows, "Invalidation to release", &totals->release_delay);
}
