#include "cli/glance.h"

#include "drivers/dispatch.h"

/* A recording that has not named its host by then is taken not to. Its rank follows closely. */
enum { EVENTS_SEARCHED = 4096, EVENTS_AFTER_HOST = 16 };

int glance_at(const struct inputs *inputs, size_t index, struct analysis *scratch,
	      struct glance *glance, struct error *error)
{
	struct dispatch *dispatch = dispatch_new();
	struct source *source = inputs_open(inputs, index, dispatch_selector(dispatch), error);

	if (!source) {
		dispatch_free(dispatch);
		return -1;
	}

	struct origin *origin = origin_new(scratch, &source->trace);
	enum source_status status = SOURCE_GAP;
	void *totals[MODEL_COUNT];
	unsigned after_host = 0;

	/* Totals point at the trace, which is closed below. */
	totals_init(totals);
	origin->totals = totals;
	origin->is_recalled = true;
	dispatch_attach(dispatch, origin);
	/* A failure shows again when the file is read in earnest, after what comes before it. */
	while (status <= SOURCE_GAP && !source->trace.is_log && after_host < EVENTS_AFTER_HOST &&
	       origin->rdma_events < EVENTS_SEARCHED) {
		if ((status = source->next(source, error)) == SOURCE_EVENT)
			dispatch_event(&source->event);
		after_host += origin->host.name != NULL;
	}
	*glance = (struct glance){ origin->host, origin->program.place.has_rank,
				   source->trace.events, source->trace.is_log };
	dispatch_free(dispatch);
	origin_free(origin);
	totals_free(totals);
	source->close(source);
	return 0;
}
