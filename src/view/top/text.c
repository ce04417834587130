#include "view/top/text.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/units.h"
#include "view/report/report.h"
#include "view/text.h"

enum { COMMAND_ROOM = 12, WIDEST_DEVICE = 24 };

static const double NEAR_LIMIT = 0.9;

static const struct heading {
	const char *title;
	unsigned width; /* at least, so that columns seldom move */
	const char *meaning;
} columns[TOP_COLUMN_COUNT] = {
	{ "PID", 6, "The process, or - for a user in the kernel" },
	{ "DEVICE", 6, "- if the events name none" },
	{ "LIVE", 5, HELD_MEANING },
	{ "PINNED", 6, "Their length" },
	{ "LIMIT", 5, "The process's memlock limit: none, or ? if the trace does not say" },
	{ "USE", 4, "What the process has pinned on all devices, against that limit" },
	{ "REG/S", 6, "Registrations a second since the frame before" },
	[TOP_COMMAND] = { "COMMAND", 0, "A user in the kernel is in brackets" },
};

/* With no title if the column is left out. */
static struct heading heading_of(enum top_column column)
{
	const struct meter *meter = top_column_meter(column);

	return meter ? (struct heading){ meter->title, (unsigned)strlen(meter->title),
					 meter->meaning }
		     : columns[column];
}

/* A cell has no space in it, for awk: "1.25ms", and "3.0M" for "3.0 MiB". */
static struct shown squeeze(struct shown shown)
{
	char *space = strchr(shown.text, ' '), *binary;

	if (space)
		memmove(space, space + 1, strlen(space));
	if ((binary = strstr(shown.text, "iB")))
		*binary = '\0';
	return shown;
}

static struct shown show_rate(uint64_t count, uint64_t interval)
{
	double rate = interval ? (double)count * (double)NS_PER_S / (double)interval : 0;

	return count && !interval ? show_as("-") : show_as("%.*f", count && rate < 10, rate);
}

static struct shown show_limit(const struct top_row *row)
{
	if (!row->process.has_memlock)
		return show_as(row->holder.pid < 0 ? "-" : "?");
	return row->process.memlock == UINT64_MAX ? show_as("none")
						  : squeeze(show_bytes(row->process.memlock));
}

static struct shown show_cell(const struct top_frame *frame, const struct top_row *row,
			      enum top_column column)
{
	const struct holder *holder = &row->holder;

	switch (column) {
	case TOP_PID:
		return holder->pid < 0 ? show_as("-") : show_as("%" PRId32, holder->pid);
	case TOP_DEVICE:
		return show_as("%.*s", WIDEST_DEVICE, holder->device ? holder->device : "-");
	case TOP_LIVE:
		return show_as("%" PRIu64, holder->live);
	case TOP_PINNED:
		return squeeze(show_bytes(holder->live_bytes));
	case TOP_LIMIT:
		return show_limit(row);
	case TOP_USE:
		return top_row_use(row) < 0 ? show_as("-")
					    : show_as("%.0f%%", 100 * top_row_use(row));
	case TOP_RATE:
		return show_rate(row->new_registrations, frame->interval);
	default:
		return holder->tallies[column - TOP_METERS].count
			       ? squeeze(show_duration(top_row_reading(row, column)))
			       : show_as("-");
	}
}

/* Leaves the column out if the line is still too long. */
static void spare(struct top_layout *layout, enum top_column column, unsigned *needed,
		  unsigned width)
{
	if (*needed <= width || !layout->widths[column])
		return;
	*needed -= layout->widths[column] + 1;
	layout->widths[column] = 0;
}

struct top_layout top_lay_out(const struct top_frame *frame, unsigned width)
{
	static const enum top_column spared_last[] = { TOP_DEVICE, TOP_RATE, TOP_USE, TOP_LIVE };
	struct top_layout layout = { 0 };
	unsigned needed = COMMAND_ROOM;

