#include "model/silent/pulse.h"

#include "model/qp/qp.h"

static const struct threshold thresholds[] = {
	[PULSE_STUCK] = { "stuck", "how long ranks may wait for each other", 2 * NS_PER_S, false },
	[PULSE_SLOW_PEER] = { "slow-peer", "how much time a slow rank or link must cost",
			      400 * NS_PER_MS, false },
	{ 0 },
};

static void keep(struct pulse *kept, const struct pulse *pulse, const struct event *event)
{
	struct evidence evidence = kept->evidence;

	*kept = *pulse;
	kept->time = event->time;
	kept->evidence = evidence;
	evidence_clear(&kept->evidence);
	evidence_add(&kept->evidence, event, "what its process was doing");
}

static void keep_counts(struct process *process)
{
	list_for_each(link, qps_of(process)) {
		struct traffic *traffic = container_of(link, struct qp, in_process)->traffic;

		if (traffic) {
			traffic->unread_at_alarm = traffic->sampling.unread;
			traffic->sent_at_alarm = traffic->counts.sent.count;
			traffic->received_at_alarm = traffic->counts.received.count;
		}
	}
}

void pulse_taken(struct origin *origin, const struct event *event, int32_t pid,
		 const struct pulse *pulse, uint64_t waited)
{
	struct process *process = process_obtain(origin, pid);
	struct pulses *pulses = process_state(process, MODEL_pulse);
	struct pulse *last = &pulses->last;

	pulses->waited = waited;
	pulses->active_until = pulse->progress_at;
	if (pulse->reason > PULSE_QUIET)
		pulses->is_noticed = pulse->reason != PULSE_RESUMED;
	if (last->reason == PULSE_SIGNAL && elapsed(last->time, origin->now) < STOPS_WITHIN)
		return;
	if (pulse->reason != PULSE_RESUMED)
		keep(last, pulse, event);
	else if (!last->resumed_at)
		last->resumed_at = pulse->progress_at;
	if (pulse->reason == PULSE_RESUMED && !pulses->alarm.resumed_at)
		pulses->alarm.resumed_at = pulse->progress_at;
	/* A later look at the same stall knows more. */
	if (pulse->reason == PULSE_ALARM ||
	    (pulses->alarm.time && !pulses->alarm.resumed_at && pulse->reason == PULSE_QUIET)) {
		keep(&pulses->alarm, pulse, event);
		keep_counts(process);
	}
}

static void release_process(void *state)
{
	struct pulses *pulses = state;

	evidence_free(&pulses->last.evidence);
	evidence_free(&pulses->alarm.evidence);
}

const struct model pulse_model = {
	.process_size = sizeof(struct pulses),
	.release_process = release_process,
	.thresholds = thresholds,
};
