#include "job/pair/difference.h"

#include "base/units.h"
#include "model/resource/device.h"

void describe_qp(struct buf *out, const struct qp *qp, const struct qp *from)
{
	const char *host = qp->origin->host.name;

	buf_addf(out, "QP 0x%x", qp->setup.own.qpn);
	if (qp->origin != from->origin || qp->setup.process != from->setup.process)
		buf_addf(out, " of %s", pid_name(qp->origin, qp->setup.process).text);
	if (host && host != from->origin->host.name)
		buf_addf(out, " on %s", host);
}

/* One end's half of a sentence, such as "QP 0x11 has path_mtu 512, set in main (a.c:9)". */
PRINTF_LIKE(5, 6)
static void add_end(struct difference *found, const struct qp *qp, const struct qp *from,
		    const struct call_stack *call, const char *format, ...)
{
	va_list arguments;

	describe_qp(&found->text, qp, from);
	buf_addc(&found->text, ' ');
	va_start(arguments, format);
	buf_addv(&found->text, format, arguments);
	va_end(arguments);
	if (call && call->frames.count)
		buf_adds(&found->text, call == qp->life.object.created_at ? ", made" : ", set");
	call_stack_add_path(&found->text, call);
	buf_adds(&found->text, ". ");
}

static void begin(struct difference *found, const char *cause, struct qp *qp, struct qp *other,
		  const struct call_stack *call, const char *advice)
{
	*found = (struct difference){ cause, advice, found->text, qp, other, call, false };
}

static bool finish(struct difference *found, const char *why)
{
	buf_adds(&found->text, why);
	return true;
}

bool differ_in_type(struct difference *found, struct qp *qp, struct qp *peer)
{
	if (!qp->setup.is_connected || !peer->setup.is_connected ||
	    qp->setup.reliable == peer->setup.reliable)
		return false;
	begin(found, "type", qp, peer, qp->life.object.created_at, "Give both the same qp_type.");
	found->stops_all = true;
	add_end(found, qp, qp, found->call, "is of type %s", qp->setup.type);
	add_end(found, peer, qp, peer->life.object.created_at, "is of type %s", peer->setup.type);
	return finish(found, "Each drops the other's packets.");
}

/* A UC responder takes any number at the start of a message. */
bool differ_in_psn(struct difference *found, struct qp *qp, struct qp *peer)
{
	uint32_t sent = qp->setup.own.psn, expected = peer->setup.peer.psn;
	bool is_ahead = ((sent - expected) & 0xffffff) < 0x800000;

	if (!qp->can_send || !qp->setup.reliable || !peer->setup.is_connected || sent == expected)
		return false;
	begin(found, "psn", qp, peer, qp->calls.to_rts,
	      "Set each end's rq_psn to the other's sq_psn. Check the exchange for byte order, and "
	      "for a number that was drawn again.");
	found->stops_all = true;
	add_end(found, qp, qp, found->call, "starts from sq_psn %u (0x%x)", sent, sent);
	add_end(found, peer, qp, peer->calls.to_rtr, "expects rq_psn %u (0x%x)", expected,
		expected);
	return finish(found, is_ahead ? "The peer takes each packet to be out of order."
				      : "The peer takes the first packets for repeats, and "
					"acknowledges them without carrying them out.");
}

bool differ_in_mtu(struct difference *found, struct qp *qp, struct qp *peer)
{
	if (!qp->setup.mtu || !peer->setup.mtu || qp->setup.mtu == peer->setup.mtu)
		return false;
	begin(found, "mtu", qp, peer, qp->calls.to_rtr,
	      "Exchange the ports' active_mtu, and give both ends the smaller as path_mtu.");
	add_end(found, qp, qp, found->call, "has a path_mtu of %u", qp->setup.mtu);
	add_end(found, peer, qp, peer->calls.to_rtr, "has %u", peer->setup.mtu);
	return finish(found, "Only a message that fits the smaller MTU gets through.");
}

bool differ_in_read_depth(struct difference *found, struct qp *qp, struct qp *peer)
{
	if (!qp->setup.has_details || !peer->setup.has_details || !qp->can_send ||
	    !qp->setup.reliable || !peer->setup.is_connected ||
	    qp->setup.read_depth <= peer->setup.peer_read_depth)
		return false;
	begin(found, "read depth", qp, peer, qp->calls.to_rts,
	      "Keep each end's max_rd_atomic within the other's max_dest_rd_atomic. With rdma_cm "
	      "they are initiator_depth and responder_resources.");
	add_end(found, qp, qp, found->call, "has max_rd_atomic %u", qp->setup.read_depth);
	add_end(found, peer, qp, peer->calls.to_rtr, "has max_dest_rd_atomic %u",
		peer->setup.peer_read_depth);
	return finish(found, "The peer refuses Reads and atomics beyond that depth.");
}

static const struct port *port_of(const struct qp *qp)
{
	return device_port(device_find(qp->origin, qp->setup.device), qp->setup.port);
}

static const struct gid *gid_of(const struct qp *qp)
{
	const struct gid *gid =
		qp->setup.has_details ? port_gid(port_of(qp), qp->setup.gid_index) : NULL;

	return gid && gid->text == qp->setup.own.gid ? gid : NULL;
}

