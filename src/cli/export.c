#include "base/units.h"
#include "cli/outputs.h"
#include "cli/pipeline.h"
#include "cli/shifts.h"
#include "view/timeline/perfetto.h"

static int export_to(const char *path, struct perfetto *perfetto, const struct settings *settings,
		     struct operands files, struct error *error)
{
	struct replacement file;
	struct pipeline pipeline;

	if (outputs_open(&file, path, 0666, &files, error))
		return -1;
	pipeline_init(&pipeline, settings, perfetto_observer(perfetto));
	pipeline.needs_lives = true;
	perfetto->out = &file.out;
	perfetto->job = pipeline.job;
	perfetto_begin(perfetto);

	struct inputs *inputs = &pipeline.own_inputs;
	int status = inputs_init(inputs, files, false, error) || shifts_find(inputs, error) ||
		     pipeline_read(&pipeline, inputs, error);

	if (status) {
		replacement_abandon(&file);
	} else {
		pipeline_tell_damage(&pipeline);
		perfetto_end(perfetto);
		status = outputs_commit(&file, error);
	}
	perfetto_free(perfetto);
	pipeline_free(&pipeline);
	return status;
}

static int run(const struct command *command, int argc, char **argv)
{
	struct settings settings = default_settings;
	struct perfetto perfetto = { .window.end = UINT64_MAX };
	const char *path = NULL;
	const struct flag flags[] = {
		{ 'o', "output", "OUT", "the file to write; - is standard output", read_text,
		  &path },
		{ 0, "from", "TIME", "start at this timestamp", read_duration,
		  &perfetto.window.start },
		{ 0, "to", "TIME", "stop at this timestamp", read_duration, &perfetto.window.end },
		{ 0, "partial", NULL, "also lives whose start is not in the trace", read_switch,
		  &perfetto.with_partial },
		SETTINGS_FLAGS(&settings),
		{ 0 },
	};
	struct operands files;
	struct error error;
	int status = parse_arguments(command, flags, argc, argv, &files);

	if (status != KEEP_GOING)
		return status;
	if (!path)
		return fail_usage(command, "say where to write, with -o OUT.json");
	if (perfetto.window.start > perfetto.window.end)
		return fail_usage(command, "--from is later than --to");
	if (export_to(path, &perfetto, &settings, files, &error))
		return fail(&error);
	if (strcmp(path, "-") != 0)
		tell("wrote %s, with %s %s", path, show_count(perfetto.slices).text,
		     perfetto.slices == 1 ? "life" : "lives");
	return EXIT_CLEAN;
}

const struct command export_command = {
	.name = "export",
	.operands = "[FILE...]",
	.summary = "write a timeline for Perfetto",
	.description = "Writes Trace Event JSON: a track for each rank and each connection, a slice for each life, such as a use of a region or a queue pair, counters of bytes, a mark for each finding, and flows from a wait to its timer's expiry and from an invalidation to its release.",
	.examples = {
		{ "export -o timeline.json", "open it in Perfetto" },
		{ "export --from 18.1 --to 18.3 -o part.json", "a part of a long trace" },
	},
	.run = run,
};
