#include "cli/pipeline.h"

#include "cli/reading.h"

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
	pipeline->job->analysis.expects_every_rank = inputs->list.count > 1 || inputs->has_folder;
}

static int check_for_lives(const struct pipeline *pipeline, struct error *error)
{
	const struct trace *log = NULL;

	for (size_t i = 0; pipeline->needs_lives && i < pipeline->job->origins.count; i++) {
		const struct trace *trace = pipeline->job->origins.items[i]->trace;

		if (!trace->is_log && !trace->is_unreadable)
			return 0;
		log = log || !trace->is_log ? log : trace;
	}
	return log ? error_set(error,
			       "%s: it is a log, and this command needs a recording; 'rdmatrace "
			       "report' and 'rdmatrace print' read logs",
			       log->name)
		   : 0;
}

int pipeline_open_together(struct pipeline *pipeline, const struct inputs *inputs,
			   struct error *error)
{
	take_inputs(pipeline, inputs);
	inputs_make_room();
	for (size_t i = 0; i < inputs->list.count; i++) {
		struct source *source = inputs_open(inputs, i, pipeline_selector(pipeline), error);

		if (!source)
			return -1;
		pipeline_add(pipeline, source);
	}
	return check_for_lives(pipeline, error);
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

int pipeline_finish(struct pipeline *pipeline, struct error *error)
{
	for (size_t i = 0; i < pipeline->dispatches.count; i++)
		dispatch_finish(pipeline->dispatches.items[i]);
	job_join(pipeline->job);
	if (reading_again(pipeline, error))
		return -1;
	job_finish(pipeline->job);
	return 0;
}

int pipeline_read(struct pipeline *pipeline, const struct inputs *inputs, struct error *error)
{
	take_inputs(pipeline, inputs);
	return reading_of_all(pipeline, error) || check_for_lives(pipeline, error)
		       ? -1
		       : pipeline_finish(pipeline, error);
}

void pipeline_tell_damage(const struct pipeline *pipeline)
{
	uint64_t damaged = 0;

	for (size_t i = 0; i < pipeline->job->origins.count; i++) {
		const struct trace *trace = pipeline->job->origins.items[i]->trace;

		if ((trace->damage.count || (trace->skipped_lines && !trace->is_log)) &&
		    ++damaged <= FEW_RECORDINGS)
			inputs_tell_damage(trace);
	}
	if (damaged > FEW_RECORDINGS)
		tell("%s more could not be read in full",
		     show_count(damaged - FEW_RECORDINGS).text);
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
		if (pipeline->done.items[i])
			pipeline->done.items[i]->close(pipeline->done.items[i]);
	free(pipeline->done.items);
	inputs_free(&pipeline->own_inputs);
	buf_free(&pipeline->advice);
}
