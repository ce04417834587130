#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "capture/host/process_end.h"
#include "capture/kernel/recorder.h"
#include "cli/follow.h"
#include "view/report/report.h"

#define PROGRESS_INTERVAL (250 * NS_PER_MS)

/* The findings that end a recording. */
struct trigger {
	enum level level; /* or graver; 0 for none */
	uint64_t rules;
};

struct fail_choice {
	bool given;
	enum level level;
};

struct record_options {
	const char *path;
	uint64_t ring_size;
	struct trigger stop_on;
	struct fail_choice fail_on;
	struct live_options live;
	struct settings settings;
	struct operands command;
};

struct recording {
	const struct record_options *options;
	struct follow follow;
	struct recorder *recorder;
	struct pipeline pipeline;
	uint64_t claims_seen;
	bool shows_progress;
	uint64_t progress_at; /* 0 if no such line is on the screen */
};

static const char *read_trigger(const char *text, void *target)
{
	struct trigger *trigger = target;
	struct settings named = { 0 };
	enum level level;

	if (!read_fail_level(text, &level) && level) {
		trigger->level = level > trigger->level ? level : trigger->level;
		return NULL;
	}
	if (read_ignored_rule(text, &named))
		return "error, warning or a name from 'rdmatrace rules'";
	trigger->rules |= named.ignored_rules;
	return NULL;
}

static const char *read_fail_choice(const char *text, void *target)
{
	struct fail_choice *choice = target;

	choice->given = true;
	return read_fail_level(text, &choice->level);
}

static const char *read_path(const char *text, void *target)
{
	return *text && strcmp(text, "-") != 0 ? read_text(text, target) : "the name of a file";
}

static bool has_trigger(const struct record_options *options)
{
	return options->stop_on.level || options->stop_on.rules;
}

static int show_progress(void *context, const struct follow_turn *turn, struct error *error)
{
	struct recording *recording = context;
	const struct capture *capture = recording->follow.live.capture;
	uint64_t now = monotonic_now();

	(void)error;
	if (!recording->shows_progress || now < recording->progress_at + PROGRESS_INTERVAL)
		return 0;
	recording->progress_at = now;
	/* The cursor goes back, so that what the command prints replaces this line. */
	fprintf(stderr, "\033[K%" PRIu64 " s, %s events, %s, %s lost\r", turn->time / NS_PER_S,
		show_count(capture->events).text,
		show_bytes(recorder_size(recording->recorder)).text,
		show_count(capture->lost).text);
	return 0;
}

static void hide_progress(struct recording *recording)
{
	if (recording->progress_at)
		fputs("\r\033[K", stderr);
	recording->progress_at = 0;
}

static int save(struct recording *recording, struct error *error)
{
	uint64_t events = recorder_events(recording->recorder);
	uint64_t lost = recording->follow.live.capture->lost;

	if (recorder_save(recording->recorder, error))
		return -1;
	tell("wrote %s: %s event%s, %s, %s lost%s", recorder_path(recording->recorder),
	     show_count(events).text, plural(events),
	     show_bytes(recorder_saved_size(recording->recorder)).text, show_count(lost).text,
	     lost ? "; a larger --buffer or fewer events would lose less" : "");
	return 0;
}

/* The ring still holds its events if this fails, so the recording goes on. */
static void save_ring(struct recording *recording)
{
	struct error error;

	hide_progress(recording);
	capture_refresh(recording->follow.live.capture);
	capture_count_refused(recording->follow.live.capture);
	if (save(recording, &error))
		fail(&error);
}

static int dump(void *context, struct error *error)
{
	struct recording *recording = context;

	if (!recording->options->ring_size)
		return recorder_snapshot(recording->recorder, error);
	save_ring(recording);
	return 0;
}

static int flush(void *context, struct error *error)
{
	struct recording *recording = context;

	return recorder_flush(recording->recorder, error);
}

