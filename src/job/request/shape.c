#include "job/request/shape.h"

#include <inttypes.h>

#include "base/units.h"
#include "model/completion/completion.h"
#include "model/request/keys.h"
#include "model/resource/device.h"

static const char LONGER_RECEIVES[] =
	"Post receives that are as long as the longest message, or agree on the length first.";

static struct shape_fault describe_receive(struct buf *out, const struct request *request)
{
	const struct qp *qp = request->qp, *peer = request->peer.qp;
	const struct room *longest = qp ? qp_room(qp) : NULL;
	uint64_t room = request->fact.total_length, sent = peer ? peer->requests.refused_length : 0;
	struct shape_fault fault = { "receive", "Compare that with the length that the peer sent.",
				     longest && longest->bytes == room ? longest->stack : NULL };

	buf_addf(out, " It had room for %" PRIu64 " byte%s", room, plural(room));
	if (qp && qp->setup.is_datagram) {
		buf_addf(out, ", and the first %d of a UD receive are for the GRH", GRH_BYTES);
		fault.advice = "Make each UD receive 40 bytes longer than the longest message.";
	} else if (sent > room) {
		buf_addf(out,
			 ", and QP 0x%x sent %" PRIu64 ", so it was %" PRIu64 " byte%s too short",
			 peer->setup.own.qpn, sent, sent - room, plural(sent - room));
		fault.advice = LONGER_RECEIVES;
	}
	buf_addc(out, '.');
	return fault;
}

/* The peer may never poll the receive that failed. */
static struct shape_fault describe_send(struct buf *out, const struct request *request)
{
	const struct qp *peer = request->peer.qp;
	const struct room *room = peer ? qp_room(peer) : NULL;
	uint64_t sent = request->fact.total_length;

	if (!room || !room->is_known || room->bytes >= sent || peer->has_rings ||
	    peer->origin->program.hides_traffic || !loss_none_since(&peer->origin->loss, 0))
		return (struct shape_fault){ 0 };
	buf_addf(out,
		 " It had %" PRIu64
		 " bytes, and the longest receive of the peer's QP 0x%x had room for %" PRIu64
		 ", which is %" PRIu64 " byte%s too short.",
		 sent, peer->setup.own.qpn, room->bytes, sent - room->bytes,
		 plural(sent - room->bytes));
	return (struct shape_fault){ "short receive", LONGER_RECEIVES, room->stack };
}

static struct shape_fault describe_atomic(struct buf *out, const struct request_fact *fact)
{
	const char *advice = "An atomic works on 8 bytes at an address that is a multiple of 8.";

	/* ConnectX has atomics of other sizes too. */
	if (fact->is_from_ring && fact->total_length != sizeof(uint64_t))
		return (struct shape_fault){ 0 };
	if (fact->status == WC_REMOTE_INVALID && fact->remote_address % sizeof(uint64_t))
		buf_addf(out, " Its remote_addr is 0x%" PRIx64 ", which is not aligned to 8 bytes.",
			 fact->remote_address);
	else if (fact->status <= WC_LOCAL_QP_OPERATION && fact->total_length != sizeof(uint64_t))
		buf_addf(out, " Its buffer has %" PRIu64 " bytes, and needs 8.",
			 fact->total_length);
	else
		return (struct shape_fault){ 0 };
	return (struct shape_fault){ "atomic", advice, NULL };
}

/* The sender's own device refuses these. */
static struct shape_fault describe_local(struct buf *out, const struct request *request)
{
	const struct request_fact *fact = &request->fact;
	const struct qp_setup *setup = &request->qp->setup;
	const struct port *port =
		device_port(device_find(request->qp->origin, setup->device), setup->port);
	uint64_t most = !port ? 0 : setup->is_datagram ? port->active_mtu : port->longest_message;

	if ((setup->is_datagram && fact->operation->remote_access) ||
	    (setup->is_connected && !setup->reliable && fact->operation->local_access)) {
		buf_addf(out, " A QP of type %s does not have that opcode.", setup->type);
		return (struct shape_fault){ "opcode", "Use a QP of type IBV_QPT_RC.", NULL };
	}
	if (!most || fact->total_length <= most)
		return (struct shape_fault){ 0 };
	buf_addf(out, " It had %" PRIu64 " bytes, and the port allows %" PRIu64 " (its %s).",
		 fact->total_length, most, setup->is_datagram ? "active_mtu" : "max_msg_sz");
	return (struct shape_fault){ "too long", "Split the message.", NULL };
}

struct shape_fault request_describe_shape(struct buf *out, const struct request *request)
{
	const struct request_fact *fact = &request->fact;
	const struct operation *operation = fact->operation;
	bool is_local = fact->status == WC_LOCAL_LENGTH || fact->status == WC_LOCAL_QP_OPERATION;
	bool is_refused = fact->status == WC_REMOTE_INVALID || fact->status == WC_REMOTE_OPERATION;
	struct shape_fault fault = { 0 };

	if (!fact->posted)
		return fault;
	if (operation->is_receive)
		return is_local ? describe_receive(out, request) : fault;
	if (operation->remote_access == ACCESS_REMOTE_ATOMIC)
		fault = describe_atomic(out, fact);
	if (!fault.cause && is_local && request->qp)
		fault = describe_local(out, request);
	if (!fault.cause && is_refused && operation->takes_receive && !operation->remote_access)
		fault = describe_send(out, request);
	return fault;
}

bool request_blame_window(struct origin *origin, const struct request *request)
{
	const struct request_fact *fact = &request->fact;
	const struct qp_requests *known = request->qp ? &request->qp->requests : NULL;
	struct object object = request_object(request);
	struct buf place = { 0 };

	if (!fact->operation->is_on_window || !known || !known->window.text ||
	    known->window.posted_by < fact->posted || fact->status >= WC_RETRY_EXCEEDED)
		return false;
	object.has |= known->window.key ? HAS_KEY : 0;
	object.key = known->window.key;
	object.called_at = known->window.call;
	call_stack_add_place(&place, object.called_at);
	request_mark_explained(request);
	claim(origin,
	      &(struct claim){ .rule = known->window.rule,
			       .cause = "window",
			       .blame = object.called_at ? object.called_at->id : 0,
			       .is_job_wide = object.called_at,
			       .time = request->time,
			       .advice = "Register the region with IBV_ACCESS_MW_BIND, in the PD "
					 "of the window and the QP. "
					 "Invalidate a window of type 2, by its own key, before "
					 "binding it again.",
			       .object = &object,
			       .evidence = &request->evidence },
	      "%s on QP 0x%x%s failed with %s (status %u).%s", fact->operation->name, fact->qpn,
	      buf_string(&place), wc_status_name(fact->status), fact->status, known->window.text);
	buf_free(&place);
	return true;
}
