/* Programs are written against these keys: add freely, but never rename or retype one. */
#include "view/json_parts.h"
#include "view/report/command.h"
#include "view/report/figures.h"
#include "view/report/job.h"
#include "view/report/report.h"

static void write_file(struct json *json, const struct origin *origin)
{
	const struct trace *trace = origin->trace;

	json_object(json, NULL);
	json_string(json, "file", trace->name);
	json_string(json, "format", trace->format);
	if (trace->host)
		json_string(json, "host", trace->host);
	if (origin->program.place.has_rank)
		json_uint(json, "rank", origin->program.place.rank);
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

static void write_verdict(struct json *json, const struct job *job)
{
	const struct verdict *verdict = &job->verdict;
	struct output line = output_in_memory(&(struct output){ .width = 100 });

	report_verdict_in_full(&line, job);
	json_object(json, "verdict");
	json_string(json, "result", result_name(verdict->result));
	json_span(json, "message", (struct span){ line.buf.data, line.buf.length - 1 });
	if (verdict_advice(verdict))
		json_string(json, "advice", verdict_advice(verdict));
	json_object(json, "checked");
	for (size_t i = 0; i < verdict->checked.count; i++)
		if (verdict->checked.items[i].key)
			json_uint(json, verdict->checked.items[i].key,
				  verdict->checked.items[i].count);
	json_object_end(json);
	json_array(json, "not_seen");
	for (size_t i = 0; i < verdict->not_seen.count; i++)
		json_string(json, NULL, verdict->not_seen.items[i]);
	json_array_end(json);
	json_object_end(json);
	buf_free(&line.buf);
}

static void write_input(struct json *json, const struct job *job)
{
	struct input_totals totals = job_input_totals(job);

	json_object(json, "input");
	json_uint(json, "events", totals.events);
	json_bool(json, "lost", totals.lost);
	json_uint(json, "skipped_lines", totals.skipped_lines);
	json_uint(json, "lost_events", totals.lost_events);
	json_object_end(json);
}

static void write_finding(struct json *json, const struct job *job, const struct finding *finding)
{
	json_object(json, NULL);
	json_string(json, "rule", rule_texts[finding->rule].name);
	json_string(json, "level", level_name(finding->level));
	json_uint(json, "count", finding->count);
	json_ranges(json, "ranks", &finding->ranks);
	json_seconds(json, "time", finding->time);
	if (job_real_time(job, finding))
		json_seconds(json, "real_time", job_real_time(job, finding));
	if (finding->line)
		json_uint(json, "line", finding->line);
	if (finding->outage)
		json_microseconds(json, "outage_us", finding->outage);
	if (finding->trace != finding->objects[0].trace)
		json_string(json, "time_in", finding->trace->name);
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

	finding_command(&command, finding, &job->analysis.settings);
	if (command.length)
		json_span(json, "explain", buf_span(&command));
	buf_free(&command);
	json_object_end(json);
}

static void write_judgement(struct json *json, const struct job *job, size_t most_findings)
{
	write_input(json, job);
	json_totals(json, job->analysis.totals);
	json_array(json, "findings");
	for (size_t i = 0; i < job->findings.list.count && i < most_findings; i++)
		write_finding(json, job, &job->findings.list.items[i]);
	json_array_end(json);
	json_timing(json, job->analysis.totals);
}

void report_json_brief(struct json *json, const char *key, const struct job *job,
		       size_t most_findings)
{
	json_object(json, key);
	write_verdict(json, job);
	write_judgement(json, job, most_findings);
	json_object_end(json);
}

void report_json(struct json *json, const struct job *job)
{
	json_object(json, NULL);
	json_uint(json, "schema", 1);
	write_verdict(json, job);
	job_json(json, job);
	write_judgement(json, job, SIZE_MAX);
	costs_json(json, job);
	json_array(json, "files");
	for (size_t i = 0; i < job->origins.count; i++)
		write_file(json, job->origins.items[i]);
	json_array_end(json);
	json_object_end(json);
}
