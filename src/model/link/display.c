#include "model/link/display.h"

#include "base/units.h"

static struct port_row *row_of(struct link_totals *totals, struct row_name name)
{
	return table_row(&totals->ports, name, sizeof(struct port_row));
}

struct port_row *port_row_of(struct origin *origin, struct port_name name)
{
	const char *number =
		analysis_intern(origin->analysis, span_of(show_as("%u", name.number).text));

	return row_of(origin->totals[MODEL_link], (struct row_name){ name.device, number });
}

static const struct port_row *row_at(const void *totals, size_t place)
{
	return (const void *)((const struct link_totals *)totals)->ports.rows.items[place];
}

static size_t count_ports(const void *totals)
{
	return ((const struct link_totals *)totals)->ports.rows.count;
}

void link_add_totals(void *sum, const void *other)
{
	for (size_t i = 0; i < count_ports(other); i++) {
		const struct port_row *more = row_at(other, i);
		struct port_row *row = row_of(sum, more->name);

		row->is_up |= more->is_up;
		row->downs += more->downs;
		for (size_t kind = 0; kind < COUNTER_KIND_COUNT; kind++)
			row->rises[kind] += more->rises[kind];
	}
}

void link_release_totals(void *totals)
{
	table_free(&((struct link_totals *)totals)->ports);
}

static const struct object *port_entry(const void *totals, size_t place, struct cell *cell)
{
	const struct port_row *row = row_at(totals, place);

	*cell++ = text_cell(row->name.first);
	*cell++ = text_cell(row->name.second);
	*cell++ = number_if(true, row->is_up);
	*cell++ = number_if(true, row->downs);
	*cell++ = number_if(true, row->rises[COUNTER_TIMEOUT]);
	*cell++ = number_if(true, row->rises[COUNTER_SEQUENCE]);
	*cell++ = number_if(true, row->rises[COUNTER_DAMAGE]);
	*cell = number_if(true, row->rises[COUNTER_CONGESTION]);
	return NULL;
}

/* clang-format off */
static const struct ranking ports = {
	.columns = (const struct column[]){
		{ "device", CELL_TEXT, false }, { "port", CELL_TEXT, false }, { "up", CELL_BOOL, false },
		{ "downs", CELL_NUMBER, false }, { "retransmissions", CELL_NUMBER, false },
		{ "sequence_errors", CELL_NUMBER, false }, { "link_errors", CELL_NUMBER, false },
		{ "congestion_events", CELL_NUMBER, false }, { 0 },
	},
	.count = count_ports,
	.entry = port_entry,
	.series = (const struct column_series[]){
		{ "up", "port_up", "Whether the port is active." },
		{ "downs", "port_downs_total", "Times that the port went down, or its device went away." },
		{ "retransmissions", "port_retransmissions_total", "Times that the port sent again for want of an acknowledgement." },
		{ "sequence_errors", "port_sequence_errors_total", "Packets that were missed or came twice, at either end." },
		{ "link_errors", "port_link_errors_total", "Damaged symbols and packets, and recoveries of the link." },
		{ "congestion_events", "port_congestion_events_total", "Congestion marks, notifications and discards." },
		{ 0 },
	},
};

const struct figure link_figures[] = {
	{ "ports", FIGURE_RANKING, .ranking = &ports },
	{ 0 },
};
/* clang-format on */
