/* What the rings show, as the values of our events. */
#pragma once

#include <netinet/in.h>

#include "mlx5/cq_ring.h"
#include "mlx5/send_ring.h"

struct ring_summary {
	SCHEMA_MEMBERS(rdmatrace_ring)
};

struct ring_request_summary {
	SCHEMA_MEMBERS(rdmatrace_ring_request)
};

/* One life of a QP, as a reader has just seen it. The events' text lasts as long as this. */
struct ring_view {
	int32_t pid;
	int32_t task; /* a thread of it that lives, which the first may not */
	const struct shared_qp *qp;
	struct send_counts counts;
	char dev[sizeof(((struct shared_qp *)0)->dev) + 1], gid[INET6_ADDRSTRLEN];
};

/* Only `run` counts receives, so those are left as unknown. */
struct ring_summary ring_summarise(struct ring_view *view);

/* 0 for a completion that is no trouble. */
enum trouble trouble_of(const struct cqe *cqe);

typedef void request_writer(void *context, const struct ring_request_summary *request);

/*
 * Writes a failure, after a suspect for each further buffer that a local error may be about. If
 * the ring does not have its WQE, it is written with none, and this is false.
 */
bool ring_describe_failure(struct ring_view *view, const struct cqe *cqe, request_writer *write,
			   void *context);

struct ring_request_summary ring_describe_outstanding(struct ring_view *view,
						      const struct wqe *wqe);
