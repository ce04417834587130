/* The findings, for a person. */
#include "view/text.h"
#include "base/units.h"
#include "view/report/command.h"
#include "view/report/report.h"
#include "view/rows.h"

static void describe_input(struct output *out, const struct trace *trace)
{
	text_put(out, STYLE_BOLD, "%s", trace->name);
	text_put(out, STYLE_PLAIN, ": %s event%s in %s (%s%s%s)", show_count(trace->events).text,
		 plural(trace->events),
		 show_duration(elapsed(trace->first_time, trace->last_time)).text, trace->format,
		 *trace->kernel ? ", Linux " : "", trace->kernel);
	if (trace->skipped_lines)
		text_put(out, STYLE_PLAIN, "; %s other line%s skipped",
			 show_count(trace->skipped_lines).text, plural(trace->skipped_lines));
	text_newline(out);
}

static void name_other_objects(struct output *out, const struct finding *finding)
{
	struct buf first = { 0 }, others = { 0 }, one = { 0 };

	object_describe(&first, &finding->objects[0]);
	for (size_t i = 1; i < finding->object_count; i++) {
		one.length = 0;
		object_describe(&one, &finding->objects[i]);
		if (one.length && strcmp(buf_string(&one), buf_string(&first)) != 0)
			buf_addf(&others, "%s%s", others.length ? "; " : "", one.data);
	}
	if (others.length && finding->count > finding->object_count)
		buf_addf(&others, "; and %s more",
			 show_count(finding->count - finding->object_count).text);
	if (others.length)
		text_prose(out, 2, "Also: ", buf_string(&others));
	buf_free(&first);
	buf_free(&others);
	buf_free(&one);
}

void report_finding(struct output *out, const struct job *job, const struct finding *finding)
{
	text_newline(out);
	text_put(out, level_style(finding->level), "%s: ", level_name(finding->level));
	text_put(out, STYLE_BOLD, "%s", rule_texts[finding->rule].name);
	if (finding->count > 1)
		text_put(out, STYLE_PLAIN, ", %s times, first", show_count(finding->count).text);
	if (finding->evidence.count)
		text_put(out, STYLE_PLAIN, " at %s", show_time(finding->time).text);
	if (job->origins.count > 1)
		text_put(out, STYLE_PLAIN, " in %s", finding->trace->name);
	text_newline(out);
	text_prose(out, 2, "", finding->message);
	text_evidence(out, 4, &finding->evidence);
	text_stacks(out, &finding->objects[0]);
	name_other_objects(out, finding);
	text_prose(out, 2, "Next: ", finding->advice);
}

static void show_command(struct output *out, const struct finding *finding,
			 const struct settings *settings)
{
	struct buf command = { 0 };

	finding_command(&command, finding, settings);
	if (command.length) {
		text_put(out, STYLE_BOLD, "  More: ");
		text_put(out, STYLE_PLAIN, "%s", buf_string(&command));
		text_newline(out);
	}
	buf_free(&command);
}

/* A model with nothing to say takes no room. */
static void show_summary(struct output *out, const struct job *job)
{
	bool lost = job_input_totals(job).lost;

	for_each_model(id) {
		struct rows rows = { 0 };

		if (models[id]->summarise)
			models[id]->summarise(job->analysis.totals[id], lost, &rows);
		if (rows.list.count)
			text_heading(out, models[id]->heading);
		text_rows(out, &rows);
		rows_free(&rows);
	}
}

void report_text(struct output *out, const struct job *job)
{
	report_verdict_in_full(out, job);
	for (size_t i = 0; i < job->origins.count; i++)
		describe_input(out, job->origins.items[i]->trace);
	report_advice(out, job);
	for (size_t i = 0; i < job->findings.list.count; i++) {
		report_finding(out, job, &job->findings.list.items[i]);
		show_command(out, &job->findings.list.items[i], &job->analysis.settings);
	}
	show_summary(out, job);
}
