#include <sys/stat.h>

#include "cli/follow.h"
#include "cli/top_replay.h"

/* Times are since the start. */
struct watch {
	struct top *top;
	struct follow follow;
	uint64_t shown_at; /* the latest frame */
	uint64_t due;	   /* the next one */
	uint64_t ended_at;
};

static const char *read_sort(const char *text, void *target)
{
	static struct buf names;

	for (enum top_column column = 0; column < TOP_COLUMN_COUNT; column++) {
		const char *name = top_column_name(column);

		if (name && !strcmp(text, name)) {
			*(enum top_column *)target = column;
			return NULL;
		}
	}
	for (enum top_column column = 0; column < TOP_COMMAND; column = top_column_after(column, 1))
		buf_addf(&names, "%s%s", column ? ", " : "", top_column_name(column));
	buf_addf(&names, " or %s", top_column_name(TOP_COMMAND));
	return buf_string(&names);
}

static const char *read_speed(const char *text, void *target)
{
	char *end;
	double speed = *(double *)target = strtod(text, &end);

	return !*end && speed > 0 && speed <= 1e9 ? NULL : "a factor above 0, such as 10 or 0.01";
}

static bool is_frame_due(const struct watch *watch, const struct follow_turn *turn)
{
	return turn->time >= watch->due && !top_is_paused(watch->top);
}

/* The last frame waits until tracing has stopped. */
static bool is_done(void *context, const struct follow_turn *turn)
{
	struct watch *watch = context;
	struct top *top = watch->top;

	return top->out.failure || (top->screen && !top_screen_poll(top->screen)) ||
	       (is_frame_due(watch, turn) && top_is_last_frame_due(top));
}

static int show_if_due(void *context, const struct follow_turn *turn, struct error *error)
{
	struct watch *watch = context;
	struct top *top = watch->top;
	uint64_t now = turn->time;

	if (is_frame_due(watch, turn)) {
		top_show_frame(top, now, now - watch->shown_at, error);
		watch->shown_at = now;
		watch->due = now - now % top->delay + top->delay;
	} else if (turn->is_new_second && !top->screen) {
		/* A screen's findings must last until its next frame. */
		job_settle(top->pipeline.job);
	}
	if (!top_is_paused(top))
		follow_wake_within(&watch->follow, elapsed(now, watch->due));
	if (top->screen)
		follow_wake_within(&watch->follow, TOP_KEY_WAIT);
	return 0;
}

/* The last frame is always plain, so that it outlasts the screen. */
static void leave_screen(void *context)
{
	struct watch *watch = context;

	watch->ended_at = monotonic_now() - watch->follow.started_at;
	top_close_screen(watch->top);
}

static int watch_host(struct watch *watch, struct error *error)
{
	static const struct follow_hooks hooks = { .is_done = is_done,
						   .on_turn = show_if_due,
						   .on_end = leave_screen };
	struct follow *follow = &watch->follow;
	struct top *top = watch->top;

	if (follow_open(follow, &top->options->live, error))
		return -1;
	follow_analyse(follow, &top->pipeline, "this host");
	if (follow_start(follow, NULL, error))
		return -1;
	top_open_screen(top);
	if (top->screen)
		follow_hush(follow);
	if (follow_run(follow, &hooks, watch, error))
		return -1;
	follow_release_signals(follow);
	follow_finish(follow);
	top->frame.is_last = true;
	if (!top->out.failure)
		top_show_frame(top, watch->ended_at, watch->ended_at - watch->shown_at, error);
	return 0;
}

static int run_top(const struct top_options *options)
{
	struct top top = {
		.options = options,
		.frame = { .is_replay = options->files.count,
			   .sort = options->sort,
			   .is_reversed = options->is_reversed },
		.out = output_stdout(),
		.delay = options->delay ? options->delay : NS_PER_S,
	};
	struct watch watch = { .top = &top, .due = top.delay };
	struct error error;

	top.out.colour &= !options->is_batch;
	pipeline_init(&top.pipeline, &options->settings, (struct observer){ 0 });
	top.frame.job = top.pipeline.job;

	int failed = top.frame.is_replay ? top_replay(&top, &error) : watch_host(&watch, &error);
	int status =
		failed ? fail(&error) : status_for_findings(top.pipeline.job, options->fail_level);

	top_frame_free(&top.frame);
	pipeline_free(&top.pipeline);
	if (!options->files.count)
		follow_free(&watch.follow);
	return finish_output(&top.out, status);
}

static int check_options(const struct command *command, const struct top_options *options)
{
	const struct live_options *live = &options->live;
	struct stat file;

	if (!options->files.count && options->speed > 0)
		return fail_usage(command, "--speed is for replaying a FILE");
	if (options->files.count && (live->drivers || live->events.count || live->buffer_size ||
				     live->duration || live->without_io))
		return fail_usage(command,
				  "--only, --event, --no-io, --duration and --buffer are for the "
				  "running kernel, not a FILE");
	for (size_t i = 0; i < options->files.count; i++) {
		const char *path = options->files.items[i];

		if (top_spans_recording(options) && options->frames > 1 &&
		    (!strcmp(path, "-") || (!stat(path, &file) && S_ISFIFO(file.st_mode))))
			return fail_usage(command, "the length of a piped trace is unknown, so -n "
						   "needs --delay");
	}
	return KEEP_GOING;
}

static int run(const struct command *command, int argc, char **argv)
{
	struct top_options options = { .sort = TOP_PINNED, .settings = default_settings };
	struct flag flags[] = {
		{ 'b', "batch", NULL, "print plain frames, as into a pipe", read_switch,
		  &options.is_batch },
		{ 'n', "frames", "N", "stop after N frames; they span a FILE, unless -d",
		  read_count, &options.frames },
		{ 'd', "delay", "TIME", "between frames (1s)", read_time_limit, &options.delay },
		{ 0, "speed", "FACTOR", "replay this much faster (1)", read_speed, &options.speed },
		{ 0, "sort", "COLUMN", "such as live, use, rate, exposure or rnr (pinned)",
		  read_sort, &options.sort },
		{ 'r', "reverse", NULL, "reverse the order", read_switch, &options.is_reversed },
		LIVE_FLAGS(&options.live),
		FAIL_ON_FLAG(&options.fail_level, "which findings give exit status 1 (never)"),
		SETTINGS_FLAGS(&options.settings),
		{ 0 },
	};

	/* As in every top, -b is --batch, so --buffer goes without a letter. */
	for (struct flag *flag = flags + 1; flag->name; flag++)
		if (flag->letter == 'b')
			flag->letter = 0;

	int status = parse_arguments(command, flags, argc, argv, &options.files);

	if (status == KEEP_GOING)
		status = check_options(command, &options);
	if (status == KEEP_GOING)
		status = run_top(&options);
	free(options.live.events.items);
	return status;
}

const struct command top_command = {
	.name = "top",
	.operands = "[FILE...]",
	.summary = "watch each process's regions and findings, live or replayed",
	.description = "Shows each process's live regions, pinned bytes against its memlock limit, registrations a second, exposure time and RNR time lost, on each device, with findings as they happen. It watches the running kernel, which needs root, or replays a FILE. Press ? for the keys.",
	.examples = {
		{ "top", "watch this host until q" },
		{ "top -b -n 3 --sort rate", "three plain frames, for a script" },
		{ "top --speed 10 trace.dat", "replay a recording at ten times its pace" },
	},
	.run = run,
};
