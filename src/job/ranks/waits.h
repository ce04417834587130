/* Who waited for whom in a team, at one moment. */
#pragma once

#include "job/ranks/roster.h"
#include "model/silent/pulse.h"

/* Which of each member's pulses is looked at. */
enum occasion { AT_THE_END, AT_THE_ALARM };

/* Those that are waited for, the likeliest first. */
enum root {
	ROOT_STOPPED,	 /* by a signal or a debugger */
	ROOT_OWING,	 /* it does not poll, and has been sent messages */
	ROOT_IDLE,	 /* it does not poll */
	ROOT_UNRECORDED, /* its recording is cut off, or missing */
	ROOT_DEAF,	 /* it polls, and does not get what was sent to it */
	ROOT_GONE,	 /* it has ended well */
	ROOT_NONE,	 /* all wait */
};

/* Zeroed is none. */
struct stall {
	const struct team *team;
	enum occasion occasion;
	struct crowd waiters;
	struct member *longest; /* of those */
	uint64_t length;	/* of its wait */
	uint64_t moment;	/* when the first was last seen to wait, by fitted_time() */
	bool is_usual;		/* most of them have had waits like it */
	bool has_resumed;
	bool was_fatal;	  /* they were stopped in it, or gave up */
	bool was_noticed; /* by a dump, an alarm or a signal */
	bool all_serve, all_spin, one_has_served;
	bool is_presumed; /* one of them reads its rings itself, and may only be computing */
	bool may_be_owed; /* by a root whose CQs do not show what it has polled */
	bool has_unseen_peers;
	bool awaits_reply;	     /* from a root */
	const struct qp *unanswered; /* a waiter's, with a send that does not complete; or NULL */

	enum root root;
	struct crowd roots;
	struct member *culprit; /* the one of them that has been still for longest; may be NULL */
	uint64_t running_roots;
	uint64_t debt;		    /* messages that the roots have not taken */
	const struct tie *creditor; /* that some were sent over */
};

const struct pulse *member_pulse(const struct member *member, enum occasion occasion);

/* Until when the pulse is known to hold. */
uint64_t pulse_until(const struct member *member, const struct pulse *pulse);

/* For how long it had waited for a completion when it was last seen; 0 if it was not waiting. */
uint64_t member_wait(const struct member *member, enum occasion occasion);

/* How long a wait must be to count. */
uint64_t member_patience(const struct member *member, enum occasion occasion);

/* Messages that were sent over it, and that the peer has not polled. */
uint64_t tie_debt(const struct tie *tie, enum occasion occasion);

/* False if nobody waited long, or those that they may wait for were making progress. */
bool stall_find(struct stall *stall, const struct team *team, enum occasion occasion);
void stall_free(struct stall *stall);
