/* Posts. Drivers disagree on their errno, so that says little. */
#include <errno.h>
#include <inttypes.h>

#include "base/units.h"
#include "model/qp/qp.h"
#include "model/validation/checks.h"

static bool is_receive(const struct inquiry *inquiry)
{
	return argument_is(inquiry, "opcode", "RECV");
}

static bool is_shared(const struct inquiry *inquiry)
{
	return is_receive(inquiry) && !inquiry->refused->fact.qpn;
}

static bool is_atomic(const struct inquiry *inquiry)
{
	return has_argument(inquiry, "remote_addr");
}

static bool check_state(const struct inquiry *inquiry)
{
	struct span state = argument_text(inquiry, "state");

	if (is_receive(inquiry))
		return span_is(state, "RESET") &&
		       because(inquiry, CAUSE_STATE, "Move it to INIT before the first receive.",
			       "the QP is in RESET, and takes receives only from INIT on");
	return (span_is(state, "RESET") || span_is(state, "INIT") || span_is(state, "RTR")) &&
	       because(inquiry, CAUSE_STATE,
		       "Move it to RTS first. With rdma_cm, wait for RDMA_CM_EVENT_ESTABLISHED.",
		       "the QP is in %.*s, and takes sends only in RTS", (int)state.length,
		       state.text);
}

static bool check_sizes(const struct inquiry *inquiry)
{
	uint64_t sges = argument(inquiry, "num_sge"), most = argument(inquiry, "max_sge");
	uint64_t length = argument(inquiry, "length"), room = argument(inquiry, "max_inline_data");

	if (has_argument(inquiry, "max_sge") && sges > most)
		return because(inquiry, "num_sge",
			       "Ask for more when the queue is made, or split the request.",
			       "num_sge is %" PRId64 ", and the queue was made for %" PRIu64
			       " (its %s)",
			       (int64_t)sges, most,
			       is_shared(inquiry)    ? "max_sge"
			       : is_receive(inquiry) ? "max_recv_sge"
						     : "max_send_sge");
	return argument(inquiry, "inline") && length > room &&
	       because(inquiry, "inline",
		       "Leave IBV_SEND_INLINE out for longer messages, or ask for more when the QP "
		       "is "
		       "made.",
		       "it has %" PRIu64
		       " bytes of inline data (IBV_SEND_INLINE), and the QP was made "
		       "for %" PRIu64 " (its max_inline_data)",
		       length, room);
}

static bool check_atomic(const struct inquiry *inquiry)
{
	uint64_t address = argument(inquiry, "remote_addr"), length = argument(inquiry, "length");
	const char *advice = "An atomic works on 8 bytes at an address that is a multiple of 8.";

	if (!is_atomic(inquiry))
		return false;
	if (address % sizeof(uint64_t))
		return because(inquiry, "misaligned", advice,
			       "the atomic's remote_addr is 0x%" PRIx64
			       ", which is not aligned to 8 bytes",
			       address);
	return length < sizeof(uint64_t) &&
	       because(inquiry, "atomic-length", advice,
		       "the atomic's buffer has %" PRIu64 " byte%s, and needs 8", length,
		       plural(length));
}

static bool check_opcode(const struct inquiry *inquiry)
{
	struct span opcode = argument_text(inquiry, "opcode");
	bool reads = span_is(opcode, "RDMA_READ") || is_atomic(inquiry);
	bool sends = span_is(opcode, "SEND") || span_is(opcode, "SEND_WITH_IMM") ||
		     span_is(opcode, "TSO") || span_is(opcode, "UNKNOWN") || is_receive(inquiry);
	bool is_datagram = argument_is(inquiry, "qp_type", "UD");

	if (opcode.length &&
	    ((is_datagram && !sends) || (argument_is(inquiry, "qp_type", "UC") && reads)))
		return because(inquiry, "opcode", "Use a QP of type IBV_QPT_RC.",
			       "the opcode is IBV_WR_%.*s, which a QP of type %s does not have",
			       (int)opcode.length, opcode.text, is_datagram ? "UD" : "UC");
	return reads && argument(inquiry, "inline") &&
	       because(inquiry, "inline-read", "Leave IBV_SEND_INLINE out.",
		       "it has IBV_SEND_INLINE, which is only for sends and Writes");
}

static bool check_full(const struct inquiry *inquiry)
{
	uint64_t depth = argument(inquiry, "max_wr"), held = argument(inquiry, "outstanding");
	uint64_t batch = argument(inquiry, "batch"), signalled = argument(inquiry, "signalled");
	struct refused *refused = inquiry->refused;

	if ((inquiry->error != ENOMEM && inquiry->error != ENOSPC) || held + batch <= depth ||
	    !has_argument(inquiry, "outstanding"))
		return false;
	because(inquiry, "queue-full",
		is_receive(inquiry)
			? "Post a receive only for each one that completes, or make the "
			  "queue longer."
		: signalled ? "Poll the CQ, and post the rest again as requests complete."
			    : "Set IBV_SEND_SIGNALED on one request in every few, poll for it "
			      "before the queue fills, and keep each list within the queue.",
		"the %s is full. It holds %" PRIu64 " (its %s), and %" PRIu64 " %s outstanding",
		is_shared(inquiry)    ? "SRQ"
		: is_receive(inquiry) ? "receive queue"
				      : "send queue",
		depth,
		is_shared(inquiry)    ? "max_wr"
		: is_receive(inquiry) ? "max_recv_wr"
				      : "max_send_wr",
		held, held == 1 ? "was" : "were");
	if (batch > 1)
		buf_addf(&refused->reason, " before this batch of %" PRIu64, batch);
	if (!is_receive(inquiry) && signalled)
		buf_addf(&refused->more, " Of those, %" PRIu64 " signalled had not been polled.",
			 signalled);
	else if (!is_receive(inquiry) && held)
		buf_adds(&refused->more,
			 " Nothing in it was signalled, and on most NICs only a polled "
			 "completion makes room.");
	/* To post until it is full is how many programs pace themselves. */
	refused->is_question = signalled;
	return true;
}

bool check_post(const struct inquiry *inquiry)
{
	const struct refused_fact *fact = &inquiry->refused->fact;
	const struct qp *qp = qp_live(inquiry->origin, fact->device, fact->qpn);

	if (qp) {
		evidence_append(&inquiry->refused->life.evidence, &qp->set_up);
		inquiry->refused->life.object.created_at = qp->life.object.created_at;
	}
	if (argument(inquiry, "has_srq"))
		return because(
			inquiry, "has-srq", "Post it with ibv_post_srq_recv.",
			"the QP takes its receives from an SRQ, and has no queue of its own");
	if (check_sizes(inquiry) || check_atomic(inquiry) || check_state(inquiry) ||
	    check_opcode(inquiry) || check_full(inquiry))
		return true;
	/* Some drivers refuse what others would flush. */
	inquiry->refused->is_effect = qp && qp->first_failure;
	inquiry->refused->is_question = qp && qp->state == QP_STOPPED;
	return false;
}
