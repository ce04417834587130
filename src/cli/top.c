#include <sys/stat.h>
#include <time.h>

#include "capture/kernel/live_source.h"
#include "cli/live.h"
#include "cli/pipeline.h"
#include "trace/names.h"
#include "view/top/screen.h"
#include "view/top/text.h"

#define KEY_WAIT (25 * NS_PER_MS)
#define LONGEST_STEP (UINT64_C(1000000) * NS_PER_S)

/* A replay leaps over a stretch with no event for this many frames. */
enum { IDLE_FRAMES = 5 };

struct top_options {
	bool is_batch;
	uint64_t frames; /* 0 for no limit */
	uint64_t delay;	 /* this and the speed are 0 if not given */
	double speed;
	enum top_column sort;
	bool is_reversed;
	enum level fail_level;
	struct live_options live;
	struct settings settings;
	struct operands files;
};

struct top {
	const struct top_options *options;
	struct pipeline pipeline;
	struct top_frame frame;
	struct top_screen *screen; /* NULL in batch mode */
	struct output out;
	uint64_t delay;
	uint64_t frames_shown;
};

struct replay {
	enum source_status status; /* after SOURCE_EVENT, the merge holds one that is not yet due */
	uint64_t clock;
	uint64_t step;
	bool spans; /* the frames divide the recording among them */
	sigset_t stop_signals;
};

static const char *read_sort(const char *text, void *target)
{
	for (enum top_column column = 0; column < TOP_COLUMN_COUNT; column++) {
		if (!strcmp(text, top_column_names[column])) {
			*(enum top_column *)target = column;
			return NULL;
		}
	}
	return "pid, device, live, pinned, limit, use, rate, exposure, rnr or command";
}

static const char *read_speed(const char *text, void *target)
{
	char *end;
	double speed = *(double *)target = strtod(text, &end);

	return !*end && speed > 0 && speed <= 1e9 ? NULL : "a factor above 0, such as 10 or 0.01";
}

static void open_screen(struct top *top)
{
	const char *why_not;

	if (top->options->is_batch || !top->out.is_terminal)
		return;
	top->screen = top_screen_open(&top->frame, top->out.colour, &why_not);
	if (!top->screen)
		tell("printing plain frames: %s", why_not);
}

static void close_screen(struct top *top)
{
	top_screen_close(top->screen);
	top->screen = NULL;
}

static bool is_paused(const struct top *top)
{
	return top->screen && top_screen_is_paused(top->screen);
}

static bool is_last_frame_due(const struct top *top)
{
	return top->frames_shown + 1 == top->options->frames;
}

static void show_frame(struct top *top, uint64_t time, uint64_t interval)
{
	/* First, because finishing ends what is still live. */
	top_frame_sample(&top->frame, time, interval);
	if (top->frame.is_last)
		dispatch_finish(&top->pipeline.dispatch);
	else
		analysis_settle(top->pipeline.analysis);
	top_frame_take_findings(&top->frame);
	top->frames_shown++;
	if (top->screen) {
		top_screen_update(top->screen);
	} else {
		top_write_frame(&top->out, &top->frame);
		output_flush(&top->out);
	}
}

/* Until the last frame is due. `*shown_at` is the time of the one before. */
static int follow_live(struct top *top, struct live *live, uint64_t *shown_at, struct error *error)
{
	uint64_t due = top->delay;
	struct live_turn turn;

	while (!live_turn(live, &turn, error)) {
		if (turn.must_stop || top->out.failure ||
		    (top->screen && !top_screen_poll(top->screen)))
			return 0;
		pipeline_pump(&top->pipeline, error);

		uint64_t now = monotonic_now() - live->started_at;

		if (now >= due && !is_paused(top)) {
			if (is_last_frame_due(top))
				return 0;
			show_frame(top, now, now - *shown_at);
			*shown_at = now;
			due = now - now % top->delay + top->delay;
		} else if (turn.is_new_second && !top->screen) {
			/* A screen's findings must last until its next frame. */
			analysis_settle(top->pipeline.analysis);
		}
		if (!is_paused(top))
			live->pause = min_u64(live->pause, elapsed(now, due));
		if (top->screen)
			live->pause = min_u64(live->pause, KEY_WAIT);
	}
	return -1;
}

