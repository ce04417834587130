/* What the RNR model keeps for a queue pair, and the rules on it. Private to the model. */
#pragma once

#include "model/rnr/rnr.h"

enum wait_state {
	WAIT_NONE,
	WAIT_ASKED,	/* the NAK was accepted */
	WAIT_ARMED,	/* its timer was seen to start */
	WAIT_CANCELLED, /* unless an expiry follows: older kernels log a cancel before each */
	WAIT_EXPIRING,	/* the callback has been entered */
	WAIT_STATE_COUNT,
};

struct waiter {
	struct qp *qp;
	struct rnr_summary summary;
	struct evidence evidence;
	uint64_t serial;
	bool stall_claimed;

	enum wait_state state;
	struct wait wait;
	uint64_t timer;
	uint64_t deadline; /* on the timer's clock; 0 if unknown */
	uint64_t cancelled_at;
	int32_t timer_cpu;
	bool timer_is_coarse;
	bool resumed;
	struct link in_model;
};

extern const struct threshold rnr_thresholds[];

void rnr_judge_delay(struct origin *origin, const struct waiter *waiter);
void rnr_judge_lateness(struct origin *origin, const struct waiter *waiter);

/* For a wait that ends, or is still open at the end, with no expiry and no cancel. */
bool rnr_judge_silence(struct origin *origin, const struct waiter *waiter, bool at_end);

void rnr_judge_stall(struct origin *origin, struct waiter *waiter);
void rnr_report_exhausted(struct origin *origin, const struct waiter *waiter);
void rnr_note_limits(struct origin *origin);
