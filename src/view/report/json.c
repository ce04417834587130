/* Programs are written against these keys: add freely, but never rename or retype one. */
#include "view/json_parts.h"
#include "view/lives/explain.h"
#include "view/report/report.h"

static void write_file(struct json *json, const struct origin *origin)
{
	const struct trace *trace = origin->trace;

	json_object(json, NULL);
	json_string(json, "file", trace->name);
	json_string(json, "format", trace->format);
	if (trace->host)
		json_string(json, "host", trace->host);
	if (*trace->kernel)
		json_string(json, "kernel", trace->kernel);
	json_uint(json, "events", trace->events);
	json_seconds(json, "start", trace->first_time);
	json_seconds(json, "end", trace->last_time);
	json_array(json, "damage");
	for (size_t i = 0; i < trace->damage.count; i++)
		json_string(json, NULL, trace->damage.items[i]);
	json_array_end(json);
	json_object_end(json);
}

static void write_verdict(struct json *json, const struct analysis *analysis)
{
	const struct verdict *verdict = &analysis->verdict;
	struct output line = output_in_memory(&(struct output){ .width = 100 });

	report_verdict_in_full(&line, analysis);
	json_object(json, "verdict");
	json_string(json, "result", result_name(verdict->result));
	json_span(json, "message", (struct span){ line.buf.data, line.buf.length - 1 });
	if (verdict_advice(verdict))
		json_string(json, "advice", verdict_advice(verdict));
	json_object(json, "checked");
	json_uint(json, "processes", verdict->processes);
	json_uint(json, "regions", verdict->regions);
	json_uint(json, "qps", verdict->qps);
	if (verdict->counts_requests)
		json_uint(json, "requests", verdict->requests);
	json_object_end(json);
	json_array(json, "not_seen");
	for (size_t i = 0; i < verdict->not_seen.count; i++)
		json_string(json, NULL, verdict->not_seen.items[i]);
	json_array_end(json);
	json_object_end(json);
	buf_free(&line.buf);
}

static void write_failure(struct json *json, const struct origin *origin, const struct fate *fate)
{
	json_object(json, NULL);
	if (origin->program.command && origin->program.rank >= 0)
		json_int(json, "rank", origin->program.rank);
	json_int(json, "pid", fate->pid);
	if (origin->host.name)
		json_string(json, "host", origin->host.name);
	if (fate->how == PROCESS_KILLED)
		json_int(json, "signal", fate->signal);
	else
		json_int(json, "exit_status", fate->status);
	json_object_end(json);
}

static void write_job(struct json *json, const struct analysis *analysis)
{
	json_object(json, "job");
	json_uint(json, "processes", analysis->verdict.processes);
	json_array(json, "ranks");
	for (size_t i = 0; i < analysis->origins.count; i++) {
		const struct origin *origin = analysis->origins.items[i];
		const struct fate *fate;

		for (size_t at = 0; (fate = program_next_failure(&origin->program, &at));)
			write_failure(json, origin, fate);
	}
	json_array_end(json);
	json_object_end(json);
}

static void write_input(struct json *json, const struct analysis *analysis)
{
	struct input_totals totals = analysis_input_totals(analysis);

	json_object(json, "input");
	json_uint(json, "events", totals.events);
	json_bool(json, "lost", totals.lost);
	json_uint(json, "skipped_lines", totals.skipped_lines);
	json_uint(json, "lost_events", totals.lost_events);
	json_object_end(json);
}

static void write_regions(struct json *json, const struct region_totals *totals)
{
	json_object(json, "regions");
	json_uint(json, "uses", totals->uses);
	json_uint(json, "bytes", totals->bytes);
	json_uint(json, "peak_bytes", totals->peak_bytes);
	json_uint(json, "live_at_end", totals->live_at_end);
	json_uint(json, "begun_earlier", totals->begun_earlier);
	json_uint(json, "end_untraced", totals->endless);
	json_uint(json, "buffers", totals->buffers);
	json_object(json, "ended");
	for (enum ending ending = ENDING_REMOTE; ending < ENDING_COUNT; ending++)
		json_uint(json, ending_name(ending), totals->endings[ending]);
	json_object_end(json);
	json_object(json, "pool");
	json_uint(json, "allocated", totals->pool.allocated);
	json_uint(json, "freed", totals->pool.freed);
	json_uint(json, "refills", totals->pool.refills);
	json_uint(json, "ran_empty", totals->pool.waits);
	json_object_end(json);
	json_object_end(json);
}

