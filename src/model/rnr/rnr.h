/* Queue pairs that wait, on a timer, after a receiver-not-ready NAK. */
#pragma once

#include "base/histogram.h"
#include "base/list.h"
#include "base/map.h"
#include "model/core/life.h"
#include "model/core/origin.h"
#include "model/qp/qp.h"

enum rnr_outcome { RNR_UNKNOWN, RNR_WAITING, RNR_RECOVERED, RNR_EXHAUSTED, RNR_CANCELLED };

const char *rnr_outcome_name(enum rnr_outcome outcome);

/* The delay in nanoseconds for each min_rnr_timer, from 0 to 31. */
uint64_t rnr_delay_of_code(unsigned code);

/* -1 if no code gives that delay. */
int rnr_code_of_delay(uint64_t delay);

struct wait {
	struct life life;
	uint64_t delay; /* that the peer asked for */
	uint64_t waited;
	bool has_lateness;
	bool lateness_is_exact; /* by the timer's own clock, and not from the trace's */
	uint64_t lateness;
	uint64_t expired_at; /* 0 if it did not */
};

static inline const struct wait *wait_of(const struct life *life)
{
	return container_of(life, const struct wait, life);
}

/* The waits of one life of a QP. */
struct rnr_summary {
	struct object object;
	uint64_t first_time;
	uint64_t waits;
	uint64_t waited;
	uint64_t delay; /* the last */
	uint64_t longest_delay;
	bool has_lateness;
	uint64_t worst_lateness;
	enum rnr_outcome outcome;
	bool inferred; /* then each send that waited counts as one wait */
	bool from_counters_alone;
	int retries;	  /* if inferred; -1 if unknown */
	const char *more; /* sentences on the peer's queue, interned; may be NULL */
};

struct rnr_totals {
	uint64_t waits;
	uint64_t waited;
	struct histogram lateness;
	VECTOR(struct rnr_summary) qps; /* once finished, those that lost most time first */
	uint64_t qps_left_out;
};

static inline struct rnr_totals *rnr_totals(const struct origin *origin)
{
	return origin->totals[MODEL_wait];
}

enum rnr_threshold { RNR_STALL, TIMER_LATE, TIMER_LOST };

struct rnr_state {
	struct link all;
	struct map by_timer;
	struct map by_cpu;		   /* for timers whose address the trace hides */
	VECTOR(uint64_t) last_timer_event; /* by CPU */
	uint64_t serial;
	uint64_t unproven_outcomes;
	uint64_t untimed_waits;
};

static inline struct rnr_state *rnr_in(const struct origin *origin)
{
	return origin->state[MODEL_rnr];
}

struct rnr_fact {
	struct qp_sighting qp;
	uint64_t timer; /* its address; 0 if hidden */
	uint64_t delay;
	bool timer_is_coarse; /* it counts in ticks, and its events are not traced */
	const char *advice;   /* on a failed completion; NULL for the rule's own */
};

enum rnr_step {
	RNR_NAK,     /* a wait begins */
	RNR_RESUME,  /* on expiry, the QP was still waiting */
	RNR_TIMEOUT, /* the timer's callback ran */
};

struct timer_fact {
	const struct event *event;
	uint64_t timer;	   /* 0 if hidden */
	bool is_rnr_timer; /* by the name of its function */
	uint64_t clock;	   /* its deadline, or the time now, on the timer's own clock */
};

enum timer_step { TIMER_START, TIMER_EXPIRE, TIMER_CANCEL };

void rnr_step(struct origin *origin, enum rnr_step step, const struct rnr_fact *fact);
void rnr_timer_step(struct origin *origin, enum timer_step step, const struct timer_fact *fact);

/* A completion on the send queue, or a failed one on either. */
void rnr_completion(struct origin *origin, const struct rnr_fact *fact, uint32_t status);

/* A send whose waits are not traced, as a program's tracer infers them. */
struct inferred_wait {
	struct qp *qp; /* NULL if the trace does not show it set up */
	const char *family;
	struct object object; /* the QP */
	const struct evidence *evidence;
	uint64_t start, waited;
	uint64_t delay; /* 0 if the peer's is unknown */
	int retries;	/* the QP's rnr_retry; -1 likewise */
	enum rnr_outcome outcome;
	bool from_counters_alone;
	const char *more; /* as in struct rnr_summary */
};

void rnr_inferred_wait(struct origin *origin, const struct inferred_wait *inferred);
