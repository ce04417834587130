#include "model/qp/display.h"

#include "model/completion/completion.h"

/* NULL for QP_UNKNOWN. */
static const char *state_name(enum qp_state state)
{
	static const char *const names[QP_STATE_COUNT] = {
		[QP_RESET] = "reset",	[QP_INIT] = "init",	    [QP_RTR] = "rtr",
		[QP_RTS] = "rts",	[QP_DRAINING] = "draining", [QP_STOPPED] = "stopped",
		[QP_FAILED] = "failed",
	};

	return names[state];
}

/* clang-format off */
static const struct column columns[] = {
	{ "qpn", CELL_HEX, false }, { "type", CELL_TEXT, false }, { "state", CELL_TEXT, false },
	{ "peer", CELL_TEXT, false }, { "peer_qpn", CELL_HEX, false },
	{ "peer_pid", CELL_NUMBER, true }, { "peer_file", CELL_TEXT, true },
	{ "port", CELL_NUMBER, true }, { "gid", CELL_TEXT, true }, { "lid", CELL_NUMBER, true },
	{ "psn", CELL_HEX, true }, { "peer_psn", CELL_HEX, true }, { "access", CELL_HEX, true },
	{ "timeout", CELL_NUMBER, true }, { "retry_cnt", CELL_NUMBER, true },
	{ "rnr_retry", CELL_NUMBER, true }, { "min_rnr_timer", CELL_NUMBER, true },
	{ "failure", CELL_TEXT, false }, { "waits", CELL_NUMBER, false },
	{ "waited_us", CELL_DURATION, false }, { "duration_us", CELL_DURATION, false },
	{ "mtu", CELL_NUMBER, true }, { "max_rd_atomic", CELL_NUMBER, true },
	{ "max_dest_rd_atomic", CELL_NUMBER, true }, { "qkey", CELL_HEX, true },
	{ "peer_rank", CELL_NUMBER, false }, { "requests", CELL_NUMBER, false },
	{ "bytes", CELL_NUMBER, false }, { "received", CELL_NUMBER, true },
	{ "median_us", CELL_DURATION, true }, { "p99_us", CELL_DURATION, true },
	{ 0 },
};
/* clang-format on */

static bool has_peer(const struct qp *qp)
{
	return qp->ready_at && (qp->setup.peer.qpn || qp->life.object.peer);
}

static void fill_traffic(const struct traffic *known, struct cell *cell)
{
	static const struct traffic none;
	const struct traffic *traffic = known ? known : &none;
	const struct latencies *latencies = &traffic->latencies;

	*cell++ = number_if(known, traffic->counts.requests);
	*cell++ = number_if(known, traffic->counts.bytes);
	*cell++ = number_if(known, traffic->counts.received.count);
	*cell++ = number_if(latencies->longest, latencies_percentile(latencies, 50));
	*cell = number_if(latencies->longest, latencies_percentile(latencies, 99));
}

static void fill_cells(const struct life *life, struct cell *cell)
{
	const struct qp *qp = qp_of(life);
	const struct qp_setup *setup = &qp->setup;

	*cell++ = number_if(true, setup->own.qpn);
	*cell++ = text_cell(setup->type);
	*cell++ = text_cell(state_name(qp->state));
	*cell++ = text_cell(life->object.peer);
	*cell++ = number_if(has_peer(qp) || (life->is_vouched && setup->peer.qpn), setup->peer.qpn);
	*cell++ = number_if(qp->far_end.trace, (uint32_t)qp->far_end.pid);
	*cell++ = text_cell(qp->far_end.trace ? qp->far_end.trace->name : NULL);
	*cell++ = number_if(setup->port, setup->port);
	*cell++ = text_cell(setup->own.gid);
	*cell++ = number_if(setup->own.lid, setup->own.lid);
	*cell++ = number_if(qp->ready_at, setup->own.psn);
	*cell++ = number_if(has_peer(qp), setup->peer.psn);
	*cell++ = number_if(qp->owner, setup->access);
	*cell++ = number_if(has_peer(qp), setup->timeout_code);
	*cell++ = number_if(has_peer(qp), setup->retries);
	*cell++ = number_if(has_peer(qp), setup->rnr_retries);
	*cell++ = number_if(has_peer(qp), setup->rnr_timer_code);
	*cell++ = text_cell(qp->first_failure ? wc_status_name(qp->first_failure) : NULL);
	*cell++ = number_if(qp->waits, qp->waits);
	*cell++ = number_if(qp->waits, qp->waited);
	*cell++ = life_duration(life);
	*cell++ = number_if(setup->mtu, setup->mtu);
	*cell++ = number_if(setup->has_details && has_peer(qp), setup->read_depth);
	*cell++ = number_if(setup->has_details && has_peer(qp), setup->peer_read_depth);
	*cell++ = number_if(setup->has_details && setup->is_datagram, setup->qkey);
	*cell++ = number_if(qp->far_end.place.has_rank, qp->far_end.place.rank);
	fill_traffic(qp->traffic, cell);
}

