/*
 * One life of a queue pair: from its creation or a reset, to the next reset or its end. The
 * tracer, the probes and rdmavt all feed it. Requests and waits point at a life, never at a number.
 */
#pragma once

#include "base/multimap.h"
#include "model/core/origin.h"
#include "model/qp/table.h"
#include "model/qp/traffic.h"
#include "model/region/domain.h"
#include "model/resource/resource.h"

/* What a UD receive needs before the message. */
enum { GRH_BYTES = 40 };

/* The kernel's events give only the device and the number. */
struct qp_setup {
	const char *device;
	int32_t process;
	const char *type; /* static, such as "RC"; may be NULL */
	struct domain domain;
	uint64_t shared_queue; /* 0 if it has a receive queue of its own */
	struct domain shared_domain;
	bool reliable;
	bool is_drivers_own; /* of a type that its vendor defines */
	uint32_t access;
	uint32_t port;
	struct qp_address own, peer;
	uint32_t timeout_code, retries, rnr_retries, rnr_timer_code;
	bool is_connected; /* RC or UC, and it was given its peer's address */
	bool is_datagram;
	bool is_dc_initiator, is_dc_target; /* each request of the first names one of the second */

	bool has_details;		      /* older recordings lack the rest */
	uint32_t mtu;			      /* in bytes */
	uint32_t read_depth, peer_read_depth; /* max_rd_atomic and max_dest_rd_atomic */
	uint32_t qkey, gid_index;
	uint64_t send_cq, recv_cq;
	const struct call_stack *call; /* that made this change */
};

/* Of one try, in nanoseconds; 0 for none. A NIC may take longer. */
static inline uint64_t timeout_of_code(uint64_t code)
{
	return code ? UINT64_C(4096) << code % 32 : 0;
}

static inline uint64_t qp_timeout(const struct qp_setup *setup)
{
	return timeout_of_code(setup->timeout_code);
}

/* The attribute has three bits. */
static inline uint64_t qp_retries(const struct qp_setup *setup)
{
	return min_u64(setup->retries, 7);
}

/* As it was created. Each is 0 if it is unknown. */
struct qp_sizes {
	uint32_t sends, receives, send_sges, receive_sges, inline_bytes;
};

/* The state and the attributes that a step left. */
struct qp_change {
	uint64_t time;
	enum qp_state state;
	struct qp_setup setup;
};

/* What the verdicts on a QP's requests have to remember between them. */
struct qp_requests {
	uint64_t stalled_until;
	uint64_t receives_dumped_at; /* when it was last shown to hold one */
	uint64_t sends_dumped_at;
	struct stretch
		unanswered; /* from the post of a signalled send to when it was last pending */
	size_t dumped_send; /* that dump's oldest signalled one, among those waiting, from 1 */
	uint64_t quiet_send_posted; /* when its oldest unsignalled one that takes a receive was */
	size_t unchecked;	    /* its place among the requests of that name, from 1 */
	/* Of the requests that share a failed one's wr_id. */
	unsigned suspects, suspects_cleared;
	bool cleared_in_gpu;	 /* the memory of one of them is */
	bool has_finding;	 /* that says why it failed */
	struct stretch failed;	 /* the requests of those findings did so within this time */
	bool key_at_fault;	 /* and that finding is on a key */
	bool has_device_error;	 /* an asynchronous event says why */
	uint64_t refused_length; /* of the first send that the peer refused */
	/* Whether a send, and a receive, has been told to fail: by a poll, and by a ring. */
	bool failure_is_polled[2], failure_is_in_ring[2];
	/* The last bind or invalidation that looks wrong; see struct window_doubt. */
	struct {
		const char *text; /* NULL if there was none */
		enum rule rule;
		uint32_t key;
		uint64_t posted_by;
		const struct call_stack *call;
	} window;
};

struct qp {
	struct life life;
	struct origin *origin;
	struct process *owner; /* NULL unless the tracer saw it, which also gives the set-up */
	enum qp_state state;
	struct qp_setup setup;		  /* the last before it stopped */
	struct evidence set_up;		  /* that event */
	VECTOR(struct qp_change) changes; /* the first few, and only for a view that wants lives */

	/* Each is 0 until it happens. */
	uint64_t ready_at;   /* it was connected */
	uint64_t stopped_at; /* then the program moved it to the error state, or reset it */
	uint64_t ended_at;
	uint32_t first_failure;	       /* a completion's status */
	const struct fate *ended_with; /* its process, if the program never destroyed it */
	/* The first step that flushes it on purpose: a stop, a reset, a disconnect or a destroy. */
	struct {
		uint64_t time, task;
		bool by_cm; /* the connection manager had a part in its end, then or later */
	} closed;

	struct {
		const struct trace *trace; /* NULL until the job has found the peer */
		int32_t pid;
		struct rank_place place;
		struct qp *qp;
		struct clock_gap clock;
	} far_end;
	/* With no such peer: the QP that it names, and one with no peer that names it. Or NULL. */
	struct qp *target, *suitor;
	bool mismatch_is_told;

