#include "cli/shifts.h"

#include "drivers/dispatch.h"
#include "job/clock.h"

/* A recording that has not named its host by then is taken not to. */
enum { EVENTS_SEARCHED = 4096 };

static int find_host(const struct inputs *inputs, size_t index, struct analysis *scratch,
		     struct host *host, struct error *error)
{
	struct dispatch *dispatch = dispatch_new();
	struct source *source = inputs_open(inputs, index, dispatch_selector(dispatch), error);

	if (!source) {
		dispatch_free(dispatch);
		return -1;
	}

	struct origin *origin = origin_new(scratch, &source->trace);
	enum source_status status = SOURCE_GAP;

	origin->is_recalled = true;
	dispatch_attach(dispatch, origin);
	/* A failure shows again when the file is read in earnest, after what comes before it. */
	while (status <= SOURCE_GAP && !origin->host.name && origin->rdma_events < EVENTS_SEARCHED)
		if ((status = source->next(source, error)) == SOURCE_EVENT)
			dispatch_event(&source->event);
	*host = origin->host;
	dispatch_free(dispatch);
	origin_free(origin);
	source->close(source);
	return 0;
}

int shifts_find(struct inputs *inputs, struct error *error)
{
	size_t count = inputs->list.count;

	if (count < 2)
		return 0;

	struct host *hosts = xcalloc(count, sizeof(*hosts));
	struct job_clock clock = { 0 };
	struct analysis scratch;
	int status = 0;

	analysis_init(&scratch, &default_settings, (struct observer){ 0 });
	for (size_t i = 0; !status && i < count; i++) {
		status = find_host(inputs, i, &scratch, &hosts[i], error);
		clock_meet(&clock, &hosts[i]);
	}
	for (size_t i = 0; i < count; i++)
		inputs->list.items[i].shift = clock_shift(&clock, &hosts[i]);
	clock_free(&clock);
	analysis_free(&scratch);
	free(hosts);
	return status;
}
