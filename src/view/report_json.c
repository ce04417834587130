/* Programs are written against these keys: add freely, but never rename or retype one. */
#include "view/json_parts.h"
#include "view/report.h"

static void write_file(struct json *json, const struct origin *origin)
{
	const struct trace *trace = origin->trace;

	json_object(json, NULL);
	json_string(json, "file", trace->name);
	json_string(json, "format", trace->format);
	if (*trace->kernel)
		json_string(json, "kernel", trace->kernel);
	json_uint(json, "events", trace->events);
	json_array(json, "damage");
	for (size_t i = 0; i < trace->damage.count; i++)
		json_string(json, NULL, trace->damage.items[i]);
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
	json_seconds(json, "start", totals.time.start);
	json_seconds(json, "end", totals.time.end);
	json_array(json, "files");
	for (size_t i = 0; i < analysis->origins.count; i++)
		write_file(json, analysis->origins.items[i]);
	json_array_end(json);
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
	json_object(json, "ended");
	for (enum ending ending = ENDING_REMOTE; ending < ENDING_COUNT; ending++)
		json_uint(json, ending_name(ending), totals->endings[ending]);
	json_object_end(json);
	json_durations(json, "exposure", &totals->exposure);
	json_durations(json, "invalidation_latency", &totals->invalidation);
	json_object(json, "pool");
	json_uint(json, "allocated", totals->pool.allocated);
	json_uint(json, "freed", totals->pool.freed);
	json_uint(json, "refills", totals->pool.refills);
	json_uint(json, "ran_empty", totals->pool.waits);
	json_object_end(json);
	json_array(json, "longest");
	for (size_t i = 0; i < totals->longest_count; i++) {
		json_object(json, NULL);
		json_object_parts(json, &totals->longest[i].object);
		json_seconds(json, "start", totals->longest[i].start_time);
		json_microseconds(json, "duration_us", totals->longest[i].duration);
		json_string(json, "outcome", totals->longest[i].outcome);
		json_object_end(json);
	}
	json_array_end(json);
	json_object_end(json);
}

static void write_finding(struct json *json, const struct finding *finding)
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
	json_array(json, "also");
	for (size_t i = 1; i < finding->object_count; i++) {
		json_object(json, NULL);
		json_object_parts(json, &finding->objects[i]);
		json_object_end(json);
	}
	json_array_end(json);
	json_evidence(json, "evidence", &finding->evidence);
	json_object_end(json);
}

void report_json(struct json *json, const char *key, const struct analysis *analysis)
{
	json_object(json, key);
	json_uint(json, "schema", 1);
	write_input(json, analysis);
	write_regions(json, &analysis->regions);
	json_array(json, "findings");
	for (size_t i = 0; i < analysis->findings.list.count; i++)
		write_finding(json, &analysis->findings.list.items[i]);
	json_array_end(json);
	json_object_end(json);
}