enum { BEING_SET_UP, IN_USE, DOWN };

static const struct phase_kind phases[] = {
	[BEING_SET_UP] = { "being set up", ROLE_PREPARING },
	[IN_USE] = { "in use", ROLE_HELD },
	[DOWN] = { "stopped or failed", ROLE_ENDING },
	{ 0 },
};

static const struct phase_kind *phase_of(enum qp_state state)
{
	if (state == QP_RESET || state == QP_INIT)
		return &phases[BEING_SET_UP];
	return &phases[state == QP_STOPPED || state == QP_FAILED ? DOWN : IN_USE];
}

static void draw(const struct life *life, struct bar *bar)
{
	const struct qp *qp = qp_of(life);

	bar->phases[0].kind = &phases[qp->owner ? BEING_SET_UP : IN_USE];
	for (size_t i = 0; i < qp->changes.count; i++)
		bar_enter(bar, phase_of(qp->changes.items[i].state), qp->changes.items[i].time);
}

static void name_track(const struct life *life, struct buf *out)
{
	buf_addf(out, "%s QPs", life->family);
}

static void name_lane(const struct life *life, struct buf *out)
{
	const struct qp *qp = qp_of(life);

	if (!has_peer(qp))
		return;
	buf_addf(out, "QP 0x%x to ", qp->setup.own.qpn);
	if (qp->far_end.place.has_rank)
		buf_addf(out, "rank %u", qp->far_end.place.rank);
	else if (qp->far_end.trace)
		buf_addf(out, "process %d", qp->far_end.pid);
	else
		buf_addf(out, "QP 0x%x%s%s", qp->setup.peer.qpn, life->object.peer ? " at " : "",
			 life->object.peer ? life->object.peer : "");
}

/* clang-format off */
static const struct table_column table[] = {
	{ "qpn", "QP", false }, { "rank", "Rank", false }, { "peer_rank", "Peer's rank", false },
	{ "waited_us", "Lost in RNR waits", true }, { "waits", "Waits", true },
	{ "failure", "First failure", true }, { "bytes", "Sent", true }, { "requests", "Requests", true },
	{ "median_us", "Median latency", true }, { "p99_us", "99th percentile", true },
	{ "state", "State", false }, { "type", "Type", false }, { "device", "Device", false },
	{ "pid", "Process", false }, { "peer_qpn", "Peer's QP", false }, { "peer", "Peer", false },
	{ 0 },
};
/* clang-format on */

static void add_number(struct buf *out, const char *name, uint32_t was, uint32_t is)
{
	if (was != is)
		buf_addf(out, ", %s %u", name, is);
}

static void add_hex(struct buf *out, const char *name, uint32_t was, uint32_t is)
{
	if (was != is)
		buf_addf(out, ", %s 0x%x", name, is);
}

static void add_gid(struct buf *out, const char *name, const char *was, const char *is)
{
	if (was != is && is)
		buf_addf(out, ", %s %s", name, is);
}

/* By the names that ibv_modify_qp has for them. */
static void describe_differences(struct buf *out, const struct qp_setup *was,
				 const struct qp_setup *is)
{
	add_number(out, "port_num", was->port, is->port);
	add_hex(out, "qp_access_flags", was->access, is->access);
	add_gid(out, "own GID", was->own.gid, is->own.gid);
	add_number(out, "own LID", was->own.lid, is->own.lid);
	add_hex(out, "dest_qp_num", was->peer.qpn, is->peer.qpn);
	add_gid(out, "dgid", was->peer.gid, is->peer.gid);
	add_number(out, "dlid", was->peer.lid, is->peer.lid);
	add_hex(out, "qkey", was->qkey, is->qkey);
	add_number(out, "path_mtu", was->mtu, is->mtu);
	add_number(out, "max_dest_rd_atomic", was->peer_read_depth, is->peer_read_depth);
	add_hex(out, "rq_psn", was->peer.psn, is->peer.psn);
	add_number(out, "min_rnr_timer", was->rnr_timer_code, is->rnr_timer_code);
	add_hex(out, "sq_psn", was->own.psn, is->own.psn);
	add_number(out, "max_rd_atomic", was->read_depth, is->read_depth);
	add_number(out, "timeout", was->timeout_code, is->timeout_code);
	add_number(out, "retry_cnt", was->retries, is->retries);
	add_number(out, "rnr_retry", was->rnr_retries, is->rnr_retries);
}

