/* Writes WQEs and doorbells, and reads CQEs, with no help from a library. */
#pragma once

#include "queue.h"

struct request {
	uint8_t opcode; /* MLX5_OPCODE_ */
	bool signalled, inlined;
	unsigned pieces; /* The data is cut into so many segments. */
	struct ibv_sge local;
	uint64_t remote;
	uint32_t rkey;
};

void rings_post(struct queue *queue, const struct request *request);
void rings_post_receive(struct queue *queue, struct ibv_sge buffer);
/* Waits for the next CQE. Its syndromes are 0 if it tells of no error. */
struct mlx5_err_cqe rings_await(struct queue *queue);
/* Follows a move to RESET. As in UCX, the ring is zeroed and its doorbell record is not. */
void rings_restart(struct queue *queue);
/* Takes the pages of the rings and doorbell records from the process. The NIC has them pinned. */
void rings_unmap(const struct queue *queue);
void rings_protect(const struct queue *queue);
