/* The findings, for a person. */
#include "view/text.h"
#include "base/units.h"
#include "view/report/command.h"
#include "view/report/job.h"
#include "view/report/report.h"
#include "view/report/section.h"
#include "view/rows.h"

/* Of a job's report, which is to fit two screens. */
enum { LINES_FOR_FINDINGS = 48, BRIEF_ROWS = 4, USUAL_ROWS = 5, FULL_ROWS = PEERS_LISTED };

static void describe_input(struct output *out, const struct origin *origin)
{
	const struct trace *trace = origin->trace;

	text_put(out, STYLE_BOLD, "%s", trace->name);
	if (trace->is_log) {
		text_put(out, STYLE_PLAIN, ": a log, with %s known line%s and %s other%s",
			 show_count(trace->events).text, plural(trace->events),
			 show_count(trace->skipped_lines).text, plural(trace->skipped_lines));
		text_newline(out);
		return;
	}
	text_put(out, STYLE_PLAIN, ": %s event%s in %s (%s%s%s)", show_count(trace->events).text,
		 plural(trace->events),
		 show_duration(elapsed(trace->first_time, trace->last_time)).text, trace->format,
		 *trace->kernel ? ", Linux " : "", trace->kernel);
	if (origin->is_of_kernel && origin->host.name)
		text_put(
			out, STYLE_PLAIN, ", from %s",
			show_date(trace->first_time + (uint64_t)origin->host.realtime_offset).text);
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

static void show_ranks(struct output *out, const struct ranges *ranks)
{
	struct buf text = { 0 };

	if (!ranks->list.count)
		return;
	ranges_describe(&text, "rank", ranks);
	text_put(out, STYLE_PLAIN, " on %s", buf_string(&text));
	buf_free(&text);
}

static void show_name(struct output *out, enum level level, enum rule rule,
		      const struct ranges *ranks)
{
	text_put(out, level_style(level), "%s: ", level_name(level));
	text_put(out, STYLE_BOLD, "%s", rule_texts[rule].name);
	show_ranks(out, ranks);
}

static void show_finding(struct output *out, const struct job *job, const struct finding *finding,
			 bool with_proof)
{
	text_newline(out);
	show_name(out, finding->level, finding->rule, &finding->ranks);
	if (finding->count > 1)
		text_put(out, STYLE_PLAIN, ", %s times, first", show_count(finding->count).text);
	if (finding->line)
		text_put(out, STYLE_PLAIN, " at line %u", finding->line);
	else if (finding->evidence.count)
		text_put(out, STYLE_PLAIN, " at %s", show_time(finding->time).text);
	/* People compare a host's faults with its logs. */
	if (job_real_time(job, finding) && job->origins.items[finding->trace->index]->is_of_kernel)
		text_put(out, STYLE_PLAIN, " (%s)", show_date(job_real_time(job, finding)).text);
	if (job->origins.count > 1 &&
	    !(finding->objects[0].has & HAS_NO_RECORDING && !finding->evidence.count))
		text_put(out, STYLE_PLAIN, " in %s", finding->trace->name);
	text_newline(out);
	text_prose(out, 2, "", finding->message);
	if (with_proof) {
		text_evidence(out, 4, &finding->evidence);
		text_stacks(out, &finding->objects[0]);
		name_other_objects(out, finding);
	}
	text_prose(out, 2, "Next: ", finding->advice);
}

void report_finding(struct output *out, const struct job *job, const struct finding *finding)
{
	show_finding(out, job, finding, true);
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

static void show_section(void *out, const char *heading, const struct rows *rows)
{
	text_heading(out, heading);
	text_rows(out, rows);
}

/* One line for each level and rule. */
static void sum_up(struct output *out, const struct finding *findings, size_t count)
{
	struct {
		uint64_t count;
		struct ranges ranks;
	} sums[LEVEL_NOTE + 1][RULE_COUNT] = { 0 };

	for (size_t i = 0; i < count; i++) {
		sums[findings[i].level][findings[i].rule].count++;
		ranges_add_all(&sums[findings[i].level][findings[i].rule].ranks,
			       &findings[i].ranks);
	}
	text_heading(out, "Further findings, which 'rdmatrace report --full' shows");
	for (enum level level = LEVEL_ERROR; level <= LEVEL_NOTE; level++) {
		for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
			if (!sums[level][rule].count)
				continue;
			text_put(out, STYLE_PLAIN, "  ");
			show_name(out, level, rule, &sums[level][rule].ranks);
			text_put(out, STYLE_PLAIN, " (%s)",
				 show_count(sums[level][rule].count).text);
			text_newline(out);
			ranges_free(&sums[level][rule].ranks);
		}
	}
}

static size_t count_lines(const struct buf *text)
{
	size_t lines = 0;

	for (size_t i = 0; i < text->length; i++)
		lines += text->data[i] == '\n';
	return lines;
}

static void show_findings(struct output *out, const struct job *job, bool is_brief)
{
	const struct finding *findings = job->findings.list.items;
	size_t count = job->findings.list.count, shown = 0;

	for (size_t lines = 0; shown < count; shown++) {
		struct output one = output_in_memory(out);
		bool with_proof = !is_brief || findings[shown].level < LEVEL_NOTE;

		show_finding(&one, job, &findings[shown], with_proof);
		if (with_proof)
			show_command(&one, &findings[shown], &job->analysis.settings);
		lines += count_lines(&one.buf);

		bool fits = !is_brief || !shown || lines <= LINES_FOR_FINDINGS;

		buf_add(&out->buf, one.buf.data, fits ? one.buf.length : 0);
		output_trickle(out);
		buf_free(&one.buf);
		if (!fits)
			break;
	}
	if (shown < count)
		sum_up(out, findings + shown, count - shown);
}

void report_inputs(struct output *out, const struct job *job, bool is_brief)
{
	struct input_totals totals = job_input_totals(job);
	bool is_summed = is_brief && job->origins.count > 1;

	for (size_t i = 0; !is_summed && i < job->origins.count; i++)
		describe_input(out, job->origins.items[i]);
	if (!is_summed)
		return;
	text_put(out, STYLE_BOLD, "%s files", show_count(job->origins.count).text);
	text_put(out, STYLE_PLAIN, ": %s event%s", show_count(totals.events).text,
		 plural(totals.events));
	if (totals.time.end)
		text_put(out, STYLE_PLAIN, " in %s",
			 show_duration(elapsed(totals.time.start, totals.time.end)).text);
	text_newline(out);
}

void report_write(struct output *out, const struct job *job, enum report_form form)
{
	bool is_brief = form == REPORT_TEXT && is_told_briefly(job);
	const struct section_reader sections = { show_section, out };

	if (form == REPORT_JSON) {
		report_json(&(struct json){ .out = &out->buf, .pretty = true }, job);
		buf_addc(&out->buf, '\n');
		return;
	}
	report_verdict_in_full(out, job);
	report_inputs(out, job, is_brief);
	report_advice(out, job);
	job_section(sections, job);
	show_findings(out, job, is_brief);
	cost_sections(sections, job,
		      form == REPORT_FULL_TEXT ? FULL_ROWS
		      : is_brief	       ? BRIEF_ROWS
					       : USUAL_ROWS);
	model_sections(sections, job, is_brief ? BRIEF_ROWS : SIZE_MAX);
}
