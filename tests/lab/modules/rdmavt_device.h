/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LAB_RDMAVT_DEVICE_H
#define LAB_RDMAVT_DEVICE_H

#include <rdma/rdma_vt.h>
#include <rdma/rdmavt_qp.h>

/* What the device keeps for each QP. */
struct sender {
	struct work_struct work;
	struct rvt_qp *qp;
	unsigned int naks;
	/* Called after each RNR NAK, before the next try. */
	void (*on_nak)(struct sender *sender);
};

static inline struct sender *sender_of(struct ib_qp *qp)
{
	return ibqp_to_rvtqp(qp)->priv;
}

struct ib_device *loopback_device_create(void);

#endif
