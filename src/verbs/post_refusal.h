/* A post that was refused, with what was known of its queue. All of it keeps errno. */
#pragma once

#include "verbs/call.h"
#include "verbs/qp.h"

/* The request at which the provider stopped. */
struct refused_request {
	uint32_t opcode;
	int64_t sges;
	uint64_t bytes, remote_addr;
	bool is_inline;
	uint64_t accepted; /* Before it, in the same call. */
	uint64_t batch;	   /* Requests that stand or fall together; 1 in a list. */
};

/* These follow no pointer that leads nowhere. */
struct refused_request refused_send(const struct ibv_send_wr *wr, uint32_t sge_limit);
struct refused_request refused_receive(const struct ibv_recv_wr *wr);

/*
 * For the holder of `posting`, once the rest is taken back. `verbs` is NULL for an SRQ. The queue
 * is told to ask for attention, so that its next post can be recorded as a retry.
 */
void post_refused(const char *name, struct queue *queue, const struct ibv_qp *verbs, int result,
		  struct refused_request request);
void post_retried(struct queue *queue);

/* For a queue that is not followed. Returns `result`. */
int unfollowed_post_returned(const char *name, const struct ibv_context *verbs, const void *queue,
			     int result);
