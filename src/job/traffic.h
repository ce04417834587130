/* What was sent in the whole job, by QP and by peer. Zeroed is none. */
#pragma once

#include "model/core/origin.h"

enum { TRAFFIC_LISTED = 4096, PEERS_LISTED = 32 };

struct flow {
	struct object from,
		to; /* `to` has only a QP number and an address, if the peer is unknown */
	uint64_t requests, bytes;
	uint64_t median, p99; /* of the latency; 0 if none is known */
	bool is_estimated;    /* from samples of a ring */
};

struct job_traffic {
	VECTOR(struct flow) by_qp;   /* the busiest first, up to TRAFFIC_LISTED */
	VECTOR(struct flow) by_peer; /* likewise, up to PEERS_LISTED */
	uint64_t qps, requests, bytes;
	bool is_estimated;
};

void traffic_gather(struct job_traffic *traffic, struct origin *const *origins, size_t count);
void traffic_free(struct job_traffic *traffic);
