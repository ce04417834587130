/* QPs, from creation to destruction. */
#pragma once

#include "verbs/connection.h"
#include "verbs/key_uses.h"
#include "verbs/queue.h"
#include "verbs/remarks.h"

struct qp {
	struct pooled pooled;
	struct entry by_address, by_number;
	const struct context *_Atomic context; /* NULL while the record is free. */
	bool signals_all, is_datagram;
	atomic_bool unordered; /* EFA's sends complete in any order. */
	struct queue sends, receives;

	/* A poll may find these while another thread destroys the QP. */
	struct srq *_Atomic srq;
	const struct ibv_cq *_Atomic send_cq, *_Atomic recv_cq;
	_Atomic uint8_t port;
	atomic_bool flushed, sends_failed, is_stopped, has_local_peer;
	/* Under sends.polling. `discard` is what the last reset dropped, as far as is known. */
	struct ration stalls, late_polls, rnr_refusals, changed_buffers;
	struct verbs_discard discard;
	struct verbs_buffer_changed doubtful_change; /* None if its total is 0. */

	struct connection connection;  /* Changed under the tables' lock. */
	_Atomic uint64_t sends_before; /* Posted before the last reset. */
	_Atomic uint32_t async_taken;
	int counted_by;	    /* The process that gave it `sends.traffic`. */
	_Atomic int groups; /* Multicast groups that it is attached to. */

	/* The ibv_wr_* interface: the provider's functions, and the batch being built. */
	uint64_t send_ops;
	uint32_t max_inline;
	bool extended;
	atomic_bool in_batch; /* And so `posting` is held. */
	struct ibv_qp_ex provider;
	struct request *building;
	size_t excess_sges; /* Of a list in the batch that was longer than the QP allows. */
	struct {
		const struct ibv_ah *ah; /* NULL until the batch's last request has one. */
		uint32_t qpn, qkey;
	} building_to;

	/* Under sends.posting. */
	struct remarks remarks;
	struct key_uses key_uses;
};

extern struct table qps_by_address, qps_by_number;
extern struct pool qp_pool;

/* Free records too. */
#define qps_for_each(name) pool_for_each(&qp_pool, struct qp, name)
/* How many records that visits. */
uint64_t qps_ever(void);

static inline struct qp *qp_of(const void *verbs)
{
	return table_get(&qps_by_address, (uintptr_t)verbs, struct qp, by_address);
}

/* NULL also for the few that take a search. */
static inline struct qp *qp_at_a_glance(const void *verbs)
{
	return record_of(table_first(&qps_by_address, (uintptr_t)verbs),
			 offsetof(struct qp, by_address));
}

static inline struct qp *qp_numbered(const struct device *device, uint32_t qpn)
{
	return table_get(&qps_by_number, device_key(device, qpn), struct qp, by_number);
}

/* The other end, if it is in this process. Needs the tables' lock. */
struct qp *qp_peer(const struct qp *qp);
/* The same, for a caller without that lock. */
struct qp *qp_local_peer(const struct qp *qp);

/*
 * Both follow a QP that was just created, or record the refusal, and return `verbs`. `type` is
 * QPT_DCI or QPT_DCT, or else 0 for the QP's own.
 */
struct ibv_qp *qp_made(const char *call_name, struct ibv_context *context, struct ibv_qp *verbs,
		       const struct ibv_qp_init_attr *attr);
struct ibv_qp *qp_made_extended(const char *call_name, struct ibv_context *context,
				struct ibv_qp *verbs, const struct ibv_qp_init_attr_ex *attr,
				uint32_t type);

struct ibv_qp *traced_create_qp_ex(struct ibv_context *verbs, struct ibv_qp_init_attr_ex *attr);

/* A DC target has no number until it is moved to RTR, and nothing is recorded of it till then. */
void qp_take_number(struct qp *qp, uint32_t qpn);

struct qp_identity qp_identity_of(const struct qp *qp);
/* After the program has changed it. */
void qp_moved(struct qp *qp, const struct connection *connection);
/* Before the program tries to. */
struct connection qp_connection(const struct qp *qp);

void qp_record(const struct qp *qp, const struct connection *link);
/* After the record that begins a life. */
void qp_begin_counting(const struct qp *qp);
/* Its sends will never complete. It waits for no lock. */
void qp_give_up_sends(struct qp *qp);

void qps_close(const struct context *context);
void qps_disown(void);
