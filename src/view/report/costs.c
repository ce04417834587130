#include "view/json_parts.h"
#include "view/report/job.h"
#include "view/report/section.h"

enum { SITES_LISTED = 100 };

static struct shown name_end(const struct object *end)
{
	if (end->has & HAS_RANK)
		return show_as("rank %u", end->rank);
	if (end->has & HAS_PID)
		return show_as("process %d", end->pid);
	return show_as("%s", end->peer ? end->peer : "any peer");
}

static void show_flow(struct rows *rows, const struct flow *flow, bool is_first)
{
	struct buf text = { 0 };

	buf_addf(&text, "%s to %s: %s%s in %s request%s", name_end(&flow->from).text,
		 name_end(&flow->to).text, flow->is_estimated ? "about " : "",
		 show_bytes(flow->bytes).text, show_count(flow->requests).text,
		 plural(flow->requests));
	if (flow->median)
		buf_addf(&text, ", median %s", show_duration(flow->median).text);
	rows_add(rows, is_first ? "Busiest" : "", "%s", buf_string(&text));
	buf_free(&text);
}

static void show_traffic(struct rows *rows, const struct job_traffic *traffic, size_t most_rows)
{
	rows_add(rows, "Posted", "%s%s in %s request%s, on %s QP%s",
		 traffic->is_estimated ? "about " : "", show_bytes(traffic->bytes).text,
		 show_count(traffic->requests).text, plural(traffic->requests),
		 show_count(traffic->qps).text, plural(traffic->qps));
	for (size_t i = 0; i < traffic->by_peer.count && i < most_rows; i++)
		show_flow(rows, &traffic->by_peer.items[i], !i);
}

static void show_site(struct rows *rows, const struct site *site)
{
	struct buf text = { 0 };

	buf_addf(&text, "%s: %s region%s, %s", site->name, show_count(site->count).text,
		 plural(site->count), show_bytes(site->bytes).text);
	if (site->top_count && site->top_count == site->count)
		buf_addf(&text, ", on rank %u", site->top_rank);
	else if (site->top_count && site->top_count >= 2 * site->second_count)
		buf_addf(&text, "; %s on rank %u", show_count(site->top_count).text,
			 site->top_rank);
	rows_add(rows, show_duration(site->time).text, "%s", buf_string(&text));
	buf_free(&text);
}

void cost_sections(struct section_reader reader, const struct job *job, size_t most_rows)
{
	struct rows rows = { 0 };

	if (job->traffic.qps)
		show_traffic(&rows, &job->traffic, most_rows);
	section_give(reader, "Traffic", &rows);
	for (size_t i = 0; i < job->sites.list.count && i < most_rows; i++)
		show_site(&rows, job->sites.list.items[i]);
	section_give(reader, "Time spent registering, by call stack", &rows);
}

static void write_flow(struct json *json, const struct flow *flow)
{
	json_object(json, NULL);
	json_object_parts(json, &flow->from);
	if (flow->to.has & HAS_QPN)
		json_hex(json, "peer_qpn", flow->to.qpn);
	if (flow->to.has & HAS_PID)
		json_int(json, "peer_pid", flow->to.pid);
	if (flow->to.has & HAS_RANK)
		json_uint(json, "peer_rank", flow->to.rank);
	json_uint(json, "requests", flow->requests);
	json_uint(json, "bytes", flow->bytes);
	if (flow->is_estimated)
		json_bool(json, "estimated", true);
	if (flow->median) {
		json_microseconds(json, "median_us", flow->median);
		json_microseconds(json, "p99_us", flow->p99);
	}
	json_object_end(json);
}

static void write_site(struct json *json, const struct site *site)
{
	json_object(json, NULL);
	json_string(json, "place", site->name);
	json_uint(json, "count", site->count);
	json_uint(json, "bytes", site->bytes);
	json_microseconds(json, "time_us", site->time);
	json_ranges(json, "ranks", &site->ranks);
	if (site->top_count) {
		json_uint(json, "top_rank", site->top_rank);
		json_uint(json, "top_rank_count", site->top_count);
	}
	json_stack(json, "registered_in", site->stack);
	json_object_end(json);
}

void costs_json(struct json *json, const struct job *job)
{
	json_array(json, "traffic");
	for (size_t i = 0; i < job->traffic.by_qp.count; i++)
		write_flow(json, &job->traffic.by_qp.items[i]);
	json_array_end(json);
	json_uint(json, "traffic_left_out", job->traffic.qps - job->traffic.by_qp.count);
	json_array(json, "registrations");
	for (size_t i = 0; i < job->sites.list.count && i < SITES_LISTED; i++)
		write_site(json, job->sites.list.items[i]);
	json_array_end(json);
	json_uint(json, "registrations_left_out", elapsed(SITES_LISTED, job->sites.list.count));
}
