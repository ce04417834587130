#include "model/rnr/display.h"

#include "base/units.h"

enum { QPS_SHOWN = 10, MAX_SUMMARIES = 4096 };

/* clang-format off */
static const struct column columns[] = {
	{ "qpn", CELL_HEX, false }, { "delay_us", CELL_DURATION, false },
	{ "waited_us", CELL_DURATION, false }, { "late_us", CELL_DURATION, false },
	{ 0 },
};
/* clang-format on */

static void fill_cells(const struct life *life, struct cell *cell)
{
	const struct wait *wait = wait_of(life);

	*cell++ = number_if(true, life->object.qpn);
	*cell++ = number_if(wait->delay, wait->delay);
	*cell++ = number_if(true, wait->waited);
	*cell = number_if(wait->has_lateness, wait->lateness);
}

static void draw(const struct life *life, struct bar *bar)
{
	if (!wait_of(life)->expired_at)
		return;
	bar->arrow = "timer expiry";
	bar->arrow_time = (struct stretch){ life->start_time, wait_of(life)->expired_at };
}

static void name_track(const struct life *life, struct buf *out)
{
	buf_addf(out, "RNR waits of QP 0x%x", life->object.qpn);
}

static void tell(const struct life *life, struct story *story)
{
	const struct wait *wait = wait_of(life);
	struct rows *rows = &story->rows;

	rows_add(rows, "Waited", "%s, of %s that the peer asked for",
		 show_duration(wait->waited).text, show_duration(wait->delay).text);
	if (wait->has_lateness)
		rows_add(rows, "Timer", "fired %s%s after its deadline",
			 wait->lateness_is_exact ? "" : "about ",
			 show_duration(wait->lateness).text);
}

const struct life_class wait_class = {
	.name = "wait",
	.plural = "waits",
	.title = "RNR wait",
	.help = "each wait after an RNR NAK",
	.columns = columns,
	.cells = fill_cells,
	.phases = (const struct phase_kind[]){ { "waiting", ROLE_WAITING }, { 0 } },
	.draw = draw,
	.name_track = name_track,
	.charts =
		(const struct chart[]){
			{ "rnr", "RNR time lost so far", CHART_TIME, ROLE_WAITING, NULL }, { 0 } },
	.tell = tell,
};

static int compare_qps(const void *left, const void *right)
{
	const struct rnr_summary *a = left, *b = right;

	if ((a->outcome == RNR_EXHAUSTED) != (b->outcome == RNR_EXHAUSTED))
		return a->outcome == RNR_EXHAUSTED ? -1 : 1;
	if (a->waited != b->waited)
		return a->waited > b->waited ? -1 : 1;
	return a->first_time < b->first_time ? -1 : a->first_time > b->first_time;
}

static void rank(void *state)
{
	struct rnr_totals *totals = state;

	if (totals->qps.count)
		qsort(totals->qps.items, totals->qps.count, sizeof(struct rnr_summary),
		      compare_qps);
	if (totals->qps.count > MAX_SUMMARIES) {
		totals->qps_left_out += totals->qps.count - MAX_SUMMARIES;
		totals->qps.count = MAX_SUMMARIES;
	}
}

void rnr_totals_add(struct rnr_totals *totals, const struct rnr_summary *qp)
{
	if (totals->qps.count == 2 * MAX_SUMMARIES)
		rank(totals);
	*vector_push(&totals->qps) = *qp;
}

static void add_totals(void *sum, const void *other)
{
	struct rnr_totals *totals = sum;
	const struct rnr_totals *more = other;

	totals->waits += more->waits;
	totals->waited += more->waited;
	totals->qps_left_out += more->qps_left_out;
	histogram_add_all(&totals->lateness, &more->lateness);
	for (size_t i = 0; i < more->qps.count; i++)
		rnr_totals_add(totals, &more->qps.items[i]);
}

static void release_totals(void *totals)
{
	free(((struct rnr_totals *)totals)->qps.items);
}

static void describe_qp(struct buf *out, const struct rnr_summary *qp)
{
	buf_addf(out, "%s: %s wait%s", rnr_outcome_name(qp->outcome), show_count(qp->waits).text,
		 plural(qp->waits));
	if (qp->waits)
		buf_addf(out, ", %s lost, delay %s", show_duration(qp->waited).text,
			 show_duration(qp->delay).text);
	if (qp->has_lateness)
		buf_addf(out, ", timer at most %s late", show_duration(qp->worst_lateness).text);
}