static void tell_changes(const struct qp *qp, struct rows *rows)
{
	static const struct qp_setup blank;
	struct buf text = { 0 };

	for (size_t i = 0; i < qp->changes.count; i++) {
		const struct qp_change *change = &qp->changes.items[i];

		text.length = 0;
		describe_differences(&text, i ? &change[-1].setup : &blank, &change->setup);
		rows_add(rows, i ? "" : "States", "%s at %s%s", state_name(change->state),
			 show_time(change->time).text, buf_string(&text));
	}
	buf_free(&text);
}

static void tell_peer(const struct qp *qp, struct rows *rows)
{
	struct buf text = { 0 };

	buf_addf(&text, "QP 0x%x", qp->setup.peer.qpn);
	if (qp->life.object.peer)
		buf_addf(&text, " at %s", qp->life.object.peer);
	if (qp->far_end.place.has_rank)
		buf_addf(&text, ", of rank %u (process %d)", qp->far_end.place.rank,
			 qp->far_end.pid);
	else if (qp->far_end.trace)
		buf_addf(&text, ", of process %d", qp->far_end.pid);
	else
		buf_adds(&text, ", which was not found in the trace");
	if (qp->far_end.trace && qp->far_end.trace != qp->life.object.trace)
		buf_addf(&text, " in %s", qp->far_end.trace->name);
	rows_add(rows, "Peer", "%s", buf_string(&text));
	buf_free(&text);
}

static void tell_traffic(const struct traffic *traffic, struct rows *rows)
{
	const struct traffic_counts *counts = &traffic->counts;

	rows_add(rows, "Traffic", "%s%s request%s of %s in all; %s received",
		 traffic->sampling.is_estimated ? "about " : "", show_count(counts->requests).text,
		 plural(counts->requests), show_bytes(counts->bytes).text,
		 show_count(counts->received.count).text);
	if (traffic->latencies.longest)
		rows_add(rows, "Latency", "median about %s, longest %s",
			 show_duration(latencies_percentile(&traffic->latencies, 50)).text,
			 show_duration(traffic->latencies.longest).text);
}

static void tell(const struct life *life, struct story *story)
{
	const struct qp *qp = qp_of(life);
	struct rows *rows = &story->rows;

	if (qp->setup.type)
		rows_add(rows, "Type", "%s%s", qp->setup.type,
			 qp->setup.shared_queue ? ", with a shared receive queue" : "");
	if (has_peer(qp))
		tell_peer(qp, rows);
	if (qp->owner)
		tell_changes(qp, rows);
	if (qp->traffic)
		tell_traffic(qp->traffic, rows);
	if (qp->waits)
		rows_add(rows, "RNR waits", "%s, %s in all", show_count(qp->waits).text,
			 show_duration(qp->waited).text);
	if (qp->first_failure)
		rows_add(rows, "First failure", "%s (status %u)", wc_status_name(qp->first_failure),
			 qp->first_failure);
	if (qp->ended_with) {
		struct buf fate = { 0 };

		fate_describe(&fate, qp->ended_with);
		rows_add(rows, "Its process", "%s", buf_string(&fate));
		buf_free(&fate);
		story->ending = "left to the end of the process";
	}
}

const struct life_class qp_class = {
	.name = "qp",
	.plural = "qps",
	.title = "Queue pair",
	.help = "each life of a queue pair; a reset begins another",
	.lists_unseen_start = true,
	.columns = columns,
	.cells = fill_cells,
	.phases = phases,
	.draw = draw,
	.name_track = name_track,
	.name_lane = name_lane,
	.table_title = "Queue pairs",
	.table = table,
	.tell = tell,
};
