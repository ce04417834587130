#include "verbs/deferred.h"

#include "verbs/events.h"
#include "verbs/notes_trace.h"

static void record_seen(int pid, bool is_alive, void *wanted)
{
	if (is_alive == *(const bool *)wanted)
		EMIT(rdmatrace_seen, .proc = pid, .alive = is_alive);
}

static bool may_be_a_death(const struct outcome *outcome)
{
	return outcome->reason == REQUEST_FAILED && outcome->status >= IBV_WC_REM_INV_REQ_ERR &&
	       outcome->status <= IBV_WC_RNR_RETRY_EXC_ERR;
}

/* The program may answer this by killing its peer, so only now can the order be told exactly. */
static void record_among_processes(const struct sighting *it, const struct outcome *outcome)
{
	rdmatrace_look_around(record_seen, &(bool){ false });
	trace_verbs_request(it->device, &it->request, &it->sge, outcome);
	rdmatrace_look_around(record_seen, &(bool){ true });
}

void deferred_record(const struct deferred *deferred)
{
	KEEP_ERRNO;

	for (size_t i = 0; i < deferred->count; i++) {
		const struct sighting *it = &deferred->items[i];
		struct outcome outcome = it->outcome;

		if (outcome.reason != REQUEST_UNMAPPED)
			outcome.rnr_naks = rnr_rise(it->device, it->port);
		else if (!shared_loss_is_real(&it->loss))
			continue;
		if (may_be_a_death(&outcome))
			record_among_processes(it, &outcome);
		else
			trace_verbs_request(it->device, &it->request, &it->sge, &outcome);
	}
}
