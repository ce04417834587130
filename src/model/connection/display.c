#include "model/connection/display.h"

#include "base/units.h"
#include "model/connection/meaning.h"

enum { PEERS_SHOWN = 10 };

static const char *const roles[] = { "client", "server" };

static struct peer_row *row_of(struct connection_totals *totals, struct row_name name)
{
	return table_row(&totals->peers, name, sizeof(struct peer_row));
}

/* By host, since a program's servers have ever new ports. */
struct peer_row *peer_row_of(struct origin *origin, const struct route *route)
{
	return row_of(origin->totals[MODEL_connection],
		      (struct row_name){
			      analysis_intern(origin->analysis, address_host(route->peer.text)),
			      roles[route_is_server(route)] });
}

static const char *failure_name(struct refusal_reason reason)
{
	if (reason.by != BY_CM)
		return reason.by == BY_SILENCE ? "unanswered" : "refused";
	return reason.event == CM_REJECTED	? "rejected"
	       : reason.event == CM_ADDR_ERROR	? "no-address"
	       : reason.event == CM_ROUTE_ERROR ? "no-route"
	       : reason.event == CM_UNREACHABLE ? "unreachable"
						: "failed";
}

static const char *outcome_of(const struct connection *connection, bool is_lost)
{
	static const char *const going_on[] = { "resolving", "connecting", "up", "closing" };

	if (connection->step == CONNECTION_FAILED)
		return failure_name(connection->reason);
	if (is_lost)
		return "lost";
	if (connection->life.end == LIFE_OPEN)
		return going_on[connection->step];
	return connection->step == CONNECTION_CLOSING ? "closed" : "abandoned";
}

static const char *interned(const struct connection *connection, const char *text)
{
	return *text ? analysis_intern(connection->origin->analysis, span_of(text)) : NULL;
}

void connection_dress(struct connection *connection, bool is_lost)
{
	const struct route *route = connection->route;
	struct life *life = &connection->life;

	((struct connection_totals *)connection->origin->totals[MODEL_connection])->count +=
		!connection->is_judged_elsewhere;
	/* With no view to read them, ever new addresses would only fill the memory. */
	if (!connection->origin->observer->life)
		return;
	life->outcome = outcome_of(connection, is_lost);
	life->family = route->protocol	    ? route->protocol->family
		       : route->is_programs ? "user"
					    : "cm";
	life->object.peer = interned(connection, connection->peer.text);
	if (!route->is_programs)
		life->object.has &= ~(unsigned)HAS_PID;
	if (connection->qpn && !connection->is_judged_elsewhere) {
		life->object.has |= HAS_QPN;
		life->object.qpn = connection->qpn;
	}
}

/* clang-format off */
static const struct column columns[] = {
	{ "role", CELL_TEXT, false }, { "local", CELL_TEXT, false }, { "peer", CELL_TEXT, false },
	{ "qpn", CELL_HEX, false }, { "connect_us", CELL_DURATION, false },
	{ "up_us", CELL_DURATION, false }, { "closed_by", CELL_TEXT, false },
	{ "reason", CELL_TEXT, true }, { "real_start", CELL_TEXT, true },
	{ "duration_us", CELL_DURATION, true },
	{ 0 },
};
/* clang-format on */

static const char *closer_name(const struct connection *connection)
{
	static const char *const names[] = { NULL, "host", "peer" };

	return names[connection->closer];
}

static const char *reason_of(const struct connection *connection)
{
	struct buf text = { 0 };

	if (connection->step == CONNECTION_FAILED)
		refusal_reason_describe(&text, connection->reason);

	const char *reason = interned(connection, buf_string(&text));

	buf_free(&text);
	return reason;
}

static const char *real_start_of(const struct connection *connection)
{
	const struct origin *origin = connection->origin;

	if (!origin->host.name || !connection->life.start_seen)
		return NULL;
	return interned(connection,
			show_date(origin_real_time(origin, connection->life.start_time)).text);
}

static void fill_cells(const struct life *life, struct cell *cell)
{
	const struct connection *connection = connection_of(life);
	uint64_t up_until = connection->closing_at ? connection->closing_at : life_extent(life).end;

	*cell++ = text_cell(roles[route_is_server(connection->route)]);
	*cell++ = text_cell(interned(connection, connection->local.text));
	*cell++ = text_cell(life->object.peer);
	*cell++ = number_if(connection->qpn, connection->qpn);
	*cell++ = number_if(life->start_seen && connection->up_at,
			    elapsed(life->start_time, connection->up_at));
	*cell++ = number_if(connection->up_at, elapsed(connection->up_at, up_until));
	*cell++ = text_cell(closer_name(connection));
	*cell++ = text_cell(reason_of(connection));
	*cell++ = text_cell(real_start_of(connection));
	*cell = life_duration(life);
}

static const struct phase_kind phases[] = {
	{ "connecting", ROLE_PREPARING },
	{ "connected", ROLE_ACTIVE },
	{ "disconnecting", ROLE_ENDING },
	{ 0 },
};

static void draw(const struct life *life, struct bar *bar)
{
	const struct connection *connection = connection_of(life);
	bool was_up = connection->step == CONNECTION_UP || connection->step == CONNECTION_CLOSING;

	bar_enter(bar, &phases[1],
		  was_up && !connection->up_at ? life->start_time : connection->up_at);
	bar_enter(bar, &phases[2], connection->closing_at);
}

static void name_track(const struct life *life, struct buf *out)
{
	const struct connection *connection = connection_of(life);

	buf_addf(out, "Connections with %s",
		 route_peer_name(connection->origin, connection->route));
}

static void name_lane(const struct life *life, struct buf *out)
{
	const struct connection *connection = connection_of(life);

	buf_addf(out, "%s %s %s", *connection->local.text ? connection->local.text : "This host",
		 route_is_server(connection->route) ? "from" : "to", connection->peer.text);
}

