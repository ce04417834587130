/* The life of a fast-registered region, as a table of states and steps. */
#pragma once

enum mr_state {
	MR_UNKNOWN, /* a trace begins mid-life */
	MR_IDLE,
	MR_MAPPED,	 /* for DMA, with a new key; the NIC has not been told */
	MR_EXPOSED,	 /* the registration is posted */
	MR_INVALIDATING, /* so is a local invalidation */
	MR_INVALID,
	MR_WITHDRAWN, /* its call could not be built, so an unmap is due */
	MR_BROKEN,    /* failed or being discarded: anything may follow */
	MR_STATE_COUNT,
};

enum mr_step {
	STEP_MAP,
	STEP_POST,
	STEP_LOCAL_INVALIDATE,
	STEP_INVALIDATED, /* the local invalidation completed */
	STEP_REMOTE_INVALIDATE,
	STEP_WITHDRAW,
	STEP_BREAK,
	STEP_UNMAP,
	MR_STEP_COUNT,
};

enum mr_verdict {
	MR_LEGAL,
	MR_IGNORE,     /* legal, and part of no use */
	MR_JOIN,       /* the first that is seen of this use */
	MR_MISSED,     /* the same, though its start should have been seen */
	MR_GONE,       /* its key is already dead */
	MR_REUSED,     /* only the unmap is missing */
	MR_OVERRUN,    /* the unmap is missing, and more */
	MR_STILL_LIVE, /* unmapped with no invalidation, unless at teardown */
};

struct mr_transition {
	enum mr_state next;
	enum mr_verdict verdict;
};

extern const struct mr_transition mr_transitions[MR_STATE_COUNT][MR_STEP_COUNT];