	for (enum top_column column = 0; column < TOP_COMMAND;
	     column = top_column_after(column, 1)) {
		uint64_t widest = heading_of(column).width;

		for (size_t i = 0; i < frame->rows.count; i++)
			widest = max_u64(
				widest,
				strlen(show_cell(frame, &frame->rows.items[i], column).text));
		layout.widths[column] = (unsigned)widest;
		needed += layout.widths[column] + 1;
	}
	spare(&layout, TOP_LIMIT, &needed, width);
	for (enum top_column column = TOP_METERS; column < TOP_COMMAND; column++)
		spare(&layout, column, &needed, width);
	for (size_t i = 0; i < ARRAY_SIZE(spared_last); i++)
		spare(&layout, spared_last[i], &needed, width);
	return layout;
}

static void write_cell(struct output *out, const struct top_layout *layout, enum top_column column,
		       enum style style, const char *text)
{
	int width = (int)layout->widths[column];

	if (width)
		text_put(out, style, "%*s ", column == TOP_DEVICE ? -width : width, text);
}

void top_write_titles(struct output *out, const struct top_layout *layout)
{
	for (enum top_column column = 0; column < TOP_COMMAND; column++)
		write_cell(out, layout, column, STYLE_BOLD, heading_of(column).title);
	text_put(out, STYLE_BOLD, "%s", columns[TOP_COMMAND].title);
	text_newline(out);
}

void top_write_row(struct output *out, const struct top_frame *frame,
		   const struct top_layout *layout, const struct top_row *row)
{
	enum style style = row->process.has_ended ? STYLE_DIM : STYLE_PLAIN;

	for (enum top_column column = 0; column < TOP_COMMAND; column++)
		write_cell(out, layout, column,
			   column == TOP_USE && top_row_use(row) >= NEAR_LIMIT ? STYLE_WARNING
									       : style,
			   show_cell(frame, row, column).text);
	text_put(out, style, "%s%s", row->name, row->process.has_ended ? " (ended)" : "");
	text_newline(out);
}

void top_write_status(struct output *out, const struct top_frame *frame)
{
	const struct input_totals *totals = &frame->totals;
	uint64_t seconds = frame->time / NS_PER_S;

	text_put(out, STYLE_BOLD, "rdmatrace top");
	if (frame->is_replay)
		text_put(out, STYLE_PLAIN, "  %s %s", frame->is_last ? "end" : "at",
			 show_time(frame->time).text);
	else
		text_put(out, STYLE_PLAIN, "  live %" PRIu64 ":%02" PRIu64 ":%02" PRIu64,
			 seconds / 3600, seconds / 60 % 60, seconds % 60);
	text_put(out, STYLE_PLAIN, "  %s event%s, %s/s, ", show_count(totals->rdma_events).text,
		 plural(totals->rdma_events), show_rate(frame->new_events, frame->interval).text);
	text_put(out, totals->lost ? STYLE_WARNING : STYLE_PLAIN, "%s lost",
		 totals->lost && !totals->lost_events ? "some"
						      : show_count(totals->lost_events).text);
	text_newline(out);
}

void top_write_verdict(struct output *out, const struct top_frame *frame)
{
	if (top_frame_awaits_events(frame))
		text_prose(out, 0, "", "No RDMA events yet.");
	else
		report_verdict(out, frame->job);
}

void top_write_finding(struct output *out, const struct finding *finding)
{
	text_put(out, level_style(finding->level), "%s: ", level_name(finding->level));
	text_put(out, STYLE_BOLD, "%s", rule_texts[finding->rule].name);
	if (finding->count > 1)
		text_put(out, STYLE_PLAIN, " x%s", show_count(finding->count).text);
	if (finding->evidence.count)
		text_put(out, STYLE_PLAIN, " at %s", show_time(finding->time).text);
	text_put(out, STYLE_PLAIN, ": %.*s", (int)strcspn(finding->message, "\n"),
		 finding->message);
	text_newline(out);
}

void top_write_frame(struct output *out, const struct top_frame *frame)
{
	struct top_layout layout = top_lay_out(frame, UINT_MAX);

	top_write_status(out, frame);
	top_write_titles(out, &layout);
	for (size_t i = 0; i < frame->rows.count; i++)
		top_write_row(out, frame, &layout, &frame->rows.items[i]);
	top_write_verdict(out, frame);
	for (size_t i = 0; i < frame->findings.count; i++)
		top_write_finding(out, frame->findings.items[i]);
	text_newline(out);
}