/* clang-format off */
static const struct table_column table[] = {
	{ "peer", "Peer", false }, { "outcome", "Outcome", false }, { "start", "Start", false },
	{ "connect_us", "Time to connect", true }, { "up_us", "Up for", true },
	{ "closed_by", "Closed by", false }, { "reason", "Failed because", true },
	{ "role", "Role", false }, { "family", "Family", false }, { "rank", "Rank", false },
	{ "local", "Own address", false }, { "device", "Device", false }, { "qpn", "QP", false },
	{ 0 },
};
/* clang-format on */

static void tell(const struct life *life, struct story *story)
{
	const struct connection *connection = connection_of(life);
	struct rows *rows = &story->rows;

	rows_add(rows, "Own address", "%s, as the %s", connection->local.text,
		 roles[route_is_server(connection->route)]);
	if (real_start_of(connection))
		rows_add(rows, "Began", "%s", real_start_of(connection));
	if (reason_of(connection))
		rows_add(rows, "Failed because", "%s", reason_of(connection));
	if (connection->closer)
		rows_add(rows, "Closed by", "%s",
			 connection->closer == CLOSER_PEER ? "the peer" : "this host");
}

const struct life_class connection_class = {
	.name = "connection",
	.plural = "connections",
	.title = "Connection",
	.help = "each connection, and each try to make one",
	.lists_unseen_start = true,
	.columns = columns,
	.cells = fill_cells,
	.phases = phases,
	.draw = draw,
	.name_track = name_track,
	.name_lane = name_lane,
	.table_title = "Connections",
	.table = table,
	.tell = tell,
};

static size_t count_peers(const void *totals)
{
	return ((const struct connection_totals *)totals)->peers.rows.count;
}

static const struct peer_row *row_at(const void *totals, size_t place)
{
	return (const void *)((const struct connection_totals *)totals)->peers.rows.items[place];
}

void connection_add_totals(void *sum, const void *other)
{
	((struct connection_totals *)sum)->count +=
		((const struct connection_totals *)other)->count;
	for (size_t i = 0; i < count_peers(other); i++) {
		const struct peer_row *more = row_at(other, i);
		struct peer_row *row = row_of(sum, more->name);

		row->up += more->up;
		row->down += more->down;
		row->established += more->established;
		row->failed_tries += more->failed_tries;
		row->losses += more->losses;
		row->downtime += more->downtime;
	}
}

void connection_release_totals(void *totals)
{
	table_free(&((struct connection_totals *)totals)->peers);
}

static const struct object *peer_entry(const void *totals, size_t place, struct cell *cell)
{
	const struct peer_row *row = row_at(totals, place);

	*cell++ = text_cell(row->name.first);
	*cell++ = text_cell(row->name.second);
	*cell++ = number_if(true, row->up);
	*cell++ = number_if(true, row->established);
	*cell++ = number_if(true, row->failed_tries);
	*cell++ = number_if(true, row->losses);
	*cell++ = number_if(true, row->down);
	*cell = number_if(true, row->downtime);
	return NULL;
}

/* clang-format off */
static const struct ranking peers = {
	.columns = (const struct column[]){
		{ "peer", CELL_TEXT, false }, { "role", CELL_TEXT, false }, { "up", CELL_NUMBER, false },
		{ "established", CELL_NUMBER, false }, { "failed_tries", CELL_NUMBER, false },
		{ "outages", CELL_NUMBER, false }, { "open_outages", CELL_NUMBER, false },
		{ "outage_us", CELL_DURATION, false }, { 0 },
	},
	.count = count_peers,
	.entry = peer_entry,
	.series = (const struct column_series[]){
		{ "up", "connections", "Connections that are up." },
		{ "established", "connections_established_total", "Connections that came up." },
		{ "failed_tries", "connect_failures_total", "Tries to connect that failed." },
		{ "outages", "outages_total", "Times that the connections with a peer were lost." },
		{ "open_outages", "open_outages", "Outages that have not ended." },
		{ "outage_us", "outage_seconds_total", "How long those lasted that have ended." },
		{ 0 },
	},
};

const struct figure connection_figures[] = {
	{ "connections.count", FIGURE_NUMBER, .offset = offsetof(struct connection_totals, count),
	  .label = "connections", .checked = "connection" },
	{ "connections.peers", FIGURE_RANKING, .ranking = &peers },
	{ 0 },
};
/* clang-format on */

static void summarise_peer(const struct peer_row *row, struct rows *rows)
{
	struct buf text = { 0 };

	buf_addf(&text, "%s made, %s up at the end", show_count(row->established).text,
		 show_count(row->up).text);
	if (row->failed_tries)
		buf_addf(&text, "; %s failed %s", show_count(row->failed_tries).text,
			 row->failed_tries == 1 ? "try" : "tries");
	if (row->losses)
		buf_addf(&text, "; %s outage%s", show_count(row->losses).text, plural(row->losses));
	if (row->downtime)
		buf_addf(&text, ", %s in all", show_duration(row->downtime).text);
	rows_add(rows,
		 show_as("%s %s", row->name.second == roles[0] ? "To" : "From", row->name.first)
			 .text,
		 "%s", buf_string(&text));
	buf_free(&text);
}

void connection_summarise(const void *totals, bool lost, struct rows *rows)
{
	size_t count = count_peers(totals);

	(void)lost;
	for (size_t i = 0; i < min_u64(count, PEERS_SHOWN); i++)
		summarise_peer(row_at(totals, i), rows);
	if (count > PEERS_SHOWN)
		rows_add(rows, "", "and %s more; see 'rdmatrace list connections'",
			 show_count(count - PEERS_SHOWN).text);
}
