/* A QP's send ring. Its doorbell record counts the blocks that were posted, in 16 bits. */
#pragma once

#include "mlx5/wqe.h"

/* The later of what the two readers have counted in that life. */
struct send_counts send_counts_load(const struct shared_qp *qp, uint64_t since);
void send_counts_store(struct shared_qp *qp, enum ring_reader reader,
		       const struct send_counts *counts);

/*
 * Adds what has been posted since the last look. What the ring no longer holds is estimated from
 * the oldest that it does. False, with errno, if it cannot be read.
 */
bool send_ring_count(int32_t pid, const struct shared_qp *qp, struct send_counts *counts,
		     uint64_t now);

/* False if the ring does not have that WQE. */
bool send_ring_read(int32_t pid, const struct shared_qp *qp, uint16_t index, struct wqe *wqe);

/* The first signalled WQE from the one at `start` to `end`, which is not included. */
bool send_ring_find_signalled(int32_t pid, const struct shared_qp *qp, uint16_t start, uint16_t end,
			      struct wqe *wqe);