/* A finding can come to stand with no new claim, so each second has a look as well. */
static bool is_triggered(void *context, const struct follow_turn *turn)
{
	struct recording *recording = context;
	const struct trigger *trigger = &recording->options->stop_on;
	struct job *job = recording->pipeline.job;

	if (!has_trigger(recording->options) ||
	    (job->analysis.claims_made == recording->claims_seen && !turn->is_new_second))
		return false;
	recording->claims_seen = job->analysis.claims_made;
	job_settle(job);
	for (size_t i = 0; i < job->findings.list.count; i++) {
		const struct finding *finding = &job->findings.list.items[i];

		if (finding->level <= trigger->level || trigger->rules >> finding->rule & 1) {
			hide_progress(recording);
			tell("stopping: found %s", rule_texts[finding->rule].name);
			return true;
		}
	}
	return false;
}

/* Both at the end, where a ring still has them. A command that we end has not failed. */
static void add_command(struct recording *recording)
{
	pid_t pid = recording->follow.child_pid;
	const struct child *child = &recording->follow.child;
	struct capture *capture = recording->follow.live.capture;
	struct demise end = { .status = child->signal ? -1 : child->status,
			      .signal = child->signal,
			      .dead_by = monotonic_now() };

	capture_add_fact(capture, FACT_COMMAND,
			 fact_of_command(pid, recording->options->command.items[0]).of);
	capture_add_fact(capture, FACT_ENDING, fact_of_ending(pid, &end).of);
}

static void wind_up(void *context)
{
	struct recording *recording = context;

	if (recording->follow.end == FOLLOW_CHILD_ENDED)
		add_command(recording);
	hide_progress(recording);
}

static void announce(const struct recording *recording)
{
	const struct record_options *options = recording->options;
	size_t count = recording->follow.live.capture->catalogue.formats.count - FACT_KIND_COUNT;
	const char *path = recorder_path(recording->recorder);
	const char *hint = options->command.count ? "" : "; Ctrl-C stops";

	if (options->ring_size)
		tell("recording %zu kind%s of event in a ring of %s; 'kill -USR1 %d' writes %s%s",
		     count, plural(count), show_bytes(options->ring_size).text, getpid(), path,
		     hint);
	else
		tell("recording %zu kind%s of event to %s%s", count, plural(count), path, hint);
}

static int start(struct recording *recording, struct error *error)
{
	const struct record_options *options = recording->options;
	struct follow *follow = &recording->follow;

	if (follow_open(follow, &options->live, error))
		return -1;
	recording->recorder =
		recorder_open(follow->live.capture, options->path, options->ring_size, error);
	if (!recording->recorder)
		return -1;
	/* Otherwise the verdict comes from the file, which is cheaper. */
	if (has_trigger(options) || recorder_is_stream(recording->recorder))
		follow_analyse(follow, &recording->pipeline, options->path);
	if (follow_start(follow, options->command.count ? options->command.items : NULL, error) ||
	    recorder_publish(recording->recorder, error))
		return -1;
	announce(recording);
	return 0;
}

/* Whatever went wrong, the kernel is left alone and what was read is saved. */
static int record(struct recording *recording, struct error *error)
{
	static const struct follow_hooks hooks = {
		.is_done = is_triggered,
		.on_dump = dump,
		.on_second = flush,
		.on_turn = show_progress,
		.on_end = wind_up,
	};
	struct error later;
	int status = follow_run(&recording->follow, &hooks, recording, error);

	status |= save(recording, status ? &later : error);
	return status;
}

static bool is_standard_output(const char *path)
{
	struct stat file, out;

	return !stat(path, &file) && !fstat(STDOUT_FILENO, &out) && S_ISFIFO(out.st_mode) &&
	       file.st_dev == out.st_dev && file.st_ino == out.st_ino;
}

static int exit_status(const struct recording *recording)
{
	const struct fail_choice *fail_on = &recording->options->fail_on;
	const struct follow *follow = &recording->follow;
	/* A command that we chose to end has no say. */
	bool is_commands = follow->child_pid && follow->end != FOLLOW_DONE;

	if (is_commands && (follow->child.status || !fail_on->given))
		return follow->child.status;
	return status_for_findings(recording->pipeline.job, fail_on->level);
}

