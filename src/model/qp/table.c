#include "model/qp/table.h"

/* clang-format off */
const struct qp_transition qp_transitions[QP_STATE_COUNT][QP_STEP_COUNT] = {
	[QP_UNKNOWN] = {
		[QP_TO_RESET]     = { QP_RESET,    QP_NEW_LIFE },
		[QP_TO_INIT]      = { QP_INIT,     QP_SAME_LIFE },
		[QP_TO_RTR]       = { QP_RTR,      QP_SAME_LIFE },
		[QP_TO_RTS]       = { QP_RTS,      QP_SAME_LIFE },
		[QP_TO_DRAINING]  = { QP_DRAINING, QP_SAME_LIFE },
		[QP_TO_ERROR]     = { QP_STOPPED,  QP_SAME_LIFE },
		[QP_LEAVES_RESET] = { QP_UNKNOWN,  QP_RESET_MISSED },
		[QP_SENDS]        = { QP_RTS,      QP_SAME_LIFE },
		[QP_FAILS]        = { QP_FAILED,   QP_SAME_LIFE },
	},
	[QP_RESET] = {
		[QP_TO_RESET]     = { QP_RESET,    QP_SAME_LIFE }, /* nothing has happened yet */
		[QP_TO_INIT]      = { QP_INIT,     QP_SAME_LIFE },
		[QP_TO_RTR]       = { QP_RTR,      QP_SAME_LIFE },
		[QP_TO_RTS]       = { QP_RTS,      QP_SAME_LIFE },
		[QP_TO_DRAINING]  = { QP_DRAINING, QP_SAME_LIFE },
		[QP_TO_ERROR]     = { QP_STOPPED,  QP_SAME_LIFE },
		[QP_LEAVES_RESET] = { QP_UNKNOWN,  QP_SAME_LIFE },
		[QP_SENDS]        = { QP_RTS,      QP_SAME_LIFE },
		[QP_FAILS]        = { QP_FAILED,   QP_SAME_LIFE },
	},
	[QP_INIT] = {
		[QP_TO_RESET]     = { QP_RESET,    QP_NEW_LIFE },
		[QP_TO_INIT]      = { QP_INIT,     QP_SAME_LIFE },
		[QP_TO_RTR]       = { QP_RTR,      QP_SAME_LIFE },
		[QP_TO_RTS]       = { QP_RTS,      QP_SAME_LIFE },
		[QP_TO_DRAINING]  = { QP_DRAINING, QP_SAME_LIFE },
		[QP_TO_ERROR]     = { QP_STOPPED,  QP_SAME_LIFE },
		[QP_LEAVES_RESET] = { QP_UNKNOWN,  QP_RESET_MISSED },
		[QP_SENDS]        = { QP_RTS,      QP_SAME_LIFE },
		[QP_FAILS]        = { QP_FAILED,   QP_SAME_LIFE },
	},
	[QP_RTR] = {
		[QP_TO_RESET]     = { QP_RESET,    QP_NEW_LIFE },
		[QP_TO_INIT]      = { QP_INIT,     QP_RESET_MISSED },
		[QP_TO_RTR]       = { QP_RTR,      QP_SAME_LIFE },
		[QP_TO_RTS]       = { QP_RTS,      QP_SAME_LIFE },
		[QP_TO_DRAINING]  = { QP_DRAINING, QP_SAME_LIFE },
		[QP_TO_ERROR]     = { QP_STOPPED,  QP_SAME_LIFE },
		[QP_LEAVES_RESET] = { QP_UNKNOWN,  QP_RESET_MISSED },
		[QP_SENDS]        = { QP_RTS,      QP_SAME_LIFE },
		[QP_FAILS]        = { QP_FAILED,   QP_SAME_LIFE },
	},
	[QP_RTS] = {
		[QP_TO_RESET]     = { QP_RESET,    QP_NEW_LIFE },
		[QP_TO_INIT]      = { QP_INIT,     QP_RESET_MISSED },
		[QP_TO_RTR]       = { QP_RTR,      QP_RESET_MISSED },
		[QP_TO_RTS]       = { QP_RTS,      QP_SAME_LIFE },
		[QP_TO_DRAINING]  = { QP_DRAINING, QP_SAME_LIFE },
		[QP_TO_ERROR]     = { QP_STOPPED,  QP_SAME_LIFE },
		[QP_LEAVES_RESET] = { QP_UNKNOWN,  QP_RESET_MISSED },
		[QP_SENDS]        = { QP_RTS,      QP_SAME_LIFE },
		[QP_FAILS]        = { QP_FAILED,   QP_SAME_LIFE },
	},
	[QP_DRAINING] = {
		[QP_TO_RESET]     = { QP_RESET,    QP_NEW_LIFE },
		[QP_TO_INIT]      = { QP_INIT,     QP_RESET_MISSED },
		[QP_TO_RTR]       = { QP_RTR,      QP_RESET_MISSED },
		[QP_TO_RTS]       = { QP_RTS,      QP_SAME_LIFE },
		[QP_TO_DRAINING]  = { QP_DRAINING, QP_SAME_LIFE },
		[QP_TO_ERROR]     = { QP_STOPPED,  QP_SAME_LIFE },
		[QP_LEAVES_RESET] = { QP_UNKNOWN,  QP_RESET_MISSED },
		[QP_SENDS]        = { QP_DRAINING, QP_SAME_LIFE },
		[QP_FAILS]        = { QP_FAILED,   QP_SAME_LIFE },
	},
	[QP_STOPPED] = {
		[QP_TO_RESET]     = { QP_RESET,    QP_NEW_LIFE },
		[QP_TO_INIT]      = { QP_INIT,     QP_RESET_MISSED },
		[QP_TO_RTR]       = { QP_RTR,      QP_RESET_MISSED },
		[QP_TO_RTS]       = { QP_RTS,      QP_RESET_MISSED },
		[QP_TO_DRAINING]  = { QP_DRAINING, QP_RESET_MISSED },
		[QP_TO_ERROR]     = { QP_STOPPED,  QP_SAME_LIFE },
		[QP_LEAVES_RESET] = { QP_UNKNOWN,  QP_RESET_MISSED },
		[QP_SENDS]        = { QP_RTS,      QP_RESET_MISSED },
		[QP_FAILS]        = { QP_STOPPED,  QP_SAME_LIFE }, /* polled late */
	},
	[QP_FAILED] = {
		[QP_TO_RESET]     = { QP_RESET,    QP_NEW_LIFE },
		[QP_TO_INIT]      = { QP_INIT,     QP_RESET_MISSED },
		[QP_TO_RTR]       = { QP_RTR,      QP_RESET_MISSED },
		[QP_TO_RTS]       = { QP_FAILED,   QP_SAME_LIFE }, /* the program has yet to learn of it */
		[QP_TO_DRAINING]  = { QP_FAILED,   QP_SAME_LIFE },
		[QP_TO_ERROR]     = { QP_FAILED,   QP_SAME_LIFE },
		[QP_LEAVES_RESET] = { QP_UNKNOWN,  QP_RESET_MISSED },
		[QP_SENDS]        = { QP_RTS,      QP_RESET_MISSED }, /* a failed QP sends nothing */
		[QP_FAILS]        = { QP_FAILED,   QP_SAME_LIFE },
	},
};
/* clang-format on */