static size_t count_qps(const void *totals)
{
	return ((const struct rnr_totals *)totals)->qps.count;
}

static bool has_qps(const void *totals)
{
	return count_qps(totals);
}

static const struct object *qp_entry(const void *totals, size_t place, struct cell *cells)
{
	const struct rnr_summary *qp = &((const struct rnr_totals *)totals)->qps.items[place];

	cells[0] = number_if(true, qp->waits);
	cells[1] = number_if(true, qp->waited);
	cells[2] = number_if(true, qp->delay);
	cells[3] = number_if(qp->has_lateness, qp->worst_lateness);
	cells[4] = text_cell(rnr_outcome_name(qp->outcome));
	return &qp->object;
}

static void describe_entry(const void *totals, size_t place, struct buf *out)
{
	describe_qp(out, &((const struct rnr_totals *)totals)->qps.items[place]);
}

/* clang-format off */
static const struct ranking qps_that_waited = {
	.columns = (const struct column[]){
		{ "waits", CELL_NUMBER, false }, { "waited_us", CELL_DURATION, false },
		{ "delay_us", CELL_DURATION, false }, { "max_late_us", CELL_DURATION, false },
		{ "outcome", CELL_TEXT, false }, { 0 },
	},
	.count = count_qps,
	.entry = qp_entry,
	.explained_by = HAS_QPN,
	.describe = describe_entry,
};

#define AT(member) .offset = offsetof(struct rnr_totals, member)

static const struct figure figures[] = {
	{ "rnr.waits", FIGURE_NUMBER, AT(waits), .label = "RNR waits", .is_shown = has_qps, .checked = "RNR wait" },
	{ "rnr.waited_us", FIGURE_DURATION, AT(waited), .label = "lost in waits", .is_shown = has_qps },
	{ "rnr.qps", FIGURE_RANKING, .ranking = &qps_that_waited, .label = "QPs that waited" },
	{ "rnr.qps_left_out", FIGURE_NUMBER, AT(qps_left_out) },
	{ "timing.timer_lateness", FIGURE_HISTOGRAM, AT(lateness), .label = "RNR timer lateness",
	  .metric = "rnr_timer_lateness_seconds", .help = "How late RNR timers fired." },
	{ 0 },
};
/* clang-format on */

static const struct meter time_lost = {
	.name = "rnr",
	.title = "RNR-LOST",
	.meaning = "Time spent waiting after RNR NAKs, in all",
	.label = "RNR time lost",
	.unit = "wait",
	.count_metric = "rnr_waits_total",
	.count_help = "Waits after a receiver-not-ready NAK.",
	.sum_metric = "rnr_wait_seconds_total",
	.sum_help = "Time lost in those waits.",
};

static void summarise(const void *state, bool lost, struct rows *rows)
{
	const struct rnr_totals *totals = state;
	struct buf name = { 0 }, text = { 0 };
	uint64_t qps = totals->qps.count + totals->qps_left_out;

	(void)lost;
	if (!qps)
		return;
	rows_add(rows, "Waits", "%s on %s QP%s, %s lost in all", show_count(totals->waits).text,
		 show_count(qps).text, plural(qps), show_duration(totals->waited).text);
	rows_add_percentiles(rows, "Timer lateness", &totals->lateness);
	for (size_t i = 0; i < totals->qps.count && i < QPS_SHOWN; i++) {
		name.length = text.length = 0;
		object_describe(&name, &totals->qps.items[i].object);
		describe_qp(&text, &totals->qps.items[i]);
		rows_add(rows, buf_string(&name), "%s", buf_string(&text));
	}
	if (qps > QPS_SHOWN)
		rows_add(rows, "", "and %s more; see 'rdmatrace list waits'",
			 show_count(qps - QPS_SHOWN).text);
	buf_free(&name);
	buf_free(&text);
}

/* It has no state of its own: the RNR model feeds it. */
const struct model wait_model = {
	.totals_size = sizeof(struct rnr_totals),
	.add_totals = add_totals,
	.arrange_totals = rank,
	.release_totals = release_totals,
	.life = &wait_class,
	.figures = figures,
	.meter = &time_lost,
	.heading = "RNR waits",
	.summarise = summarise,
};
