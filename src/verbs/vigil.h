/*
 * Signs that a program may wait on a CQ in vain: a wake-up that it lost, or completions that the CQ
 * had no room for. A sign is parked, so it is written if the program hangs, and it goes with the
 * next poll that disproves it.
 */
#pragma once

#include "verbs/emit.h"
#include "verbs/lock.h"
#include "verbs/ration.h"

struct cq;
struct qp;

struct vigil {
	atomic_bool is_on;
	/*
	 * Completions polled with no empty poll between. A pause starts the count again only once
	 * it has reached the CQ's size, as a thread may be preempted while it drains a full CQ.
	 */
	_Atomic uint32_t burst;
	_Atomic uint64_t burst_until;

	struct lock lock; /* Nobody waits for it: a sign is then left as it is. */
	struct verbs_cq sign;
	void *parked;
	struct verbs_cq fullest; /* When it was last seen with more due than it holds. */
	struct ration counts;
	const void *armed_from; /* The return address that `armed_in` is the stack of. */
	uint64_t armed_in;
	bool has_overrun;
};

void vigil_begin(struct cq *cq);
/* `had_error` if the device is known to have raised its one kind of event for a CQ. */
void vigil_end(struct cq *cq, bool had_error);
void vigil_overrun(struct cq *cq);
/* At exit. */
void vigil_write(struct cq *cq);

void vigil_armed(struct cq *cq, const void *caller);
/* Before a wait on its channel that will block, and after one that gave its event. */
void vigil_waiting(struct cq *cq);
void vigil_woken(struct cq *cq);

/* After a poll, if `is_on` or the burst is as long as the CQ. */
void vigil_found_empty(struct cq *cq, uint64_t time);
void vigil_found_some(struct cq *cq, uint64_t time);

/* Before the QP's requests go with it. */
void vigil_qp_ending(const struct qp *qp);
/* A reset has left `sends` signalled ones that will never complete. */
void vigil_discarded(const struct qp *qp, uint32_t sends);
