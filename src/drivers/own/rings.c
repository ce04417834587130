/* What the tracer and `run` have read in the rings of ConnectX's direct path. */
#include "drivers/own/driver.h"
#include "drivers/own/operation.h"
#include "drivers/own/traffic.h"

#define DESTINATION_OF(event)                                                                    \
	((struct qp_address){ (event)->dest_qpn, (event)->dest_lid, own_text((event)->dest_gid), \
			      0 })

static void on_ring(const struct driver_call *call, const struct rdmatrace_ring *qp)
{
	traffic_sampled(LIFE_OF(call, qp), call->record.event,
			(struct traffic_counts){ COUNTS_OF(qp) },
			(struct sampling){ .is_estimated = qp->estimated,
					   .knows_unread = qp->unread >= 0,
					   .unread = qp->unread > 0 ? (uint64_t)qp->unread : 0,
					   .to = DESTINATION_OF(qp),
					   .has_many_peers = qp->many_peers });
}

static void on_request(const struct driver_call *call, const struct rdmatrace_ring_request *request)
{
	if (request->reason != REQUEST_FAILED && request->reason != REQUEST_SUSPECT &&
	    request->reason != REQUEST_OUTSTANDING)
		return;
	request_seen(call->origin, call->record.event,
		     &(struct request_fact){ REQUEST_OF(request),
					     .operation = operation_of(request->opcode),
					     .is_quiet = !request->signalled, .is_from_ring = true,
					     .to = DESTINATION_OF(request), .rnr_naks = -1 });
}

#define HANDLERS(H)                                         \
	H(rdmatrace_ring, on_ring, .flags = EVENT_NOT_RDMA) \
	H(rdmatrace_ring_request, on_request)

OWN_DRIVER(rings_driver, "rdmatrace", HANDLERS);
