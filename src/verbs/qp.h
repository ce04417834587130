/* QPs and SRQs, from creation to destruction. */
#pragma once

#include "verbs/queue.h"

/* Changed under the tables' lock. A GID of zeros is none. */
struct connection {
	uint32_t type, state, access, psn, dest_qpn, dest_psn;
	uint16_t lid, dest_lid;
	uint64_t srq_pd;
	uint8_t port, timeout, retry_cnt, rnr_retry, min_rnr_timer;
	union ibv_gid gid, dest_gid;
};

struct srq {
	struct pooled pooled;
	struct entry entry;
	const struct context *_Atomic context; /* NULL while the record is free. */
	struct queue receives;
};

struct qp {
	struct pooled pooled;
	struct entry by_address, by_number;
	const struct context *_Atomic context; /* NULL while the record is free. */
	bool signals_all;
	atomic_bool unordered; /* EFA's sends complete in any order. */
	struct queue sends, receives;

	/* A poll may find these while another thread destroys the QP. */
	struct srq *_Atomic srq;
	const struct ibv_cq *_Atomic send_cq, *_Atomic recv_cq;
	_Atomic uint8_t port;
	atomic_bool flushed, sends_failed;
	struct ration stalls, late_polls, rnr_refusals; /* Under sends.polling. */

	struct connection connection;

	/* The ibv_wr_* interface: the provider's functions, and the batch being built. */
	uint64_t send_ops;
	uint32_t max_inline;
	bool extended;
	atomic_bool in_batch; /* And so `posting` is held. */
	struct ibv_qp_ex provider;
	struct request *building;
};

extern struct table qps_by_address;

static inline struct qp *qp_of(const void *verbs)
{
	return table_get(&qps_by_address, (uintptr_t)verbs, struct qp, by_address);
}

struct qp *qp_numbered(const struct device *device, uint32_t qpn);
/* The other end, if it is in this process. Needs the tables' lock. */
const struct qp *qp_peer(const struct qp *qp);
struct srq *srq_of(const struct ibv_srq *verbs);

/* Both follow a QP that was just created, if it is not NULL, and return it. */
struct ibv_qp *qp_follow(struct ibv_qp *verbs, const struct ibv_qp_init_attr *attr);
struct ibv_qp *qp_follow_extended(struct ibv_qp *verbs, const struct ibv_qp_init_attr_ex *attr);

struct ibv_qp *traced_create_qp_ex(struct ibv_context *verbs, struct ibv_qp_init_attr_ex *attr);
struct ibv_srq *traced_create_srq_ex(struct ibv_context *verbs, struct ibv_srq_init_attr_ex *attr);

void qps_close(const struct context *context);
void qps_disown(void);
