/* A program's queue pairs: how each is set up, and which is its peer. */
#pragma once

#include "base/multimap.h"
#include "model/core/origin.h"
#include "model/core/program.h"
#include "model/region/domain.h"

struct qp_address {
	uint32_t qpn;
	uint32_t lid;
	const char *gid; /* interned; NULL if there is none */
	uint32_t psn;	 /* of the packets that this end sends */
};

struct qp_setup {
	const char *device;
	int32_t process;
	struct domain domain;
	uint64_t shared_queue; /* 0 if it has a receive queue of its own */
	struct domain shared_domain;
	bool reliable;
	bool is_drivers_own; /* of a type that its vendor defines */
	bool ready;	     /* to receive */
	uint32_t access;
	uint32_t port;
	struct qp_address own, peer;
	uint32_t timeout_code, retries, rnr_retries, rnr_timer_code;
};

/* Of one try, in nanoseconds; 0 for none. A NIC may take longer. */
static inline uint64_t qp_timeout(const struct qp_setup *setup)
{
	return setup->timeout_code ? UINT64_C(4096) << setup->timeout_code % 32 : 0;
}

/* One connection of one QP. */
struct endpoint {
	struct origin *origin;
	struct process *owner;
	struct qp_setup setup;
	struct evidence evidence; /* its latest change */
	uint64_t ready_at;	  /* 0 until it is connected */
	uint64_t stopped_at;	  /* by the program */
	uint64_t destroyed_at;
	const struct fate *ended_with; /* its process, if the program never destroyed it */
	uint64_t stalled_until;
	uint64_t receives_dumped_at; /* when it was last shown to hold one */
	uint64_t sends_dumped_at;
	size_t dumped_send; /* that dump's oldest signalled one, among those waiting, from 1 */
	uint64_t quiet_send_posted; /* when its oldest unsignalled one that takes a receive was */
	/* Of the requests that share a failed one's wr_id. */
	unsigned suspects, suspects_cleared;
	bool cleared_in_gpu; /* the memory of one of them is */
	unsigned holds;	     /* requests that await their verdict are about it */
	bool is_overdue;     /* only they keep it */
	bool failed;	     /* and a finding says why */
	bool key_at_fault;   /* and that finding is on a key */
	struct link in_pair;
	struct link in_model;
};

static inline struct endpoint_state *endpoint_in(const struct origin *origin)
{
	return origin->state[MODEL_endpoint];
}

/* The other end of a QP, and how to read its clock. Zeroed is unknown. */
struct peer {
	struct endpoint *qp;
	struct origin *regions; /* its recording, or a second reading of that */
	struct clock_gap clock;
};

/* A time in which a receive queue was empty. */
struct drought {
	uint64_t start, end;
	struct evidence evidence;
};

struct endpoint_state {
	struct link live;
	struct link dead;
	size_t dead_count;
	struct link kept;
	struct map by_number;
	struct map by_pair;
	struct map droughts; /* the latest of each queue */
	bool has_had_droughts;
};

void endpoint_changed(struct origin *origin, const struct event *event,
		      const struct qp_setup *setup);
void endpoint_destroyed(struct origin *origin, const char *device, uint32_t qpn);
struct endpoint *endpoint_find(const struct endpoint_state *model, const char *device,
			       uint32_t qpn);

/* Each that is still known, live or not. */
void endpoint_visit_all(const struct origin *origin,
			void (*visit)(void *context, struct endpoint *endpoint), void *context);

/* Both take NULL too. */
struct endpoint *endpoint_hold(struct endpoint *endpoint);
void endpoint_release(struct endpoint *endpoint);

/* Whether each names the other's port. */
bool endpoints_face(const struct endpoint *a, const struct endpoint *b);

/* Its peer now, if that is in the same recording. */
struct peer endpoint_local_peer(const struct endpoint *endpoint);

/* How long after `since` one of the process's QPs led to another; 0 if none did for `least`. */
uint64_t endpoint_time_facing_out(const struct endpoint_state *model, int32_t process,
				  uint64_t since, uint64_t least);

/* A receive has been posted to an empty queue: a QP's, or else a shared one. */
void endpoint_refilled(struct origin *origin, const struct event *event, int32_t process,
		       uint32_t qpn, uint64_t shared_queue, uint64_t empty_since);
/* `origin` is the QP's recording, as far as it has been read. */
const struct drought *endpoint_last_drought(const struct origin *origin,
					    const struct endpoint *endpoint);
