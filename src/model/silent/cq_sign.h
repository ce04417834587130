/* Signs that a program waited on a CQ in vain. They are judged after its requests. */
#pragma once

#include "model/qp/qp.h"
#include "schema/enums.h"

struct cq_sign_fact {
	int32_t process;
	uint64_t cq;
	enum cq_sign sign;
	uint32_t size;
	uint64_t since;
	uint64_t waits_since;  /* in ibv_get_cq_event; 0 if it does not */
	uint64_t polled_until; /* with no completion; 0 if it did not */
	uint32_t polled;       /* in a row */
	uint32_t sends, receives;
	bool has_arrival, has_delivery; /* a receive, or a send, is known to have completed */
	bool is_flushing;
	uint32_t qpn;
	const struct call_stack *armed_in, *waits_in;
};

struct cq_trouble {
	struct cq_sign_fact fact;
	uint64_t time;
	struct process *process;
	const char *device;
	const struct call_stack *created_at;
	struct evidence evidence;
	bool is_excused;      /* something else explains the wait */
	bool peer_is_starved; /* so the send may never have completed */
};

struct cq_sign_state {
	VECTOR(struct cq_trouble) troubles;
};

void cq_sign_seen(struct origin *origin, const struct event *event,
		  const struct cq_sign_fact *fact);

/* The last sign of that CQ, if it had begun by `time` and lasted until about then; or NULL. */
struct cq_trouble *cq_trouble_at(const struct origin *origin, int32_t process, uint64_t cq,
				 uint64_t time);

bool cq_has_overrun(const struct origin *origin, int32_t process, uint64_t cq, uint64_t time);

/* Whether it is going to give an error or a warning. */
bool cq_trouble_stands(const struct origin *origin, const struct cq_trouble *trouble);

/* For how long the program polled or waited, after the sign began. */
uint64_t cq_trouble_wait(const struct cq_trouble *trouble);
