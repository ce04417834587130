/*
 * A rule makes claims as it goes. A claim that rests on a missing event stays provisional: a
 * loss marker may reach back to it, or that kind of event may never turn up. Settling folds
 * the claims that stand into findings, which are all that views see.
 */
#pragma once

#include "base/map.h"
#include "model/core/coverage.h"
#include "model/core/finding.h"

struct origin;

/* The grounds of a claim that something did not happen. */
struct absence {
	uint64_t since; /* nothing may be lost from then until the claim */
	struct needs needs;
	/* If set, the missing event was due on this CPU, straight after `witness_time`. */
	bool has_witness;
	int32_t witness_cpu;
	uint64_t witness_time;
};

struct claim {
	enum rule rule;
	enum level level; /* 0 for the rule's own */
	/* Claims with the same rule, level, cause, blame and advice make one finding. */
	const char *cause;     /* names the explanation */
	uint64_t blame;	       /* a peer, a call site or a process; 0 if the cause says all */
	bool is_job_wide;      /* the blame means the same in every recording, so theirs fold too */
	uint64_t count;	       /* of occurrences, if more than one */
	uint64_t time;	       /* if it is not now; then it can have no absence */
	uint64_t outage;       /* how long a connection was lost; 0 if unknown */
	bool lasts;	       /* until the recording ends, so that the run is not clean */
	bool is_leftover;      /* moot if a fault elsewhere cut its process short */
	bool amends;	       /* it only brings the last claim of its finding up to date */
	struct stretch period; /* if it was no instant; an end of UINT64_MAX is not seen */
	const char *advice;    /* NULL for the rule's own */
	const struct object *object;
	const struct ranges *ranks; /* if it is about more than its object's */
	const struct evidence *evidence;
	const struct event *event;     /* added to the evidence; may be NULL, as may those two */
	const struct absence *absence; /* NULL if the events prove it whatever was lost */
};

/* The claims on one recording. Zeroed is none. */
struct claims {
	struct map by_cause;
	VECTOR(struct fold *) folds;
};

/* The message is only formatted for the first few occurrences. */
void claim(struct origin *origin, const struct claim *claim, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Withdraws the claims of absence that a gap from `start` until now reaches. */
void claims_withdraw_since(struct claims *claims, uint64_t start);

/* Withdraws those whose witness logged nothing after `last_time`. */
void claims_withdraw_witness(struct claims *claims, int32_t cpu, uint64_t last_time);

void claims_settle(const struct origin *origin, struct findings *findings);
void claims_free(struct claims *claims);