static void write_process(struct output *out, const struct top_row *row)
{
	const struct process_facts *process = &row->process;

	text_row(out, "Cgroup", "%s", process->cgroup ? process->cgroup : "unknown");
	text_row(out, "Memlock limit", "%s",
		 !process->has_memlock		  ? "unknown"
		 : process->memlock == UINT64_MAX ? "none"
						  : show_bytes(process->memlock).text);
	text_row(out, "Pinned on all devices", "%s%s", show_bytes(row->process_bytes).text,
		 top_row_use(row) < 0
			 ? ""
			 : show_as(", %.0f%% of the limit", 100 * top_row_use(row)).text);
}

static void write_tally(struct output *out, const struct meter *meter, const struct tally *tally)
{
	if (meter->shows_mean)
		text_row(out, meter->label, "mean %s, longest %s, of %s",
			 show_duration(tally->sum / tally->count).text,
			 show_duration(tally->most).text, show_count(tally->count).text);
	else
		text_row(out, meter->label, "%s in %s %s%s", show_duration(tally->sum).text,
			 show_count(tally->count).text, meter->unit, plural(tally->count));
}

static void write_figures(struct output *out, const struct top_frame *frame,
			  const struct top_row *row)
{
	const struct holder *holder = &row->holder;

	text_row(out, HELD_LABEL, "%s, %s", show_count(holder->live).text,
		 show_bytes(holder->live_bytes).text);
	text_row(out, "Registrations", "%s; now %s a second",
		 show_count(holder->registrations).text,
		 show_rate(row->new_registrations, frame->interval).text);
	for_each_model(id)
		if (holder->tallies[id].count)
			write_tally(out, models[id]->meter, &holder->tallies[id]);
	text_row(out, "Last active", "%s", show_time(holder->last_time).text);
}

void top_write_detail(struct output *out, const struct top_frame *frame, const struct top_row *row)
{
	size_t shown = 0;

	text_put(out, STYLE_BOLD, "%s, %s%s", row->name,
		 row->holder.pid < 0 ? "in the kernel"
				     : show_as("pid %" PRId32, row->holder.pid).text,
		 row->process.has_ended ? " (ended)" : "");
	text_newline(out);
	if (frame->is_replay)
		text_row(out, "Recording", "%s", row->trace->name);
	text_row(out, "Device", "%s", row->holder.device ? row->holder.device : "unknown");
	if (row->holder.pid >= 0)
		write_process(out, row);
	write_figures(out, frame, row);
	for (size_t i = 0; i < frame->findings.count; i++) {
		if (!top_row_has_finding(frame, row, frame->findings.items[i]))
			continue;
		if (!shown++ && row->holder.pid < 0)
			text_heading(out, "Findings here that belong to no process");
		report_finding(out, frame->job, frame->findings.items[i]);
	}
	if (!shown)
		text_heading(out, "No finding names it.");
}

static void write_term(struct output *out, const char *term, const char *meaning)
{
	text_prose(out, 2, show_as("%-12s", term).text, meaning);
}

void top_write_help(struct output *out)
{
	static const char *const keys[][2] = {
		{ "Up Down", "Move or scroll; also k j, PgUp PgDn, and Home End" },
		{ "Tab", "Go between the table and the findings" },
		{ "Enter", "Open the details; Esc goes back" },
		{ "< >", "Sort by the column before, or the next (also s)" },
		{ "r", "Reverse the order" },
		{ "Space p", "Pause the screen; live tracing goes on" },
		{ "? h", "This help" },
		{ "q Ctrl-C", "Quit" },
	};

	text_put(out, STYLE_BOLD, "Keys");
	text_newline(out);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		write_term(out, keys[i][0], keys[i][1]);
	text_heading(out, "Columns");
	for (enum top_column column = 0; column < TOP_COLUMN_COUNT; column++)
		if (heading_of(column).title)
			write_term(out, heading_of(column).title, heading_of(column).meaning);
}
