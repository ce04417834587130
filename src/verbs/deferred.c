#include "verbs/deferred.h"

#include "verbs/events.h"

void deferred_record(const struct deferred *deferred)
{
	KEEP_ERRNO;

	for (size_t i = 0; i < deferred->count; i++) {
		const struct sighting *it = &deferred->items[i];
		struct outcome outcome = it->outcome;

		if (outcome.reason != REASON_UNMAPPED)
			outcome.rnr_naks = rnr_rise(it->device, it->port);
		else if (!shared_loss_is_real(&it->loss))
			continue;
		trace_verbs_request(it->device, &it->request, &it->sge, &outcome);
	}
}