static int give_verdict(struct recording *recording)
{
	struct pipeline *pipeline = &recording->pipeline;
	char *path = (char *)recorder_path(recording->recorder);
	struct error error;

	if (recording->follow.pipeline) {
		/* The advice must name the file that was written. */
		pipeline->job->origins.items[0]->trace->name = path;
		pipeline_finish(pipeline, &error);
	} else if (pipeline_read_files(pipeline, (struct operands){ &path, 1 }, &error)) {
		return fail(&error);
	}

	const struct job *job = pipeline->job;
	struct output out = is_standard_output(path) ? output_stderr() : output_stdout();

	report_verdict(&out, job);
	report_advice(&out, job);
	for (size_t i = 0; i < job->findings.list.count; i++)
		report_finding(&out, job, &job->findings.list.items[i]);
	return finish_output(&out, exit_status(recording));
}

static int run_recording(const struct record_options *options)
{
	const char *terminal = getenv("TERM");
	struct recording recording = {
		.options = options,
		.shows_progress = isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb")),
	};
	struct error error;
	int status = KEEP_GOING;

	pipeline_init(&recording.pipeline, &options->settings, (struct observer){ 0 });
	if (start(&recording, &error)) {
		fail(&error);
		status = recording.follow.child.status ? recording.follow.child.status
						       : EXIT_UNUSABLE;
	} else if (record(&recording, &error)) {
		status = fail(&error);
	}
	follow_finish(&recording.follow);
	if (status == KEEP_GOING) {
		follow_release_signals(&recording.follow);
		status = give_verdict(&recording);
	}
	pipeline_free(&recording.pipeline);
	recorder_free(recording.recorder);
	follow_free(&recording.follow);
	return status;
}

static int run(const struct command *command, int argc, char **argv)
{
	struct record_options options = { .path = "trace.dat",
					  .fail_on.level = LEVEL_ERROR,
					  .live.needs_events = true,
					  .settings = default_settings };
	const struct flag flags[] = {
		{ 'o', "output", "FILE", "where to write (trace.dat)", read_path, &options.path },
		LIVE_FLAGS(&options.live),
		{ 0, "ring", "SIZE", "keep only the latest events; SIGUSR1 writes them",
		  read_buffer_size, &options.ring_size },
		{ 0, "stop-on", "error|warning|RULE", "stop at such a finding; may be repeated",
		  read_trigger, &options.stop_on },
		{ 0, "fail-on", "error|warning|never", "which findings give exit status 1",
		  read_fail_choice, &options.fail_on },
		SETTINGS_FLAGS(&options.settings),
		{ 0 },
	};
	int status = parse_arguments(command, flags, argc, argv, &options.command);

	if (status == KEEP_GOING && options.stop_on.rules & options.settings.ignored_rules)
		status = fail_usage(command, "--stop-on waits for a rule that --ignore leaves out");
	if (status == KEEP_GOING)
		status = run_recording(&options);
	free(options.live.events.items);
	return status;
}

const struct command record_command = {
	.name = "record",
	.operands = "[-- COMMAND...]",
	.summary = "record the kernel's RDMA events (needs root)",
	.description = "Switches on the events that the rules need, in a tracefs instance of its own, and saves them until COMMAND ends, the time is up or you press Ctrl-C. Then it gives the verdict. It records the whole host, not only COMMAND. With a COMMAND, the exit status is that command's, or 1 where it succeeded and --fail-on is given and met.",
	.examples = {
		{ "record", "record to trace.dat until Ctrl-C" },
		{ "record --only nfs -o copy.dat -- cp big /mnt/nfs", "record while a command runs" },
		{ "record --duration 20", "find out why a mount hangs" },
		{ "record --ring 64M --stop-on error", "wait for a rare fault, and keep what led to it" },
	},
	.runs_program = true,
	.run = run,
};
