#include "model/region/fastreg_table.h"

/* clang-format off */
const struct mr_transition mr_transitions[MR_STATE_COUNT][MR_STEP_COUNT] = {
	[MR_UNKNOWN] = {
		[STEP_MAP]               = { MR_MAPPED,       MR_LEGAL },
		[STEP_POST]              = { MR_EXPOSED,      MR_JOIN },
		[STEP_LOCAL_INVALIDATE]  = { MR_INVALIDATING, MR_JOIN },
		[STEP_INVALIDATED]       = { MR_UNKNOWN,      MR_IGNORE },
		[STEP_REMOTE_INVALIDATE] = { MR_INVALID,      MR_JOIN },
		[STEP_WITHDRAW]          = { MR_UNKNOWN,      MR_IGNORE },
		[STEP_BREAK]             = { MR_UNKNOWN,      MR_IGNORE },
		[STEP_UNMAP]             = { MR_IDLE,         MR_JOIN },
	},
	[MR_IDLE] = {
		[STEP_MAP]               = { MR_MAPPED,       MR_LEGAL },
		[STEP_POST]              = { MR_EXPOSED,      MR_MISSED },
		[STEP_LOCAL_INVALIDATE]  = { MR_IDLE,         MR_GONE },
		[STEP_INVALIDATED]       = { MR_IDLE,         MR_IGNORE }, /* the waiter may unmap first */
		[STEP_REMOTE_INVALIDATE] = { MR_IDLE,         MR_GONE },
		[STEP_WITHDRAW]          = { MR_IDLE,         MR_IGNORE },
		[STEP_BREAK]             = { MR_IDLE,         MR_IGNORE },
		[STEP_UNMAP]             = { MR_IDLE,         MR_IGNORE }, /* after a refused page list */
	},
	[MR_MAPPED] = {
		[STEP_MAP]               = { MR_MAPPED,       MR_OVERRUN },
		[STEP_POST]              = { MR_EXPOSED,      MR_LEGAL },
		[STEP_LOCAL_INVALIDATE]  = { MR_INVALIDATING, MR_LEGAL }, /* posting need not be traced */
		[STEP_INVALIDATED]       = { MR_INVALID,      MR_LEGAL },
		[STEP_REMOTE_INVALIDATE] = { MR_INVALID,      MR_LEGAL },
		[STEP_WITHDRAW]          = { MR_WITHDRAWN,    MR_LEGAL },
		[STEP_BREAK]             = { MR_BROKEN,       MR_LEGAL },
		[STEP_UNMAP]             = { MR_IDLE,         MR_STILL_LIVE },
	},
	[MR_EXPOSED] = {
		[STEP_MAP]               = { MR_MAPPED,       MR_OVERRUN },
		[STEP_POST]              = { MR_EXPOSED,      MR_LEGAL }, /* a retransmit */
		[STEP_LOCAL_INVALIDATE]  = { MR_INVALIDATING, MR_LEGAL },
		[STEP_INVALIDATED]       = { MR_INVALID,      MR_LEGAL },
		[STEP_REMOTE_INVALIDATE] = { MR_INVALID,      MR_LEGAL },
		[STEP_WITHDRAW]          = { MR_WITHDRAWN,    MR_LEGAL },
		[STEP_BREAK]             = { MR_BROKEN,       MR_LEGAL },
		[STEP_UNMAP]             = { MR_IDLE,         MR_STILL_LIVE },
	},
	[MR_INVALIDATING] = {
		[STEP_MAP]               = { MR_MAPPED,       MR_OVERRUN },
		[STEP_POST]              = { MR_EXPOSED,      MR_MISSED },
		[STEP_LOCAL_INVALIDATE]  = { MR_INVALIDATING, MR_LEGAL },
		[STEP_INVALIDATED]       = { MR_INVALID,      MR_LEGAL },
		[STEP_REMOTE_INVALIDATE] = { MR_INVALID,      MR_GONE },
		[STEP_WITHDRAW]          = { MR_INVALIDATING, MR_IGNORE },
		[STEP_BREAK]             = { MR_BROKEN,       MR_LEGAL },
		[STEP_UNMAP]             = { MR_IDLE,         MR_STILL_LIVE },
	},
	[MR_INVALID] = {
		[STEP_MAP]               = { MR_MAPPED,       MR_REUSED },
		[STEP_POST]              = { MR_EXPOSED,      MR_MISSED },
		[STEP_LOCAL_INVALIDATE]  = { MR_INVALID,      MR_GONE },
		[STEP_INVALIDATED]       = { MR_INVALID,      MR_IGNORE },
		[STEP_REMOTE_INVALIDATE] = { MR_INVALID,      MR_GONE },
		[STEP_WITHDRAW]          = { MR_INVALID,      MR_IGNORE },
		[STEP_BREAK]             = { MR_BROKEN,       MR_LEGAL },
		[STEP_UNMAP]             = { MR_IDLE,         MR_LEGAL },
	},
	[MR_WITHDRAWN] = {
		[STEP_MAP]               = { MR_MAPPED,       MR_REUSED },
		[STEP_POST]              = { MR_EXPOSED,      MR_LEGAL },
		[STEP_LOCAL_INVALIDATE]  = { MR_INVALIDATING, MR_LEGAL },
		[STEP_INVALIDATED]       = { MR_WITHDRAWN,    MR_IGNORE },
		[STEP_REMOTE_INVALIDATE] = { MR_INVALID,      MR_LEGAL },
		[STEP_WITHDRAW]          = { MR_WITHDRAWN,    MR_IGNORE },
		[STEP_BREAK]             = { MR_BROKEN,       MR_LEGAL },
		[STEP_UNMAP]             = { MR_IDLE,         MR_LEGAL },
	},
	[MR_BROKEN] = {
		[STEP_MAP]               = { MR_MAPPED,       MR_LEGAL },
		[STEP_POST]              = { MR_BROKEN,       MR_LEGAL },
		[STEP_LOCAL_INVALIDATE]  = { MR_BROKEN,       MR_LEGAL },
		[STEP_INVALIDATED]       = { MR_BROKEN,       MR_LEGAL },
		[STEP_REMOTE_INVALIDATE] = { MR_BROKEN,       MR_LEGAL },
		[STEP_WITHDRAW]          = { MR_BROKEN,       MR_IGNORE },
		[STEP_BREAK]             = { MR_BROKEN,       MR_LEGAL },
		[STEP_UNMAP]             = { MR_IDLE,         MR_LEGAL },
	},
};
/* clang-format on */
