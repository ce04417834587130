/* The NFS/RDMA server's own count of the room in a send queue, and its threads that wait for room.
 */
#pragma once

#include "model/core/origin.h"

enum send_queue_news { SEND_QUEUE_FULL, SEND_QUEUE_RETRY, SEND_QUEUE_REFUSED };

struct send_queue_fact {
	const struct event *event;
	int32_t available, depth;
	int32_t error; /* of a post that was refused */
};

void send_queue_told(struct origin *origin, enum send_queue_news news,
		     const struct send_queue_fact *fact);