bool differ_in_gid_type(struct difference *found, struct qp *qp, struct qp *peer)
{
	const struct gid *own = gid_of(qp), *theirs = gid_of(peer);

	if (!own || !theirs || own->type == theirs->type)
		return false;
	begin(found, "gid type", qp, peer, qp->calls.to_rtr,
	      "Choose the index by its type on each host, with ibv_query_gid_table.");
	add_end(found, qp, qp, found->call, "has sgid_index %u, which is %s", own->index,
		gid_type_words(own->type));
	add_end(found, peer, qp, peer->calls.to_rtr, "has sgid_index %u, which is %s",
		theirs->index, gid_type_words(theirs->type));
	return finish(found, "The two versions do not understand each other.");
}

bool exceeds_port_mtu(struct difference *found, struct qp *qp, uint64_t length)
{
	const struct port *port = port_of(qp);

	if (!port || !port->active_mtu || qp->setup.mtu <= port->active_mtu ||
	    length <= port->active_mtu)
		return false;
	begin(found, "port mtu", qp, NULL, qp->calls.to_rtr,
	      "Use the port's active_mtu as path_mtu, or raise the MTU of the interfaces and "
	      "switches.");
	add_end(found, qp, qp, found->call, "has a path_mtu of %u", qp->setup.mtu);
	buf_addf(&found->text, "Its port's active_mtu is %u, ", port->active_mtu);
	return finish(found, "and the link drops longer packets.");
}

bool allows_no_reads(struct difference *found, struct qp *qp)
{
	if (!qp->setup.has_details || !qp->can_send || !qp->setup.is_connected ||
	    qp->setup.read_depth)
		return false;
	begin(found, "no reads", qp, NULL, qp->calls.to_rts,
	      "Set max_rd_atomic, and the peer's max_dest_rd_atomic, to 1 or more. With rdma_cm "
	      "they "
	      "are initiator_depth and responder_resources.");
	add_end(found, qp, qp, found->call, "has max_rd_atomic 0");
	return finish(found, "It can start no Read and no atomic.");
}

static struct shown address_words(const struct qp_address *address, bool by_gid)
{
	return by_gid ? show_as("GID ") : show_as("LID %u", address->lid);
}

bool differ_in_address(struct difference *found, struct qp *qp, struct qp *suitor)
{
	const struct qp_address *told = &qp->setup.peer, *real = &suitor->setup.own;
	bool by_gid = told->gid && real->gid;
	bool ports_agree = by_gid ? told->gid == real->gid : told->lid == real->lid;

	if (!qp->ready_at || !qp->setup.is_connected || (told->qpn == real->qpn && ports_agree))
		return false;
	begin(found, told->qpn != real->qpn ? "qpn" : "address", qp, suitor, qp->calls.to_rtr,
	      "Check the exchange of QP numbers and addresses: who is sent which, their byte "
	      "order, "
	      "and that the GID which is sent is the one at sgid_index.");
	if (told->qpn != real->qpn) {
		found->stops_all = true;
		add_end(found, qp, suitor, found->call, "has dest_qp_num 0x%x", told->qpn);
		add_end(found, suitor, qp, suitor->calls.to_rtr, "has dest_qp_num 0x%x",
			suitor->setup.peer.qpn);
		return finish(found,
			      "So the second names the first, which does not name it in return.");
	}
	add_end(found, qp, suitor, found->call, "sends to %s%s", address_words(told, by_gid).text,
		by_gid ? told->gid : "");
	add_end(found, suitor, qp, suitor->calls.to_rtr, "is its peer, and has %s%s",
		address_words(real, by_gid).text, by_gid ? real->gid : "");
	return finish(found, "A QP drops packets that are not for its own address.");
}

bool differ_in_state(struct difference *found, struct qp *qp, struct qp *target, uint64_t late)
{
	const struct origin *theirs = target->origin;

	/* DEVX connects a QP past libibverbs. */
	if (!late && (target->ready_at || theirs->program.hides_traffic ||
		      !loss_none_since(&theirs->loss, target->life.start_time)))
		return false;
	begin(found, "state", qp, target, qp->calls.to_rtr,
	      "Move both ends to RTR before either sends: exchange a word once each is there.");
	add_end(found, qp, qp, found->call, "has dest_qp_num 0x%x", qp->setup.peer.qpn);
	describe_qp(&found->text, target, qp);
	if (late)
		buf_addf(&found->text, " reached RTR only %s after the failure",
			 show_duration(late).text);
	else
		buf_addf(&found->text, " never reached RTR, and stayed in %s",
			 target->setup.port ? "INIT" : "RESET");
	buf_adds(&found->text, "; it was made");
	call_stack_add_path(&found->text, target->life.object.created_at);
	if (!late && target->was_refused)
		buf_adds(&found->text, ". A call to modify it was refused");
	if (!late && target->ended_with) {
		buf_adds(&found->text, ". Its process ");
		fate_describe(&found->text, target->ended_with);
	}
	return finish(found, ". Until RTR, a QP drops what it is sent.");
}
