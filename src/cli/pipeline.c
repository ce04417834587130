#include "cli/pipeline.h"

void pipeline_init(struct pipeline *pipeline, const struct settings *settings,
		   struct observer observer)
{
	*pipeline = (struct pipeline){ .analysis = analysis_new(settings, observer) };
	dispatch_init(&pipeline->dispatch, pipeline->analysis);
}

void pipeline_add(struct pipeline *pipeline, struct source *source)
{
	merge_add(&pipeline->merge, source);
	dispatch_add_trace(&pipeline->dispatch, &source->trace);
}

/* A stall gives no events, and must still be found. */
static enum source_status let_time_pass(struct pipeline *pipeline)
{
	const struct source *source = pipeline->merge.current;
	struct origin *origin = pipeline->analysis->origins.items[source->trace.index];

	origin->now = max_u64(origin->now, source->complete_until);
	return SOURCE_AGAIN;
}

enum source_status pipeline_pump(struct pipeline *pipeline, struct error *error)
{
	for (;;) {
		enum source_status status = merge_next(&pipeline->merge, error);

		if (likely(status == SOURCE_EVENT))
			dispatch_event(&pipeline->merge.current->event);
		else if (status == SOURCE_GAP)
			analysis_gap(pipeline->analysis, &pipeline->merge.current->gap);
		else
			return status == SOURCE_AGAIN ? let_time_pass(pipeline) : status;
	}
}

static int read_to_end(struct pipeline *pipeline, struct error *error)
{
	inputs_show_progress(&pipeline->merge);

	enum source_status status = pipeline_pump(pipeline, error);

	progress_stop();
	if (status == SOURCE_FAILED)
		return -1;
	dispatch_finish(&pipeline->dispatch);
	return 0;
}

int pipeline_read_files(struct pipeline *pipeline, struct operands files, struct error *error)
{
	if (inputs_open(&pipeline->merge, files, dispatch_selector(&pipeline->dispatch), error))
		return -1;
	for (size_t i = 0; i < pipeline->merge.sources.count; i++)
		dispatch_add_trace(&pipeline->dispatch, &pipeline->merge.sources.items[i]->trace);
	if (read_to_end(pipeline, error))
		return -1;
	inputs_tell_damage(&pipeline->merge);
	return 0;
}

int pipeline_read_held(struct pipeline *pipeline, const struct held_inputs *held,
		       struct error *error)
{
	for (size_t i = 0; i < held->list.count; i++) {
		struct source *source;
		struct input input;

		if (input_reopen(&input, &held->list.items[i], error) ||
		    !(source = source_from_input(&input, dispatch_selector(&pipeline->dispatch),
						 error)))
			return -1;
		pipeline_add(pipeline, source);
	}
	return read_to_end(pipeline, error);
}

void pipeline_free(struct pipeline *pipeline)
{
	dispatch_free(&pipeline->dispatch);
	analysis_free(pipeline->analysis);
	merge_close(&pipeline->merge);
}
