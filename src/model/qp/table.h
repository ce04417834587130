/* The life of a queue pair, as a table of states and steps. */
#pragma once

enum qp_state {
	QP_UNKNOWN, /* it exists, and the events do not say more */
	QP_RESET,
	QP_INIT,
	QP_RTR,
	QP_RTS,
	QP_DRAINING, /* it sends nothing new, and still receives */
	QP_STOPPED,  /* the program moved it to the error state */
	QP_FAILED,   /* the device did */
	QP_STATE_COUNT,
};

enum qp_step {
	/* A program created or modified it. */
	QP_TO_RESET,
	QP_TO_INIT,
	QP_TO_RTR,
	QP_TO_RTS,
	QP_TO_DRAINING,
	QP_TO_ERROR,
	/* What a driver or a completion shows of it. */
	QP_LEAVES_RESET,
	QP_SENDS,
	QP_FAILS,
	QP_STEP_COUNT,
};

enum qp_effect {
	QP_SAME_LIFE,
	QP_NEW_LIFE,	 /* a reset ends one life, and begins the next */
	QP_RESET_MISSED, /* the same, though the reset itself is not in the trace */
};

struct qp_transition {
	enum qp_state next;
	enum qp_effect effect;
};

extern const struct qp_transition qp_transitions[QP_STATE_COUNT][QP_STEP_COUNT];
