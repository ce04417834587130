/* An RC QP with a CQ of its own, and the two ways to get one. */
#pragma once

#include "port.h"

enum { LOG_SEND_BLOCKS = 8, LOG_RECEIVES = 4, LOG_CQES = 8 };
enum { PATH_MTU = IBV_MTU_1024, ACK_TIMEOUT = 14, RETRIES = 7, RNR_RETRIES = 2, RNR_TIMER = 1 };

struct queue {
	const struct port *port;
	uint32_t qpn;
	struct mlx5dv_qp qp; /* Where the rings are, whoever made them. */
	struct mlx5dv_cq cq;
	uint32_t blocks_posted, receives_posted, cqes_taken;
	void *handles; /* The maker's own. */
};

struct queue_maker {
	void (*create)(struct queue *queue, unsigned cqe_size);
	/* Takes one step up, or goes to RESET. It is false if that is refused. */
	bool (*move)(struct queue *queue, enum ibv_qp_state state, uint32_t peer);
	void (*destroy)(struct queue *queue);
};

extern const struct queue_maker devx_maker, verbs_maker;
