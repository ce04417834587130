#include "view/report.h"

#include "cli/pipeline.h"

static int show(const struct analysis *analysis, bool as_json, enum level fail_level)
{
	struct output out = output_stdout();

	if (as_json) {
		report_json(&(struct json){ .out = &out.buf, .pretty = true }, NULL, analysis);
		buf_addc(&out.buf, '\n');
	} else {
		report_text(&out, analysis);
	}
	return finish_output(&out, status_for_findings(analysis, fail_level));
}

static int run(const struct command *command, int argc, char **argv)
{
	struct settings settings = default_settings;
	enum level fail_level = LEVEL_ERROR;
	bool as_json = false;
	const struct flag flags[] = {
		{ 0, "json", NULL, "write JSON, for programs", read_switch, &as_json },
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
	status = pipeline_read_files(&pipeline, files, &error)
			 ? fail(&error)
			 : show(pipeline.analysis, as_json, fail_level);
	pipeline_free(&pipeline);
	return status;
}

const struct command report_command = {
	.name = "report",
	.operands = "[FILE...]",
	.summary = "say what went wrong, with the events that prove it",
	.description = "Gives the verdict, each finding with its evidence, and a summary. FILE is a trace.dat or the text of a trace; it defaults to trace.dat, and - is standard input. Several files are merged in time.",
	.examples = {
		{ "report", "check trace.dat" },
		{ "report /sys/kernel/tracing/trace", "check what the kernel has buffered" },
		{ "report --json --fail-on warning client.dat server.dat", "for a script, with both ends" },
	},
	.run = run,
};
