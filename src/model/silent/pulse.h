/* What each process was doing when its recorder looked. The job judges them together. */
#pragma once

#include "model/core/origin.h"
#include "schema/enums.h"

struct pulse {
	enum pulse_reason reason;
	enum activity doing;
	uint64_t progress_at; /* its last post, completion or step of a set-up */
	uint64_t posted_at, polled_at;
	uint64_t waiting_since; /* 0 unless its last polls were a run of empty ones */
	uint64_t usual_wait;	/* the second longest of those that have ended */
	uint64_t limit;		/* --hang-after; or 0 */

	uint64_t time;	     /* 0 if there is none */
	uint64_t resumed_at; /* 0 while it lasts */
	struct evidence evidence;
};

struct pulses {
	struct pulse last;  /* but not one from its way out, after a signal to stop */
	struct pulse alarm; /* the last that --hang-after asked for */
	uint64_t waited;    /* in all */
	uint64_t active_until;
	bool is_noticed; /* its present lull has had a dump, an alarm, a signal or its end */
};

enum { PULSE_STUCK, PULSE_SLOW_PEER }; /* its thresholds */

void pulse_taken(struct origin *origin, const struct event *event, int32_t pid,
		 const struct pulse *pulse, uint64_t waited);

static inline const struct pulses *pulses_of(struct process *process)
{
	return process_state(process, MODEL_pulse);
}
