/* The ways in which the two ends of a connection can disagree. */
#pragma once

#include "model/qp/peer.h"

/* Zeroed is none. */
struct difference {
	const char *cause, *advice;
	struct buf text; /* sentences */
	/* The first is the one whose call is shown. The second may be NULL. */
	struct qp *qp, *other;
	const struct call_stack *call;
	bool stops_all; /* no message at all can get through */
};

/* Each is true, and fills in `found`, if there is such a difference. */

/* `qp` and `peer` name each other. These are about what `qp` sends. */
bool differ_in_type(struct difference *found, struct qp *qp, struct qp *peer);
bool differ_in_psn(struct difference *found, struct qp *qp, struct qp *peer);
bool differ_in_mtu(struct difference *found, struct qp *qp, struct qp *peer);
bool differ_in_read_depth(struct difference *found, struct qp *qp, struct qp *peer);
bool differ_in_gid_type(struct difference *found, struct qp *qp, struct qp *peer);

/* These are of one end alone. */
bool exceeds_port_mtu(struct difference *found, struct qp *qp, uint64_t length);
bool allows_no_reads(struct difference *found, struct qp *qp);

/* `suitor` names `qp`. False if `qp` names it in return. */
bool differ_in_address(struct difference *found, struct qp *qp, struct qp *suitor);
/* `qp` names `target`, which was never connected, or only `late` after a failure. */
bool differ_in_state(struct difference *found, struct qp *qp, struct qp *target, uint64_t late);

/* Such as "QP 0x12", and " of process 7 on node2" if `from` is not there. */
void describe_qp(struct buf *out, const struct qp *qp, const struct qp *from);