static int watch(struct top *top, struct live *live, struct error *error)
{
	struct pipeline *pipeline = &top->pipeline;
	uint64_t shown_at = 0;
	struct error later;

	if (live_open(live, &top->options->live, error))
		return -1;
	pipeline_add(pipeline, live_source_open(live->capture, "this host",
						dispatch_selector(&pipeline->dispatch)));
	if (live_start(live, error))
		return -1;
	open_screen(top);

	int status = follow_live(top, live, &shown_at, error);
	uint64_t now = monotonic_now() - live->started_at;

	/* The last frame is always plain, so that it outlasts the screen. */
	close_screen(top);
	status |= live_stop(live, status ? &later : error);
	if (status)
		return -1;
	live_release_signals(live);
	pipeline_pump(pipeline, error);
	top->frame.is_last = true;
	if (!top->out.failure)
		show_frame(top, now, now - shown_at);
	return 0;
}

static bool select_none(void *context, struct event_type *type)
{
	(void)context, (void)type;
	return false;
}

/* Only a pass over the files tells how long they are. */
static int divide_recording(const struct top *top, struct replay *replay, struct error *error)
{
	struct merge merge = { 0 };
	struct stretch span = { UINT64_MAX, 0 };
	enum source_status status = SOURCE_FAILED;

	if (!inputs_open(&merge, top->options->files, (struct selector){ select_none, NULL },
			 error))
		while ((status = merge_next(&merge, error)) == SOURCE_GAP || status == SOURCE_EVENT)
			;
	for (size_t i = 0; i < merge.sources.count; i++) {
		const struct trace *trace = &merge.sources.items[i]->trace;

		if (trace->events)
			span = (struct stretch){ min_u64(span.start, trace->first_time),
						 max_u64(span.end, trace->last_time) };
	}
	merge_close(&merge);
	replay->clock = min_u64(span.start, span.end);
	replay->step = max_u64(elapsed(span.start, span.end) / top->options->frames, 1);
	return status == SOURCE_FAILED ? -1 : 0;
}

static void read_ahead(struct top *top, struct replay *replay, struct error *error)
{
	struct merge *merge = &top->pipeline.merge;

	while ((replay->status = merge_next(merge, error)) == SOURCE_GAP)
		analysis_gap(top->pipeline.analysis, &merge->current->gap);
}

/* Text has no table of tasks, but each line names its own. */
static void learn_task(const struct event *event)
{
	struct span name = { (const char *)event->data + event->parts.task_at,
			     event->parts.task_length };

	if (name.length && event->pid > 0 &&
	    span_is(trace_task_name(event->type->trace, event->pid), "<...>"))
		trace_set_task_name(event->type->trace, event->pid, name);
}

static void play_until(struct top *top, struct replay *replay, uint64_t time, struct error *error)
{
	while (replay->status == SOURCE_EVENT && top->pipeline.merge.current->event.time <= time) {
		const struct event *event = &top->pipeline.merge.current->event;

		if (event->type->is_text)
			learn_task(event);
		dispatch_event(event);
		read_ahead(top, replay, error);
	}
}

static int play_frame(struct top *top, struct replay *replay, struct error *error)
{
	if (!replay->spans && replay->status == SOURCE_EVENT) {
		uint64_t idle = elapsed(replay->clock, top->pipeline.merge.current->event.time);

		/* The first idle frame is shown, so that the rates are seen to fall. */
		if (idle / replay->step >= IDLE_FRAMES && !top->frame.new_events)
			replay->clock += (idle - 1) / replay->step * replay->step;
	}

	bool takes_rest = replay->spans && is_last_frame_due(top);
	uint64_t from = replay->clock;

	replay->clock = takes_rest ? UINT64_MAX : from + min_u64(replay->step, UINT64_MAX - from);
	play_until(top, replay, replay->clock, error);
	if (replay->status == SOURCE_FAILED)
		return -1;
	top->frame.is_last = replay->spans ? takes_rest : replay->status == SOURCE_END;
	if (top->frame.is_last)
		replay->clock = analysis_input_totals(top->pipeline.analysis).time.end;
	show_frame(top, replay->clock, elapsed(from, replay->clock));
	return 0;
}

