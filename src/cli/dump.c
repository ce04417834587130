#include "base/units.h"
#include "capture/program/desk.h"
#include "cli/pipeline.h"
#include "cli/settings.h"
#include "view/report/report.h"

/* Several processes may be under one `run`. */
static void add_once(struct paths *paths, struct buf *path)
{
	for (size_t i = 0; i < paths->list.count; i++) {
		if (!strcmp(paths->list.items[i], buf_string(path))) {
			buf_free(path);
			return;
		}
	}
	*vector_push(&paths->list) = buf_string(path);
}

static int save_all(const struct command *command, struct operands pids, struct paths *paths)
{
	struct error error;
	uint64_t pid;

	if (!pids.count)
		return fail_usage(command, "name a process that runs under 'rdmatrace run'");
	for (size_t i = 0; i < pids.count; i++) {
		struct buf path = { 0 };

		if (!parse_number(pids.items[i], &pid) || !pid || pid > INT32_MAX)
			return fail_usage(command, "'%s' is not the id of a process",
					  pids.items[i]);
		if (desk_ask((int32_t)pid, &path, &error)) {
			buf_free(&path);
			return fail(&error);
		}
		add_once(paths, &path);
	}
	return KEEP_GOING;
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
	struct paths paths = { 0 };
	struct pipeline pipeline;
	struct operands pids;
	struct error error;
	int status = parse_arguments(command, flags, argc, argv, &pids);

	if (status != KEEP_GOING)
		return status;
	pipeline_init(&pipeline, &settings, (struct observer){ 0 });
	status = save_all(command, pids, &paths);
	if (status == KEEP_GOING &&
	    pipeline_read_files(&pipeline, (struct operands){ paths.list.items, paths.list.count },
				&error))
		status = fail(&error);
	if (status == KEEP_GOING) {
		struct output out = output_stdout();

		report_write(&out, pipeline.job, as_json ? REPORT_JSON : REPORT_TEXT);
		status = finish_output(&out, status_for_findings(pipeline.job, fail_level));
	}
	pipeline_free(&pipeline);
	paths_free(&paths);
	return status;
}

const struct command dump_command = {
	.name = "dump",
	.operands = "PID...",
	.summary = "save the state of a program under run, and report on it",
	.description = "Makes the 'rdmatrace run' that traces PID, or is PID, save what its processes are waiting for, and then reports on its file. The program goes on, and gets no signal. Several processes of this host are reported as one job.",
	.examples = {
		{ "dump 4242", "ask why a program hangs" },
		{ "dump $(pgrep solver)", "the same for all of this host's ranks" },
	},
	.run = run,
};
