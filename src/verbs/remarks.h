/*
 * Sends that have an event of their own: the first datagram to a destination, and the work on
 * memory windows. A remark is made as the request is read, and written once the provider has
 * taken that. All of it is for the holder of `posting`.
 */
#pragma once

#include "verbs/emit.h"
#include "verbs/queue.h"

struct qp;

struct remark {
	uint64_t index; /* Of its request. */
	bool is_datagram;
	union {
		struct verbs_window window;
		struct verbs_datagram datagram;
	};
};

struct destination {
	uint32_t hash, longest; /* One more than the length. */
};

struct remarks {
	size_t count;
	struct remark items[4];
	struct destination *destinations; /* NULL unless the QP is UD. */
	struct ration datagrams;
};

/* Returns whether the QP's datagrams will be remarked on. */
bool remarks_open(struct qp *qp, bool is_datagram);
void remarks_close(struct qp *qp);

/* Each is about the request that was appended last. */
void remark_datagram(struct qp *qp, const struct ibv_ah *ah, uint32_t qpn, uint32_t qkey);
void remark_bind(struct qp *qp, const struct ibv_mw *window, uint32_t rkey,
		 const struct ibv_mw_bind_info *to);
void remark_invalidation(struct qp *qp, enum window_step step, uint32_t rkey);

/* Writes those whose request is still in the queue, and forgets all. */
void remarks_write(struct qp *qp);
