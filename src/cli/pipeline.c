#include "cli/pipeline.h"

#include "base/progress.h"
#include "job/questions.h"

void pipeline_init(struct pipeline *pipeline, const struct settings *settings,
		   struct observer observer)
{
	*pipeline = (struct pipeline){ .job = job_new(settings, observer) };
	driver_recording_advice(&pipeline->advice);
	pipeline->job->analysis.recording_advice = buf_string(&pipeline->advice);
}

struct selector pipeline_selector(struct pipeline *pipeline)
{
	return dispatch_selector(*vector_push(&pipeline->dispatches) = dispatch_new());
}

void pipeline_add(struct pipeline *pipeline, struct source *source)
{
	merge_add(&pipeline->merge, source);
	dispatch_attach(pipeline->dispatches.items[source->trace.index],
			job_add(pipeline->job, &source->trace));
}

static void take_inputs(struct pipeline *pipeline, const struct inputs *inputs)
{
	pipeline->inputs = inputs;
	pipeline->job->analysis.has_several_recordings = inputs->list.count > 1;
}

int pipeline_open_together(struct pipeline *pipeline, const struct inputs *inputs,
			   struct error *error)
{
	take_inputs(pipeline, inputs);
	for (size_t i = 0; i < inputs->list.count; i++) {
		struct source *source = inputs_open(inputs, i, pipeline_selector(pipeline), error);

		if (!source)
			return -1;
		pipeline_add(pipeline, source);
	}
	return 0;
}

enum source_status pipeline_pump(struct pipeline *pipeline, struct error *error)
{
	for (;;) {
		enum source_status status = merge_next(&pipeline->merge, error);
		const struct source *source = pipeline->merge.current;

		if (likely(status == SOURCE_EVENT)) {
			dispatch_event(&source->event);
			continue;
		}
		if (status != SOURCE_GAP && status != SOURCE_AGAIN)
			return status;

		struct origin *origin = pipeline->job->origins.items[source->trace.index];

		if (status == SOURCE_AGAIN) {
			/* A stall gives no events, and must still be found. */
			origin->now = max_u64(origin->now, source->complete_until);
			return status;
		}
		origin_gap(origin, &source->gap);
	}
}

/* `recall` is NULL in a first reading. */
static ALWAYS_INLINE int feed(struct source *source, struct origin *origin, struct recall *recall,
			      struct error *error)
{
	for (;;) {
		enum source_status status = source->next(source, error);

		if (likely(status == SOURCE_EVENT)) {
			if (recall)
				recall_answer_before(recall, source->event.time);
			dispatch_event(&source->event);
		} else if (status == SOURCE_GAP) {
			origin_gap(origin, &source->gap);
		} else {
			return status == SOURCE_FAILED ? -1 : 0;
		}
	}
}

static struct source *open_alone(struct pipeline *pipeline, size_t index, struct dispatch *dispatch,
				 struct error *error)
{
	struct source *source =
		inputs_open(pipeline->inputs, index, dispatch_selector(dispatch), error);

	if (source)
		*vector_push(&pipeline->done) = source;
	return source;
}

static int read_again(struct pipeline *pipeline, size_t index, struct dispatch *dispatch,
		      struct error *error)
{
	struct source *source = open_alone(pipeline, index, dispatch, error);

	if (!source)
		return -1;

	struct recall recall = recall_begin(pipeline->job, &source->trace);

	dispatch_attach(dispatch, recall.origin);
	if (feed(source, recall.origin, &recall, error))
		return -1;
	/* It may have grown, if its recorder still runs. */
	if (source->trace.first_time != recall.summary->trace->first_time)
		return error_set(
			error, "%s: another recording took its place while it was read; try again",
			source->trace.name);
	recall_end(&recall);
	source_rest(source, inputs_reopener(pipeline->inputs));
	return 0;
}

int pipeline_finish(struct pipeline *pipeline, struct error *error)
{
	int status = 0;

	for (size_t i = 0; i < pipeline->dispatches.count; i++)
		dispatch_finish(pipeline->dispatches.items[i]);
	job_join(pipeline->job);
	for (size_t index; !status && questions_next(pipeline->job, &index);) {
		struct dispatch *dispatch = dispatch_new();

		status = read_again(pipeline, index, dispatch, error);
		dispatch_free(dispatch);
	}
	if (!status)
		job_finish(pipeline->job);
	return status;
}

/* The progress bar's thread reads it. Sources outlast the bar. */
struct reading {
	const struct inputs *inputs;
	const struct source *_Atomic source;
};

static struct progress measure(const void *context)
{
	const struct reading *reading = context;
	const struct source *source = reading->source;
	struct progress sum = { 0 };

	if (!source)
		return sum;
	for (size_t i = 0; i < reading->inputs->list.count; i++) {
		uint64_t size = i == source->trace.index ? source->bytes_total
							 : reading->inputs->list.items[i].size;

		sum.done += i < source->trace.index ? size : 0;
		sum.total += size;
	}
	return (struct progress){ sum.done + source->bytes_done,
				  source->bytes_total ? sum.total : 0 };
}

static int read_first(struct pipeline *pipeline, size_t index, struct dispatch *dispatch,
		      struct reading *reading, struct error *error)
{
	struct source *source = open_alone(pipeline, index, dispatch, error);

	if (!source)
		return -1;

	struct origin *origin = job_add(pipeline->job, &source->trace);

	reading->source = source;
	dispatch_attach(dispatch, origin);
	if (feed(source, origin, NULL, error))
		return -1;
	dispatch_finish(dispatch);
	/* A recording that is alone answers from memory. */
	if (pipeline->job->analysis.has_several_recordings) {
		origin_finish(origin);
		origin_reduce(origin);
		source_rest(source, inputs_reopener(pipeline->inputs));
	}
	return 0;
}

int pipeline_read(struct pipeline *pipeline, const struct inputs *inputs, struct error *error)
{
	struct reading reading = { .inputs = inputs };
	int status = 0;

	take_inputs(pipeline, inputs);
	progress_start(measure, &reading);
	for (size_t i = 0; !status && i < inputs->list.count; i++) {
		struct dispatch *dispatch = dispatch_new();

		status = read_first(pipeline, i, dispatch, &reading, error);
		dispatch_free(dispatch);
	}
	progress_stop();
	return status ? status : pipeline_finish(pipeline, error);
}

void pipeline_tell_damage(const struct pipeline *pipeline)
{
	for (size_t i = 0; i < pipeline->job->origins.count; i++)
		inputs_tell_damage(pipeline->job->origins.items[i]->trace);
}

int pipeline_read_files(struct pipeline *pipeline, struct operands files, struct error *error)
{
	if (inputs_init(&pipeline->own_inputs, files, false, error) ||
	    pipeline_read(pipeline, &pipeline->own_inputs, error))
		return -1;
	pipeline_tell_damage(pipeline);
	return 0;
}

void pipeline_free(struct pipeline *pipeline)
{
	for (size_t i = 0; i < pipeline->dispatches.count; i++)
		dispatch_free(pipeline->dispatches.items[i]);
	free(pipeline->dispatches.items);
	job_free(pipeline->job);
	merge_close(&pipeline->merge);
	for (size_t i = 0; i < pipeline->done.count; i++)
		pipeline->done.items[i]->close(pipeline->done.items[i]);
	free(pipeline->done.items);
	inputs_free(&pipeline->own_inputs);
	buf_free(&pipeline->advice);
}
