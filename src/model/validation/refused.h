/*
 * Calls of libibverbs and librdmacm that were refused. The cause is looked for at once. The verdict
 * waits for what the process does next, because many refusals are only probes.
 */
#pragma once

#include "base/list.h"
#include "model/core/origin.h"

/* Its strings are interned. */
struct refused_fact {
	const char *device; /* may be NULL */
	int32_t process;
	const char *call;
	int32_t error; /* 0 if the call has none to give */
	uint64_t object;
	uint32_t qpn;
	const char *arguments, *known; /* lists of name=value */
	uint32_t aim;
	bool is_echo; /* it failed only because the last refusal, or an event, came inside it */
	uint64_t skipped;
	const struct call_stack *stack;
};

enum call_kind {
	CALL_ASKS,    /* programs often go on without the answer */
	CALL_MAKES,   /* or without the object */
	CALL_CHANGES, /* a modify, a post or a destroy: they seldom mean it to fail */
	CALL_TIDIES,  /* it is made blindly, on the way out */
};

struct refused {
	struct life life;
	struct refused_fact fact;
	struct analysis *analysis;
	enum call_kind kind;
	bool is_post;

	/* What the checks found. `cause` names the check, and is NULL if none explains it. */
	enum rule rule;
	const char *cause, *advice;
	struct buf reason; /* a clause */
	struct buf more;   /* sentences */
	bool is_question;  /* the cause is one that healthy programs meet */
	bool is_effect;	   /* of an earlier fault */

	bool is_librarys;     /* the program did not make the call itself */
	bool is_search;	      /* the same call stack has just had one granted */
	bool was_passed_over; /* a post that could never be taken, after which others were */
	uint64_t steps_before;
	struct link in_process;
};

static inline const struct refused *refused_of(const struct life *life)
{
	return container_of(life, const struct refused, life);
}

struct refused_state {
	bool has_had_any;
};

static inline struct refused_state *refused_in(const struct origin *origin)
{
	return origin->state[MODEL_refused];
}

void refused_add(struct origin *origin, const struct event *event, const struct refused_fact *fact);
void refused_retried(struct origin *origin, const struct event *event, int32_t pid, uint32_t aim);
/* The process has set something up. */
void refused_went_on(struct origin *origin, int32_t process, const struct call_stack *stack);

extern const struct life_class refused_class;
