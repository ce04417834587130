/* Chains of work requests, sound or not, and the calls that post them. */
#pragma once

#include "rig/rig.h"

enum { QKEY = 0x11, LONGEST_CHAIN = 40 };

/* All that a request needs to be valid. */
struct route {
	struct ibv_qp *qp;
	uint64_t builders; /* The QP's send_ops_flags. */
	struct ibv_sge local;
	struct target remote;
	struct ibv_ah *ah;
	uint32_t peer;
};

struct sends {
	struct ibv_send_wr requests[LONGEST_CHAIN];
	struct ibv_sge lists[LONGEST_CHAIN][2];
	unsigned count;
};

/* Each request has a page of its own at both ends, while the pages last. It is signalled. */
struct ibv_send_wr *add_send(struct sends *sends, const struct route *route,
			     enum ibv_wr_opcode opcode);
enum ibv_wr_opcode any_opcode(enum ibv_qp_type type);
/* Through either interface. Returns 0 if all were accepted. */
int post_sends(const struct route *route, struct sends *sends);
/* To the SRQ, if there is one. */
int post_receives(struct ibv_qp *qp, struct ibv_srq *srq, struct ibv_recv_wr *list);

/* These may be too long, cyclic or malformed, and are for queues in which nothing completes. */
void post_odd_sends(const struct route *route);
void post_odd_receives(struct ibv_qp *qp, struct ibv_srq *srq, struct ibv_sge bytes);
