#include "drivers/dispatch.h"

/* Only read once it is made, which a conveyor's thread may do. */
struct binding {
	struct origin *origin;
	void *state;
	void (*handle)(const struct driver_call *call);
	struct decoder *decoder;
	int variant;
	bool is_rdma;
};

struct dispatch {
	struct origin *origin;
	VECTOR(struct binding *) bindings;
	void **states; /* by driver */
};

struct dispatch *dispatch_new(void)
{
	struct dispatch *dispatch = xcalloc(1, sizeof(*dispatch));

	dispatch->states = xcalloc(driver_count, sizeof(*dispatch->states));
	for (size_t i = 0; i < driver_count; i++)
		dispatch->states[i] = xcalloc(1, drivers[i]->state_size + 1);
	return dispatch;
}

void dispatch_attach(struct dispatch *dispatch, struct origin *origin)
{
	dispatch->origin = origin;
	drivers_advise(origin->trace);
}

static bool bind_type(void *context, struct event_type *type)
{
	struct dispatch *dispatch = context;
	size_t driver;
	const struct driver_event *entry = driver_find_event(type->system, type->name, &driver);

	if (!entry || driver_reads_logs(drivers[driver]) != type->trace->is_log)
		return false;

	struct binding *binding = xmalloc(sizeof(*binding));

	*binding = (struct binding){ .origin = dispatch->origin,
				     .state = dispatch->states[driver],
				     .handle = entry->handle,
				     .decoder = driver_decoder(drivers[driver], entry, type),
				     .variant = entry->variant,
				     .is_rdma = !(entry->flags & EVENT_NOT_RDMA) };
	*vector_push(&dispatch->bindings) = binding;
	type->binding = binding;
	type->decoder = binding->decoder;
	return true;
}

struct selector dispatch_selector(struct dispatch *dispatch)
{
	return (struct selector){ bind_type, dispatch };
}

/* An event that cannot be read is as good as lost. */
static OUT_OF_LINE void report_unreadable(struct origin *origin, const struct event *event)
{
	claim(origin,
	      &(struct claim){ .rule = RULE_NOT_VISIBLE,
			       .cause = "unreadable",
			       .blame = (uintptr_t)event->type,
			       .event = event,
			       .advice = "If the line is whole, this kernel lays the event out in "
					 "a way that rdmatrace does not know: please report it." },
	      "The fields of %s could not be read, so it was left out.", event->type->name);
	origin_gap(origin, &(struct gap){ origin->trace, GAP_UNREADABLE, event->cpu, event->time,
					  event->time, 1 });
}

static ALWAYS_INLINE void hand_over(const struct event *event, const struct unpacked *unpacked)
{
	const struct binding *binding = event->type->binding;
	struct origin *origin = binding->origin;
	struct driver_call call;
	struct unpacked room;

	call.origin = origin;
	call.state = binding->state;
	call.variant = binding->variant;
	origin->now = event->time;
	origin->rdma_events += binding->is_rdma;
	if (likely(unpacked ? decoder_read_unpacked(binding->decoder, event, unpacked, &call.record)
			    : decoder_read(binding->decoder, event, &room, &call.record)))
		binding->handle(&call);
	else
		report_unreadable(origin, event);
	origin->seen &= ~origin->filtered;
	if (unlikely(origin->observer->event_done))
		origin->observer->event_done(origin->observer->context, origin);
}

void dispatch_event(const struct event *event)
{
	hand_over(event, NULL);
}

void dispatch_unpacked(const struct event *event, const struct unpacked *unpacked)
{
	hand_over(event, unpacked);
}

void dispatch_finish(struct dispatch *dispatch)
{
	for (size_t i = 0; i < driver_count; i++)
		if (drivers[i]->finish)
			drivers[i]->finish(dispatch->origin, dispatch->states[i]);
}

void dispatch_free(struct dispatch *dispatch)
{
	for (size_t i = 0; i < driver_count; i++) {
		if (drivers[i]->release)
			drivers[i]->release(dispatch->states[i]);
		free(dispatch->states[i]);
	}
	for (size_t i = 0; i < dispatch->bindings.count; i++) {
		decoder_free(dispatch->bindings.items[i]->decoder);
		free(dispatch->bindings.items[i]);
	}
	free(dispatch->states);
	free(dispatch->bindings.items);
	free(dispatch);
}