static void write_pins(struct json *json, const struct pin_totals *totals)
{
	double rate;

	json_object(json, "pins");
	json_uint(json, "inserts", totals->inserts);
	json_uint(json, "lookups", totals->lookups);
	json_uint(json, "invalidations", totals->invalidations);
	json_uint(json, "evictions", totals->evictions);
	json_uint(json, "releases", totals->releases);
	json_uint(json, "peak_bytes", totals->peak_bytes);
	json_uint(json, "bytes_at_end", totals->bytes);
	json_uint(json, "live_at_end", totals->live_at_end);
	if (pin_hit_rate(totals, &rate))
		json_double(json, "estimated_hit_rate", rate);
	json_object_end(json);
}

static void write_rnr(struct json *json, const struct rnr_totals *totals)
{
	json_object(json, "rnr");
	json_uint(json, "waits", totals->waits);
	json_microseconds(json, "waited_us", totals->waited);
	json_array(json, "qps");
	for (size_t i = 0; i < totals->qps.count; i++) {
		const struct qp_summary *qp = &totals->qps.items[i];

		json_object(json, NULL);
		json_object_parts(json, &qp->object);
		json_uint(json, "waits", qp->waits);
		json_microseconds(json, "waited_us", qp->waited);
		json_microseconds(json, "delay_us", qp->delay);
		if (qp->has_lateness)
			json_microseconds(json, "max_late_us", qp->worst_lateness);
		json_string(json, "outcome", qp_outcome_name(qp->outcome));
		json_object_end(json);
	}
	json_array_end(json);
	json_uint(json, "qps_left_out", totals->qps_left_out);
	json_object_end(json);
}

static void write_longest(struct json *json, const struct region_totals *totals)
{
	json_array(json, "longest_regions");
	for (size_t i = 0; i < totals->longest_count; i++) {
		json_object(json, NULL);
		json_object_parts(json, &totals->longest[i].object);
		json_seconds(json, "start", totals->longest[i].start_time);
		json_microseconds(json, "duration_us", totals->longest[i].duration);
		json_string(json, "outcome", totals->longest[i].outcome);
		json_object_end(json);
	}
	json_array_end(json);
}

static void write_timing(struct json *json, const struct analysis *analysis)
{
	const struct series *series = &analysis->pins.bytes_over_time;

	json_object(json, "timing");
	json_durations(json, "exposure", &analysis->regions.exposure);
	json_durations(json, "invalidation_latency", &analysis->regions.invalidation);
	json_durations(json, "registration", &analysis->regions.registration);
	json_durations(json, "pin_release_delay", &analysis->pins.release_delay);
	json_durations(json, "timer_lateness", &analysis->rnr.lateness);
	write_longest(json, &analysis->regions);
	json_object(json, "pinned_bytes");
	json_seconds(json, "start", series->start);
	json_microseconds(json, "step_us", series->step);
	json_array(json, "peaks");
	for (size_t i = 0; i < series->count; i++)
		json_uint(json, NULL, series->peaks[i]);
	json_array_end(json);
	json_object_end(json);
	json_object_end(json);
}

static void write_finding(struct json *json, const struct finding *finding,
			  const struct settings *settings)
{
	json_object(json, NULL);
	json_string(json, "rule", rule_texts[finding->rule].name);
	json_string(json, "level", level_name(finding->level));
	json_uint(json, "count", finding->count);
	json_seconds(json, "time", finding->time);
	json_string(json, "message", finding->message);
	json_string(json, "advice", finding->advice);
	json_object(json, "object");
	json_object_parts(json, &finding->objects[0]);
	json_object_end(json);
	json_stacks(json, &finding->objects[0]);
	json_array(json, "also");
	for (size_t i = 1; i < finding->object_count; i++) {
		json_object(json, NULL);
		json_object_parts(json, &finding->objects[i]);
		json_object_end(json);
	}
	json_array_end(json);
	json_evidence(json, "evidence", &finding->evidence);

	struct buf command = { 0 };

	finding_command(&command, finding, settings);
	if (command.length)
		json_span(json, "explain", buf_span(&command));
	buf_free(&command);
	json_object_end(json);
}

void report_json(struct json *json, const char *key, const struct analysis *analysis)
{
	json_object(json, key);
	json_uint(json, "schema", 1);
	write_verdict(json, analysis);
	write_job(json, analysis);
	write_input(json, analysis);
	write_regions(json, &analysis->regions);
	write_pins(json, &analysis->pins);
	write_rnr(json, &analysis->rnr);
	json_array(json, "findings");
	for (size_t i = 0; i < analysis->findings.list.count; i++)
		write_finding(json, &analysis->findings.list.items[i], &analysis->settings);
	json_array_end(json);
	write_timing(json, analysis);
	json_array(json, "files");
	for (size_t i = 0; i < analysis->origins.count; i++)
		write_file(json, analysis->origins.items[i]);
	json_array_end(json);
	json_object_end(json);
}
