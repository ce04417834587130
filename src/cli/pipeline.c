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

const char *read_ignored_rule(const char *text, void *target)
{
	struct settings *settings = target;
	char *names = xstrdup(text), *rest = names;
	bool known = true;
	enum rule rule;

	for (const char *name; known && (name = strsep(&rest, ","));)
		if ((known = rule_find(name, &rule)))
			settings->ignored_rules |= UINT64_C(1) << rule;
	free(names);
	return known ? NULL : "a name from 'rdmatrace rules'";
}

const char *read_page_size(const char *text, void *target)
{
	const uint64_t *size = target;

	return !read_size(text, target) && is_page_size(*size) && *size <= 1 << 20
		       ? NULL
		       : "a page size, such as 4096 or 64K";
}

const char *read_fail_level(const char *text, void *target)
{
	enum level *level = target;

	*level = !strcmp(text, "error")	    ? LEVEL_ERROR
		 : !strcmp(text, "warning") ? LEVEL_WARNING
					    : 0;
	return *level || !strcmp(text, "never") ? NULL : "error, warning or never";
}

int status_for_findings(const struct analysis *analysis, enum level fail_level)
{
	for (enum level level = LEVEL_ERROR; level <= fail_level; level++)
		if (analysis->findings.at_level[level])
			return EXIT_FINDINGS;
	return EXIT_CLEAN;
}
