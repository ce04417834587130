/*
 * A rule makes claims as it goes. A claim that rests on a missing event stays provisional: a
 * loss marker may reach back to it, or that kind of event may never turn up. Settling folds
 * the claims that stand into findings, which are all that views see.
 */
#pragma once

#include "base/map.h"
#include "model/core/coverage.h"
#include "model/core/life.h"
#include "model/core/rules.h"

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
	enum level level;  /* 0 for the rule's own */
	const char *cause; /* static; claims of one rule, cause and `fold` make one finding */
	uint64_t fold;
	uint64_t count;	    /* of occurrences, if more than one */
	uint64_t time;	    /* if it is not now; then it can have no absence */
	bool amends;	    /* it only brings the last claim of its finding up to date */
	const char *advice; /* NULL for the rule's own */
	const struct object *object;
	const struct evidence *evidence;
	const struct event *event;     /* added to the evidence; may be NULL, as may those two */
	const struct absence *absence; /* NULL if the events prove it whatever was lost */
};

enum { FINDING_MAX_OBJECTS = 8 };

struct finding {
	enum rule rule;
	enum level level;
	uint64_t count;
	uint64_t time; /* the rest describes the first occurrence */
	char *message;
	char *advice;
	struct evidence evidence;
	size_t object_count;
	struct object objects[FINDING_MAX_OBJECTS]; /* of the first few occurrences */
};

struct findings {
	VECTOR(struct finding) list; /* errors first, then by time */
	uint64_t at_level[LEVEL_NOTE + 1];
};

/* The claims on one recording. Zeroed is none. */
struct claims {
	struct map by_cause;
	VECTOR(struct charge *) charges;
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

/* Adds a finding with no evidence. It takes `message` over. */
void findings_add_note(struct findings *findings, const struct origin *origin, enum rule rule,
		       struct buf *message, const char *advice);

/* Sorts the list, drops the rules in the mask `ignored`, and counts the levels. */
void findings_arrange(struct findings *findings, uint64_t ignored);
void findings_free(struct findings *findings);
