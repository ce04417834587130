#include "job/pair/datagrams.h"

#include <inttypes.h>

#include "job/pair/difference.h"
#include "model/qp/datagram.h"
#include "model/resource/device.h"

struct loss_of_datagram {
	const char *cause, *advice;
	enum level level;
	const struct call_stack *call; /* if not the send's */
};

static struct loss_of_datagram find_at_receiver(struct buf *out, const struct datagram *datagram)
{
	const struct qp *to = datagram->receiver;
	const struct room *room = qp_room(to);

	describe_qp(out, to, datagram->from);
	/* The top bit asks for the sender's own Q_Key, which not every device heeds. */
	if (to->ready_at && datagram->qkey != to->setup.qkey && !(datagram->qkey >> 31) &&
	    !to->qkey_has_changed) {
		buf_addf(out, " has the Q_Key 0x%x, and the request has remote_qkey 0x%x",
			 to->setup.qkey, datagram->qkey);
		return (struct loss_of_datagram){
			"qkey", "Send with the receiver's qkey, not the sender's own.", LEVEL_ERROR,
			NULL
		};
	}
	if (to->has_rings || to->origin->program.hides_traffic ||
	    !loss_none_since(&to->origin->loss, 0))
		return (struct loss_of_datagram){ 0 };
	if (!to->ready_at) {
		buf_adds(out, " never reached RTR");
		return (struct loss_of_datagram){
			"state", "Move the receiver to RTR before anything is sent.", LEVEL_ERROR,
			NULL
		};
	}
	if (room && !room->is_known) {
		buf_adds(out, " never had a receive posted");
		return (struct loss_of_datagram){
			"no receive", "Post receives first: UD has no RNR NAK and no retry.",
			LEVEL_WARNING, NULL
		};
	}
	if (!room || datagram->length + GRH_BYTES <= room->bytes || to->requests.has_finding)
		return (struct loss_of_datagram){ 0 };
	buf_addf(out, " has no receive longer than the %" PRIu64 " bytes posted", room->bytes);
	call_stack_add_path(out, room->stack);
	buf_addf(out, ". The first %d bytes of a UD receive are for the GRH, so it needs %" PRIu64,
		 GRH_BYTES, datagram->length + GRH_BYTES);
	return (struct loss_of_datagram){
		"room", "Make each UD receive 40 bytes longer than the longest message.",
		LEVEL_ERROR, room->stack
	};
}

static struct loss_of_datagram find_loss(struct buf *out, const struct datagram *datagram)
{
	const struct qp *from = datagram->from, *to = datagram->receiver;
	const struct port *port =
		device_port(device_find(from->origin, from->setup.device), from->setup.port);

	if (port && port->active_mtu && datagram->length > port->active_mtu &&
	    !from->requests.has_finding) {
		buf_addf(out, "A datagram is one packet, and the port's active_mtu is %u",
			 port->active_mtu);
		return (struct loss_of_datagram){ "mtu",
						  "Split the message, or use a connected QP.",
						  LEVEL_ERROR, NULL };
	}
	if (!to || !to->setup.is_datagram || !to->setup.has_details)
		return (struct loss_of_datagram){ 0 };
	return find_at_receiver(out, datagram);
}

static void report(struct origin *origin, const struct datagram *datagram)
{
	const struct qp_setup *from = &datagram->from->setup;
	struct buf why = { 0 }, place = { 0 };
	struct loss_of_datagram loss = find_loss(&why, datagram);
	struct evidence evidence = { 0 };

	if (loss.cause) {
		if (datagram->receiver)
			evidence_append(&evidence, &datagram->receiver->set_up);
		evidence_append(&evidence, &datagram->evidence);
		call_stack_add_path(&place, datagram->stack);
		claim(origin,
		      &(struct claim){
			      .rule = RULE_QP_MISMATCH,
			      .level = loss.level,
			      .cause = loss.cause,
			      .blame = datagram->stack ? datagram->stack->id
						       : (uint32_t)from->process,
			      .is_job_wide = datagram->stack,
			      .time = datagram->time,
			      .advice = loss.advice,
			      .object =
				      &(struct object){ .has = HAS_QPN | HAS_PID,
							.qpn = from->own.qpn,
							.pid = from->process,
							.device = from->device,
							.peer = datagram->to.gid,
							.called_at = loss.call ? loss.call
									       : datagram->stack },
			      .evidence = &evidence },
		      "A datagram of %" PRIu64
		      " bytes from QP 0x%x to QP 0x%x, posted%s, cannot have "
		      "arrived. %s.",
		      datagram->length, from->own.qpn, datagram->to.qpn, buf_string(&place),
		      buf_string(&why));
	}
	evidence_free(&evidence);
	buf_free(&place);
	buf_free(&why);
}

void datagrams_report(struct origin *origin)
{
	for (size_t i = 0; i < datagram_in(origin)->all.count; i++)
		report(origin, &datagram_in(origin)->all.items[i]);
}