static bool has_more_frames(const struct top *top)
{
	return !top->frame.is_last && !top->out.failure &&
	       (!top->options->frames || top->frames_shown < top->options->frames);
}

/* Serves the screen until the next frame is due. False if the user has had enough. */
static bool await_frame(struct top *top, const struct replay *replay)
{
	uint64_t shown_at = monotonic_now();

	for (uint64_t left = 0; top_screen_poll(top->screen);) {
		if (sigtimedwait(&replay->stop_signals, NULL,
				 &(struct timespec){ .tv_nsec = (long)min_u64(left, KEY_WAIT) }) >
		    0)
			break;
		left = is_paused(top) || !has_more_frames(top)
			       ? KEY_WAIT
			       : elapsed(monotonic_now() - shown_at, top->delay);
		if (!left)
			return true;
	}
	return false;
}

/* They are taken between frames, where the terminal can be put back. */
static void hold_stop_signals(struct replay *replay)
{
	static const int signals[] = {
		SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM
	};

	sigemptyset(&replay->stop_signals);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaddset(&replay->stop_signals, signals[i]);
	sigprocmask(SIG_BLOCK, &replay->stop_signals, NULL);
}

static bool spans_recording(const struct top_options *options)
{
	return options->files.count && options->frames && !options->delay && !(options->speed > 0);
}

static int open_replay(struct top *top, struct replay *replay, struct error *error)
{
	struct pipeline *pipeline = &top->pipeline;
	bool is_divided = replay->spans && top->options->frames > 1;

	if ((is_divided && divide_recording(top, replay, error)) ||
	    inputs_open(&pipeline->merge, top->options->files,
			dispatch_selector(&pipeline->dispatch), error))
		return -1;
	for (size_t i = 0; i < pipeline->merge.sources.count; i++)
		dispatch_add_trace(&pipeline->dispatch, &pipeline->merge.sources.items[i]->trace);
	read_ahead(top, replay, error);
	if (!is_divided && replay->status == SOURCE_EVENT)
		replay->clock = pipeline->merge.current->event.time;
	return replay->status == SOURCE_FAILED ? -1 : 0;
}

static int replay_files(struct top *top, struct error *error)
{
	const struct top_options *options = top->options;
	double step = (double)top->delay * (options->speed > 0 ? options->speed : 1);
	struct replay replay = {
		.step = step < (double)LONGEST_STEP ? max_u64((uint64_t)step, 1) : LONGEST_STEP,
		.spans = spans_recording(options),
	};
	int status;

	if (open_replay(top, &replay, error))
		return -1;
	open_screen(top);
	if (top->screen)
		hold_stop_signals(&replay);
	do
		status = play_frame(top, &replay, error);
	while (!status && (top->screen ? await_frame(top, &replay) : has_more_frames(top)));
	close_screen(top);
	inputs_tell_damage(&top->pipeline.merge);
	return status;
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
	struct live live;
	struct error error;

	top.out.colour &= !options->is_batch;
	pipeline_init(&top.pipeline, &options->settings, (struct observer){ 0 });
	top.frame.analysis = top.pipeline.analysis;

	int failed = top.frame.is_replay ? replay_files(&top, &error) : watch(&top, &live, &error);
	int status = failed ? fail(&error)
			    : status_for_findings(top.pipeline.analysis, options->fail_level);

	top_frame_free(&top.frame);
	pipeline_free(&top.pipeline);
	if (!options->files.count)
		live_free(&live);
	return finish_output(&top.out, status);
}

static int check_options(const struct command *command, const struct top_options *options)
{
	const struct live_options *live = &options->live;
	struct stat file;

	if (!options->files.count && options->speed > 0)
		return fail_usage(command, "--speed is for replaying a FILE");
	if (options->files.count &&
	    (live->drivers || live->events.count || live->buffer_size || live->duration))
		return fail_usage(command, "--only, --event, --duration and --buffer are for the "
					   "running kernel, not a FILE");
	for (size_t i = 0; i < options->files.count; i++) {
		const char *path = options->files.items[i];

		if (spans_recording(options) && options->frames > 1 &&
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
