#include "view/diff/diff.h"

#include "cli/pipeline.h"

/* One job at a time, since a large one takes hundreds of megabytes. */
static int take(struct diff *diff, enum diff_side side, char **path,
		const struct settings *settings, struct error *error)
{
	struct pipeline pipeline;

	pipeline_init(&pipeline, settings, (struct observer){ 0 });

	int status = pipeline_read_files(&pipeline, (struct operands){ path, 1 }, error);

	if (!status)
		diff_take(diff, side, strcmp(*path, "-") ? *path : STANDARD_INPUT, pipeline.job);
	pipeline_free(&pipeline);
	return status;
}

static int show(const struct diff *diff, bool as_json, bool in_full)
{
	struct output out = output_stdout();

	if (as_json)
		diff_write_json(&out, diff);
	else
		diff_write_text(&out, diff, in_full);
	return finish_output(&out, diff->changes.list.count ? EXIT_FINDINGS : EXIT_CLEAN);
}

static int run(const struct command *command, int argc, char **argv)
{
	struct settings settings = default_settings;
	bool as_json = false, in_full = false;
	const struct flag flags[] = {
		{ 0, "json", NULL, "write JSON, for programs", read_switch, &as_json },
		{ 0, "full", NULL, "show up to 100 differences of each kind, and not 8",
		  read_switch, &in_full },
		SETTINGS_FLAGS(&settings),
		{ 0 },
	};
	struct diff diff = { 0 };
	struct operands files;
	struct error error;
	int status = parse_arguments(command, flags, argc, argv, &files);

	if (status != KEEP_GOING)
		return status;
	if (files.count != SIDES)
		return fail_usage(command, "give two files or folders: the good run, then the bad");
	if (!strcmp(files.items[GOOD], "-") && !strcmp(files.items[BAD], "-"))
		return fail_usage(command, "only one of the runs can be standard input");
	if (take(&diff, GOOD, &files.items[GOOD], &settings, &error) ||
	    take(&diff, BAD, &files.items[BAD], &settings, &error)) {
		status = fail(&error);
	} else {
		diff_compare(&diff);
		status = show(&diff, as_json, in_full);
	}
	diff_free(&diff);
	return status;
}

const struct command diff_command = {
	.name = "diff",
	.operands = "GOOD BAD",
	.summary = "say what differs between a good run and a bad one",
	.description = "Compares two runs, and gives what changed, the likeliest cause first: findings, how processes ended, devices and firmware, QP attributes, refused calls, registrations, traffic and latency. Each run is a recording, a log, or a folder with the recordings of a job. Objects are matched by call stack, rank and peer, so the runs may be from other hosts or another build. The exit status is 0 if nothing differs, and 1 if something does.",
	.examples = {
		{ "diff good.dat bad.dat", "find what changed since it last worked" },
		{ "diff last-week today", "the same for two jobs, each a folder with a file for each rank" },
		{ "diff --json good.dat bad.dat", "for a script" },
	},
	.run = run,
};
