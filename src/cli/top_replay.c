#include "cli/top_replay.h"

#include <signal.h>
#include <time.h>

#include "cli/shifts.h"
#include "trace/names.h"

#define LONGEST_STEP (UINT64_C(1000000) * NS_PER_S)

/* A replay leaps over a stretch with no event for this many frames. */
enum { IDLE_FRAMES = 5 };

struct replay {
	enum source_status status; /* after SOURCE_EVENT, the merge holds one that is not yet due */
	uint64_t clock;
	uint64_t step;
	bool spans; /* the frames divide the recording among them */
	sigset_t stop_signals;
};

/* Only a pass over the files tells how long they are. */
static int divide_recording(const struct top *top, struct replay *replay, struct error *error)
{
	struct merge merge = { 0 };
	struct stretch span = { UINT64_MAX, 0 };
	enum source_status status = SOURCE_FAILED;

	if (!inputs_open_all(&top->pipeline.own_inputs, &merge, selector_of_none, error))
		while ((status = merge_next(&merge, error)) == SOURCE_GAP || status == SOURCE_EVENT)
			;
	for (size_t i = 0; i < merge.sources.count; i++) {
		const struct trace *trace = &merge.sources.items[i]->trace;

		if (trace->events)
			span = (struct stretch){
				min_u64(span.start, job_time(trace, trace->first_time)),
				max_u64(span.end, job_time(trace, trace->last_time))
			};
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
		origin_gap(top->pipeline.job->origins.items[merge->current->trace.index],
			   &merge->current->gap);
}

static uint64_t next_time(const struct top *top)
{
	const struct source *source = top->pipeline.merge.current;

	return job_time(&source->trace, source->event.time);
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
	while (replay->status == SOURCE_EVENT && next_time(top) <= time) {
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
		uint64_t idle = elapsed(replay->clock, next_time(top));

		/* The first idle frame is shown, so that the rates are seen to fall. */
		if (idle / replay->step >= IDLE_FRAMES && !top->frame.new_events)
			replay->clock += (idle - 1) / replay->step * replay->step;
	}

	bool takes_rest = replay->spans && top_is_last_frame_due(top);
	uint64_t from = replay->clock;

	replay->clock = takes_rest ? UINT64_MAX : from + min_u64(replay->step, UINT64_MAX - from);
	play_until(top, replay, replay->clock, error);
	if (replay->status == SOURCE_FAILED)
		return -1;
	top->frame.is_last = replay->spans ? takes_rest : replay->status == SOURCE_END;
	if (top->frame.is_last)
		replay->clock = job_input_totals(top->pipeline.job).time.end;
	return top_show_frame(top, replay->clock, elapsed(from, replay->clock), error);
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
		if (sigtimedwait(
			    &replay->stop_signals, NULL,
			    &(struct timespec){ .tv_nsec = (long)min_u64(left, TOP_KEY_WAIT) }) > 0)
			break;
		left = top_is_paused(top) || !has_more_frames(top)
			       ? TOP_KEY_WAIT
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

bool top_spans_recording(const struct top_options *options)
{
	return options->files.count && options->frames && !options->delay && !(options->speed > 0);
}

static int open_replay(struct top *top, struct replay *replay, struct error *error)
{
	struct pipeline *pipeline = &top->pipeline;
	bool is_divided = replay->spans && top->options->frames > 1;

	pipeline->needs_lives = true;
	if (inputs_init(&pipeline->own_inputs, top->options->files, false, error) ||
	    shifts_find(&pipeline->own_inputs, error) ||
	    (is_divided && divide_recording(top, replay, error)) ||
	    pipeline_open_together(pipeline, &pipeline->own_inputs, error))
		return -1;
	read_ahead(top, replay, error);
	if (!is_divided && replay->status == SOURCE_EVENT)
		replay->clock = next_time(top);
	return replay->status == SOURCE_FAILED ? -1 : 0;
}

int top_replay(struct top *top, struct error *error)
{
	const struct top_options *options = top->options;
	double step = (double)top->delay * (options->speed > 0 ? options->speed : 1);
	struct replay replay = {
		.step = step < (double)LONGEST_STEP ? max_u64((uint64_t)step, 1) : LONGEST_STEP,
		.spans = top_spans_recording(options),
	};
	int status;

	if (open_replay(top, &replay, error))
		return -1;
	top_open_screen(top);
	if (top->screen)
		hold_stop_signals(&replay);
	do
		status = play_frame(top, &replay, error);
	while (!status && (top->screen ? await_frame(top, &replay) : has_more_frames(top)));
	top_close_screen(top);
	pipeline_tell_damage(&top->pipeline);
	return status;
}
