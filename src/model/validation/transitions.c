#include "model/validation/transitions.h"

enum {
	FIRST_STEP = QPA_PKEY_INDEX | QPA_PORT,
	PATH = QPA_AV | QPA_PATH_MTU | QPA_DEST_QPN | QPA_RQ_PSN,
	RESPONDER = QPA_MAX_DEST_RD_ATOMIC | QPA_MIN_RNR_TIMER,
	REQUESTER = QPA_TIMEOUT | QPA_RETRY_CNT | QPA_RNR_RETRY | QPA_MAX_QP_RD_ATOMIC,
	BESIDE_PATH = QPA_ALT_PATH | QPA_ACCESS_FLAGS | QPA_PKEY_INDEX,
	IN_USE = QPA_CUR_STATE | QPA_ALT_PATH | QPA_ACCESS_FLAGS | QPA_PATH_MIG_STATE,
	DRAINED = BESIDE_PATH | QPA_AV | QPA_PATH_MIG_STATE,
};

struct by_type {
	uint32_t rc, uc, ud;
};

#define STILL_SENDING                                                        \
	{                                                                    \
		IN_USE | QPA_MIN_RNR_TIMER, IN_USE, QPA_CUR_STATE | QPA_QKEY \
	}

/* Besides these, any state goes to RESET, and any but RESET to ERR, with no attribute. */
static const struct move {
	enum verbs_qp_state from, to;
	struct by_type required, optional;
} moves[] = {
	{ QPS_RESET, QPS_INIT,
	  .required = { FIRST_STEP | QPA_ACCESS_FLAGS, FIRST_STEP | QPA_ACCESS_FLAGS,
			FIRST_STEP | QPA_QKEY } },
	{ QPS_INIT, QPS_INIT,
	  .optional = { FIRST_STEP | QPA_ACCESS_FLAGS, FIRST_STEP | QPA_ACCESS_FLAGS,
			FIRST_STEP | QPA_QKEY } },
	{ QPS_INIT, QPS_RTR, .required = { PATH | RESPONDER, PATH, 0 },
	  .optional = { BESIDE_PATH, BESIDE_PATH, QPA_PKEY_INDEX | QPA_QKEY } },
	{ QPS_RTR, QPS_RTS, .required = { QPA_SQ_PSN | REQUESTER, QPA_SQ_PSN, QPA_SQ_PSN },
	  .optional = STILL_SENDING },
	{ QPS_RTS, QPS_RTS, .optional = STILL_SENDING },
	{ QPS_SQD, QPS_RTS, .optional = STILL_SENDING },
	{ QPS_RTS, QPS_SQD,
	  .optional = { QPA_EN_SQD_ASYNC_NOTIFY, QPA_EN_SQD_ASYNC_NOTIFY,
			QPA_EN_SQD_ASYNC_NOTIFY } },
	{ QPS_SQD, QPS_SQD,
	  .optional = { DRAINED | QPA_PORT | REQUESTER | RESPONDER, DRAINED,
			QPA_PKEY_INDEX | QPA_QKEY } },
	{ QPS_SQE, QPS_RTS,
	  .optional = { 0, QPA_CUR_STATE | QPA_ACCESS_FLAGS, QPA_CUR_STATE | QPA_QKEY } },
};

static const struct move *find(enum verbs_qp_state from, enum verbs_qp_state to)
{
	static const struct move plain;

	if (to == QPS_RESET || (to == QPS_ERR && from != QPS_RESET))
		return &plain;
	for (size_t i = 0; i < ARRAY_SIZE(moves); i++)
		if (moves[i].from == from && moves[i].to == to)
			return &moves[i];
	return NULL;
}

bool move_is_legal(enum verbs_qp_state from, enum verbs_qp_state to)
{
	return find(from, to);
}

static uint32_t for_type(struct by_type masks, enum verbs_qp_type type)
{
	return type == QPT_RC ? masks.rc : type == QPT_UC ? masks.uc : masks.ud;
}

struct move_masks move_masks(enum verbs_qp_state from, enum verbs_qp_state to,
			     enum verbs_qp_type type)
{
	const struct move *move = find(from, to);

	return (struct move_masks){ type == QPT_RC || type == QPT_UC || type == QPT_UD,
				    for_type(move->required, type),
				    for_type(move->optional, type) };
}
