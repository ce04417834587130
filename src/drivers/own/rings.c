/* What the tracer and `run` have read in the rings of ConnectX's direct path. */
#include "drivers/own/driver.h"
#include "drivers/own/operation.h"

#define LIFE_OF(call, event) \
	qp_of_process_at((call)->origin, (event)->dev, (event)->qpn, (event)->proc, (event)->since)
#define DESTINATION_OF(event)                                                                    \
	((struct qp_address){ (event)->dest_qpn, (event)->dest_lid, own_text((event)->dest_gid), \
			      0 })

static void on_ring(const struct driver_call *call, const struct rdmatrace_ring *qp)
{
	traffic_sampled(LIFE_OF(call, qp), call->record.event,
			(struct traffic_counts){
				.requests = qp->requests,
				.bytes = qp->bytes,
				.sent = { qp->messages, qp->first_message, qp->last_message },
				.received = { qp->received, qp->first_received, qp->last_received },
			},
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
		     &(struct request_fact){ .family = "verbs",
					     .device = request->dev,
					     .process = request->proc,
					     .qpn = request->qpn,
					     .reason = (enum request_reason)request->reason,
					     .operation = operation_of(request->opcode),
					     .status = request->status,
					     .vendor_code = request->vendor_err,
					     .posted = request->posted,
					     .is_quiet = !request->signalled,
					     .is_from_ring = true,
					     .to = DESTINATION_OF(request),
					     .has_buffer = request->sges,
					     .lkey = request->lkey,
					     .address = request->addr,
					     .length = request->length,
					     .rkey = request->rkey,
					     .remote_address = request->remote_addr,
					     .total_length = request->total,
					     .rnr_naks = -1 });
}

#define HANDLERS(H)                                         \
	H(rdmatrace_ring, on_ring, .flags = EVENT_NOT_RDMA) \
	H(rdmatrace_ring_request, on_request)

OWN_DRIVER(rings_driver, "rdmatrace", HANDLERS);
