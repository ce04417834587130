/* What infiniband/mlx5dv.h leaves unsaid of WQEs and CQEs, and checks of what it says. */
#pragma once

#include "common.h"

enum { WQE_UNIT = 16, WQE_UNITS_MASK = 0x3f, WQE_MODIFIER_SHIFT = 24, INLINE_SIZE_MASK = 0x3ff };
enum { AV_HAS_GRH = 1 << 30, CQE_HAS_GRH = 1 << 28, CQE_OPCODE_SHIFT = 24 };

static inline uint8_t control_opcode(const struct mlx5_wqe_ctrl_seg *control)
{
	return (uint8_t)be32toh(control->opmod_idx_opcode);
}

/* The bytes of the whole WQE. */
static inline unsigned control_size(const struct mlx5_wqe_ctrl_seg *control)
{
	return (be32toh(control->qpn_ds) & WQE_UNITS_MASK) * WQE_UNIT;
}

#define SAME_PLACE(good, failed)                                                                   \
	_Static_assert(offsetof(struct mlx5_cqe64, good) == offsetof(struct mlx5_err_cqe, failed), \
		       #good)
SAME_PLACE(srqn_uidx, srqn);
SAME_PLACE(sop_drop_qpn, s_wqe_opcode_qpn);
SAME_PLACE(wqe_counter, wqe_counter);
SAME_PLACE(op_own, op_own);
_Static_assert(offsetof(struct mlx5_cqe64, op_own) == sizeof(struct mlx5_cqe64) - 1,
	       "the owner bit is in the byte that is written last");
_Static_assert(offsetof(struct mlx5_cqe64, srqn_uidx) == sizeof(struct mlx5_cqe64) / 2,
	       "inline data takes the first half of a CQE");
_Static_assert(offsetof(struct mlx5_wqe_av, reserved0) == WQE_UNIT,
	       "a compact address vector is one unit");
_Static_assert(sizeof(struct mlx5_wqe_ctrl_seg) == WQE_UNIT &&
		       sizeof(struct mlx5_wqe_raddr_seg) == WQE_UNIT &&
		       sizeof(struct mlx5_wqe_atomic_seg) == WQE_UNIT &&
		       sizeof(struct mlx5_wqe_data_seg) == WQE_UNIT &&
		       sizeof(struct mlx5_wqe_srq_next_seg) == WQE_UNIT,
	       "each plain segment is one unit");
