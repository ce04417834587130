#include "view/report/report.h"

#include "cli/outputs.h"
#include "cli/pipeline.h"
#include "cli/shifts.h"
#include "view/html/html.h"

static int show(const struct job *job, enum report_form form, enum level fail_level)
{
	struct output out = output_stdout();

	report_write(&out, job, form);
	return finish_output(&out, status_for_findings(job, fail_level));
}

static int write_page(struct pipeline *first, struct survey *survey, const struct inputs *inputs,
		      struct output *out, struct error *error)
{
	if (pipeline_read(first, inputs, error))
		return -1;
	pipeline_tell_damage(first);

	struct html *html = html_new(first->job, survey);
	struct pipeline second;

	pipeline_init(&second, &first->job->analysis.settings, html_observer(html));

	int status = pipeline_read(&second, inputs, error);

	if (!status)
		html_write(html, out);
	pipeline_free(&second);
	html_free(html);
	return status;
}

/* The first pass finds what the second must keep. */
static int read_with_page(struct pipeline *pipeline, struct operands files, const char *path,
			  struct error *error)
{
	struct inputs *inputs = &pipeline->own_inputs;
	struct survey survey = { 0 };
	struct replacement file;
	int status = outputs_check(path, &files, error) ||
		     inputs_init(inputs, files, true, error) || shifts_find(inputs, error) ||
		     outputs_open(&file, path, 0666, &files, error);

	pipeline->job->analysis.observer = survey_observer(&survey);
	if (!status && (status = write_page(pipeline, &survey, inputs, &file.out, error)))
		replacement_abandon(&file);
	else if (!status)
		status = outputs_commit(&file, error);
	pipeline->job->analysis.observer = (struct observer){ 0 };
	free(survey.longest.items);
	return status;
}

static int run(const struct command *command, int argc, char **argv)
{
	struct settings settings = default_settings;
	enum level fail_level = LEVEL_ERROR;
	bool as_json = false, in_full = false;
	const char *page = NULL;
	const struct flag flags[] = {
		{ 0, "json", NULL, "write JSON, for programs", read_switch, &as_json },
		{ 0, "full", NULL, "for a job, show every file and finding", read_switch,
		  &in_full },
		{ 0, "html", "OUT", "also write one page with pictures and tables", read_text,
		  &page },
		FAIL_ON_FLAG(&fail_level, "which findings give exit status 1 (error)"),
		SETTINGS_FLAGS(&settings),
		{ 0 },
	};
	struct pipeline pipeline;
	struct operands files;
	struct error error;
	int status = parse_arguments(command, flags, argc, argv, &files);

	if (status != KEEP_GOING)
		return status;
	pipeline_init(&pipeline, &settings, (struct observer){ 0 });
	if (page ? read_with_page(&pipeline, files, page, &error)
		 : pipeline_read_files(&pipeline, files, &error))
		status = fail(&error);
	else if (page && !strcmp(page, "-"))
		status = status_for_findings(pipeline.job, fail_level);
	else
		status = show(pipeline.job,
			      as_json	? REPORT_JSON
			      : in_full ? REPORT_FULL_TEXT
					: REPORT_TEXT,
			      fail_level);
	pipeline_free(&pipeline);
	return status;
}

const struct command report_command = {
	.name = "report",
	.operands = "[FILE...]",
	.summary = "say what went wrong, with the events that prove it",
	.description = "Gives the verdict, each finding with its evidence, and a summary. FILE is a trace.dat, a perf.data, the text of a trace, or a log with lines of NCCL, UCX, libmlx5, perftest or dmesg; it defaults to trace.dat, and - is standard input. Several files, or the recordings in a folder, are one job: they are put on one clock, and each end of a connection is checked against the other.",
	.examples = {
		{ "report", "check trace.dat" },
		{ "report traces", "find the rank that failed, in a folder with a file for each" },
		{ "report slurm-123.out", "decode the RDMA errors in a job's output" },
		{ "report --html report.html", "a page to attach to a bug report" },
		{ "report --json --fail-on warning client.dat server.dat", "for a script, with both ends" },
	},
	.run = run,
};
