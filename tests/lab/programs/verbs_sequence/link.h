/* Two connected QPs on a device context of their own, and their completions. */
#pragma once

#include "requests.h"

struct end {
	struct ibv_qp *qp;
	struct ibv_cq *cq;
	bool extended; /* The CQ is polled through ibv_start_poll. */
	uint64_t builders;
	struct ibv_mr *mr;
};

struct link {
	struct ibv_context *context; /* NULL while it is closed. */
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_srq *srq; /* Of the far end, if it has one. */
	struct ibv_ah *ah;
	struct end near, far;
};

void open_link(struct link *link);
void close_link(struct link *link);
struct route route_between(const struct link *link, const struct end *from, const struct end *to);

/* Waits for one completion, and returns whether it is a success. */
bool await_completion(const struct end *end);
/* For completions that are known to be there already, all of them successes. */
void take_completions(const struct end *end, unsigned count);
