/* The rules on pins. Private to the model. */
#pragma once

#include "model/pin/pin.h"

enum pin_threshold { PIN_LEAK_AFTER, PIN_THRASH_AFTER };

extern const struct threshold pin_thresholds[];

struct closing {
	uint64_t time;
	uint64_t drained_by; /* until then, releases may still come */
	struct evidence evidence;
};

/* The checks that one event allows. It is already in the pin's evidence. */
void pin_judge_event(struct origin *origin, const struct pin *pin, enum pin_step step,
		     const struct pin_fact *fact);

void pin_count_eviction(struct pin_state *model, const struct pin *pin);
void pin_judge_thrash(struct origin *origin, const struct pin *pin);
void pin_report_stale(struct origin *origin, const struct pin *pin, uint64_t since);
void pin_report_kept_after_eviction(struct origin *origin, const struct pin *pin,
				    const struct event *next);

/* For a pin that is invalidated, and not released when the trace ends. */
bool pin_judge_leak(struct origin *origin, const struct pin *pin);
