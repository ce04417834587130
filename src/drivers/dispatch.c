#include "drivers/dispatch.h"

struct binding {
	struct driver_call call;
	const struct driver_event *entry;
	struct decoder *decoder;
};

void dispatch_init(struct dispatch *dispatch, struct analysis *analysis)
{
	*dispatch = (struct dispatch){ .analysis = analysis };
	driver_recording_advice(&dispatch->advice);
	analysis->recording_advice = buf_string(&dispatch->advice);
}

void dispatch_add_trace(struct dispatch *dispatch, struct trace *trace)
{
	void **states = xcalloc(driver_count, sizeof(*states));

	for (size_t i = 0; i < driver_count; i++)
		states[i] = xcalloc(1, drivers[i]->state_size + 1);
	*vector_push(&dispatch->states) = states;
	drivers_advise(trace);
	analysis_add_origin(dispatch->analysis, trace);
}

static bool bind_type(void *context, struct event_type *type)
{
	struct dispatch *dispatch = context;
	size_t driver;
	const struct driver_event *entry = driver_find_event(type->system, type->name, &driver);

	if (!entry)
		return false;

	struct binding *binding = xcalloc(1, sizeof(*binding));

	binding->call.origin = dispatch->analysis->origins.items[type->trace->index];
	binding->call.state = dispatch->states.items[type->trace->index][driver];
	binding->call.variant = entry->variant;
	binding->entry = entry;
	binding->decoder = decoder_new(type, drivers[driver]->fields, entry->layouts);
	*vector_push(&dispatch->bindings) = binding;
	type->binding = binding;
	return true;
}

struct selector dispatch_selector(struct dispatch *dispatch)
{
	return (struct selector){ bind_type, dispatch };
}

/* An event that cannot be read is as good as lost. */
static void report_unreadable(struct origin *origin, const struct event *event)
{
	claim(origin,
	      &(struct claim){ .rule = RULE_NOT_VISIBLE,
			       .cause = "unreadable",
			       .fold = (uintptr_t)event->type,
			       .event = event,
			       .advice = "If the line is whole, this kernel lays the event out in "
					 "a way that rdmatrace does not know: please report it." },
	      "The fields of %s could not be read, so it was left out.", event->type->name);
	analysis_gap(origin->analysis, &(struct gap){ origin->trace, GAP_UNREADABLE, event->cpu,
						      event->time, event->time, 1 });
}

void dispatch_event(const struct event *event)
{
	struct binding *binding = event->type->binding;
	struct origin *origin = binding->call.origin;

	origin->now = event->time;
	origin->rdma_events += !(binding->entry->flags & EVENT_NOT_RDMA);
	if (likely(decoder_read(binding->decoder, event, &binding->call.record)))
		binding->entry->handle(&binding->call);
	else
		report_unreadable(origin, event);
	if (unlikely(origin->observer->event_done))
		origin->observer->event_done(origin->observer->context, origin);
}

void dispatch_finish(struct dispatch *dispatch)
{
	for (size_t origin = 0; origin < dispatch->states.count; origin++)
		for (size_t i = 0; i < driver_count; i++)
			if (drivers[i]->finish)
				drivers[i]->finish(dispatch->analysis->origins.items[origin],
						   dispatch->states.items[origin][i]);
	analysis_finish(dispatch->analysis);
}

void dispatch_free(struct dispatch *dispatch)
{
	for (size_t origin = 0; origin < dispatch->states.count; origin++) {
		for (size_t i = 0; i < driver_count; i++) {
			if (drivers[i]->release)
				drivers[i]->release(dispatch->states.items[origin][i]);
			free(dispatch->states.items[origin][i]);
		}
		free(dispatch->states.items[origin]);
	}
	for (size_t i = 0; i < dispatch->bindings.count; i++) {
		decoder_free(dispatch->bindings.items[i]->decoder);
		free(dispatch->bindings.items[i]);
	}
	free(dispatch->states.items);
	free(dispatch->bindings.items);
	buf_free(&dispatch->advice);
}