	struct {
		const struct call_stack *to_rtr, *to_rts;
	} calls;
	bool has_rings;	  /* the program may post and poll unseen, so no receives are known */
	bool can_send;	  /* it has reached RTS */
	bool was_refused; /* a call to modify it was */
	bool qkey_has_changed;
	uint64_t sends_posted; /* known only once it is destroyed */
	struct room room;      /* see qp_room() */
	struct qp_sizes sizes;
	struct resource *srq; /* NULL unless the recording has it */

	/* The job counts the lives with these two ends: this is the `place`th of `count`. */
	struct {
		uint32_t place, count;
	} series;
	struct qp_requests requests;
	struct traffic *traffic; /* NULL until it has had some */
	struct waiter *waiter;	 /* the RNR model's; NULL unless it has had to wait */
	uint64_t waits, waited;

	bool follows_reset;
	unsigned holds;	 /* requests that await their verdict are about it */
	bool is_overdue; /* only they keep it */
	struct link with_number;
	struct link in_pair;
	struct link in_process; /* while it lives */
	struct link in_model;
};

static inline const struct qp *qp_of(const struct life *life)
{
	return container_of(life, const struct qp, life);
}

/* For a model that keeps something for each QP. */
struct qp_watcher {
	/* `event` is NULL unless it shows the end. */
	void (*ended)(struct qp *qp, const struct event *event);
	void (*retiring)(struct qp *qp);
};

/* Its part of a process. */
struct process_qps {
	struct link live;
	uint64_t all_inward_at; /* the count of changes when all had their peers in the process */
};

struct qp_lives {
	struct link live;
	struct link dead; /* the oldest first */
	size_t live_count, dead_count;
	struct link overdue;
	uint64_t changes; /* counts whatever may change which QP is whose peer */
	struct map by_number;
	struct map by_pair; /* those that were connected, by both numbers */
	const struct qp_watcher *watcher;
	struct traffic_sum forgotten;
};

static inline struct qp_lives *qp_in(const struct origin *origin)
{
	return origin->state[MODEL_qp];
}

/* The tracer saw a program create or modify it. */
void qp_changed(struct origin *origin, const struct event *event, enum qp_step step,
		const struct qp_setup *setup);

/* An event that names a QP, and has none of its attributes. */
struct qp_sighting {
	const struct event *event;
	const char *family;
	const char *device;
	uint32_t qpn;
	int32_t process; /* that owns it; 0 if that is the kernel or unknown */
};

/* Returns the life that the QP is in after the step, which may have begun one. */
struct qp *qp_seen(struct origin *origin, const struct qp_sighting *sighting, enum qp_step step);

/* Netlink lists it. Of `setup`, that gives the type, the port and the peer's number. */
void qp_listed(struct origin *origin, const struct qp_sighting *sighting, enum qp_state state,
	       const struct qp_setup *setup);

/* A request failed, or with a status of 0 the device said that the QP has. */
void qp_failed(struct qp *qp, const struct event *event, uint32_t status);

/* Its program called rdma_disconnect, or was told that the connection is gone. */
void qp_disconnected(struct origin *origin, const struct event *event, const char *device,
		     uint32_t qpn);

enum qp_ending { QP_DESTROYED, QP_REMOVED /* reset or destroyed: the event does not say which */ };

void qp_ended(struct origin *origin, const struct event *event, const char *device, uint32_t qpn,
	      enum qp_ending how);

/* The life that has not ended, or NULL. */
struct qp *qp_live(const struct origin *origin, const char *device, uint32_t qpn);

/*
 * The life in which a process did something at `time`, or 0 if that is unknown. It may have ended,
 * as a completion can be polled after its QP is gone. NULL unless the tracer saw it set up.
 */
struct qp *qp_at(const struct origin *origin, const char *device, uint32_t qpn, int32_t process,
		 uint64_t time);

/* The same where `time` is known, though other processes may have had the number since. */
struct qp *qp_of_process_at(const struct origin *origin, const char *device, uint32_t qpn,
			    int32_t process, uint64_t time);

/* The live ones, linked by `in_process`. */
struct link *qps_of(struct process *process);

/* Of its own queue or its SRQ. NULL if the recording does not say. */
static inline const struct room *qp_room(const struct qp *qp)
{
	if (qp->setup.shared_queue)
		return qp->srq ? &qp->srq->srq.room : NULL;
	return qp->setup.has_details ? &qp->room : NULL;
}

/* Each that is still known, the ended ones first. `visit` may let it be forgotten. */
void qp_visit_all(const struct origin *origin, void (*visit)(void *context, struct qp *qp),
		  void *context);

/* Both take NULL too. */
struct qp *qp_hold(struct qp *qp);
void qp_release(struct qp *qp);
