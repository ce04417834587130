/* The syndromes of an mlx5 error completion. The tracer reads them in rings, and logs print them.
 */
#pragma once

#include "schema/enums.h"

/* As libmlx5 and mlx5_ib turn a syndrome into an ibv_wc_status. */
static inline uint32_t mlx5_status_of(uint8_t syndrome)
{
	switch (syndrome) {
	case 0x01:
		return WC_LOCAL_LENGTH;
	case 0x02:
		return WC_LOCAL_QP_OPERATION;
	case 0x04:
		return WC_LOCAL_PROTECTION;
	case 0x05:
		return WC_FLUSH;
	case 0x06:
		return WC_WINDOW_BIND;
	case 0x10:
		return WC_BAD_RESPONSE;
	case 0x11:
		return WC_LOCAL_ACCESS;
	case 0x12:
		return WC_REMOTE_INVALID;
	case 0x13:
		return WC_REMOTE_ACCESS;
	case 0x14:
		return WC_REMOTE_OPERATION;
	case 0x15:
		return WC_RETRY_EXCEEDED;
	case 0x16:
		return WC_RNR_RETRY_EXCEEDED;
	case 0x22:
		return WC_REMOTE_ABORT;
	default:
		return WC_GENERAL;
	}
}
