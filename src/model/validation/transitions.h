/* The moves that ibv_modify_qp allows, and the attributes that each must and may set. */
#pragma once

#include "base/util.h"
#include "schema/enums.h"

struct move_masks {
	bool is_known; /* for this type of QP */
	uint32_t required, optional;
};

bool move_is_legal(enum verbs_qp_state from, enum verbs_qp_state to);

/* For a legal move. IBV_QP_STATE is always allowed, and is in neither. */
struct move_masks move_masks(enum verbs_qp_state from, enum verbs_qp_state to,
			     enum verbs_qp_type type);
