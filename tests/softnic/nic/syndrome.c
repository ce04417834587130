#include "syndrome.h"

#include "common.h"

/* No vendor's table is public. The second column is what owners of ConnectX have reported. */
struct syndrome syndrome_of(enum failure failure)
{
	static const struct syndrome syndromes[] = {
		[BAD_WQE] = { MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR, 0x68 },
		[BAD_LENGTH] = { MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR, 0x69 },
		[BAD_LOCAL_KEY] = { MLX5_CQE_SYNDROME_LOCAL_PROT_ERR, 0x52 },
		[BAD_LOCAL_RANGE] = { MLX5_CQE_SYNDROME_LOCAL_PROT_ERR, 0x53 },
		[NO_LOCAL_RIGHT] = { MLX5_CQE_SYNDROME_LOCAL_PROT_ERR, 0x33 },
		[FLUSH_AFTER_ERROR] = { MLX5_CQE_SYNDROME_WR_FLUSH_ERR, 0xf9 },
		[FLUSH_ON_REQUEST] = { MLX5_CQE_SYNDROME_WR_FLUSH_ERR, 0xf5 },
		[REMOTE_INVALID] = { MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR, 0x8a },
		[REMOTE_ACCESS] = { MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR, 0x88 },
		[REMOTE_OPERATION] = { MLX5_CQE_SYNDROME_REMOTE_OP_ERR, 0x89 },
		[NO_ANSWER] = { MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR, 0x81 },
		[NO_RECEIVE] = { MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR, 0x87 },
	};

	return syndromes[failure];
}
