/* The work requests that our own libibverbs tracer, in src/verbs, finds worth writing. */
#include "drivers/own/driver.h"
#include "drivers/own/operation.h"
#include "model/silent/misuse.h"

static void on_request(const struct driver_call *call, const struct verbs_request *request)
{
	if (request->reason > REQUEST_ABANDONED)
		return;
	request_seen(
		call->origin, call->record.event,
		&(struct request_fact){
			REQUEST_OF(request),
			.operation = operation_of(request->posted ? request->opcode : UINT32_MAX),
			.pending_until = request->pending_until,
			.is_quiet = request->has.signalled && !request->signalled,
			.rnr_naks = (int32_t)request->rnr_naks,
		});
}

static void on_key_use(const struct driver_call *call, const struct verbs_key_use *use)
{
	request_seen(call->origin, call->record.event,
		     &(struct request_fact){ .family = "verbs",
					     .device = use->dev,
					     .process = use->proc,
					     .qpn = use->qpn,
					     .reason = REQUEST_DONE,
					     .operation = operation_of(use->opcode),
					     .posted = use->posted,
					     .is_told_late = true,
					     .rkey = use->rkey,
					     .remote_address = use->remote_addr,
					     .total_length = use->total });
}

static void on_buffer_changed(const struct driver_call *call,
			      const struct verbs_buffer_changed *sent)
{
	buffer_was_changed(
		call->origin, call->record.event,
		&(struct buffer_change){
			.buffer = { .has = HAS_KEY | HAS_QPN | HAS_ADDR | HAS_LEN | HAS_PID,
				    .key = sent->lkey,
				    .qpn = sent->qpn,
				    .addr = sent->addr,
				    .len = sent->total,
				    .pid = sent->proc,
				    .device = sent->dev,
				    .called_at = own_stack(call, sent->stack) },
			.operation = operation_of(sent->opcode)->name,
			.is_signalled = sent->signalled,
			.is_shared_with_receive = sent->also_received,
			.from = sent->from,
			.to = sent->to });
}

#define HANDLERS(H)                  \
	H(verbs_request, on_request) \
	H(verbs_key_use, on_key_use) \
	H(verbs_buffer_changed, on_buffer_changed)

OWN_DRIVER(verbs_request_driver, "verbs", HANDLERS);
