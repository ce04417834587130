/* ibv_modify_qp. */
#include <errno.h>
#include <inttypes.h>

#include "model/qp/qp.h"
#include "model/validation/checks.h"
#include "model/validation/transitions.h"

/* The kernel ignores or has changed its mind about the others. */
enum { CHECKED_BITS = (QPA_DEST_QPN << 1) - 1 };

static enum verbs_qp_state state_in(const struct inquiry *inquiry, const char *name)
{
	enum verbs_qp_state state = QPS_RESET;

	while (state < QPS_UNKNOWN && !argument_is(inquiry, name, qp_state_name(state)))
		state++;
	return state;
}

static enum verbs_qp_type type_of(const struct inquiry *inquiry)
{
	for (enum verbs_qp_type type = QPT_RC; type <= QPT_UD; type++)
		if (argument_is(inquiry, "qp_type", qp_type_name(type)))
			return type;
	return QPT_DRIVER;
}

static void add_bits(struct buf *out, uint32_t bits)
{
	for (bool is_first = true; bits; bits &= bits - 1, is_first = false)
		buf_addf(out, "%sIBV_QP_%s",
			 is_first	     ? ""
			 : bits & (bits - 1) ? ", "
					     : " and ",
			 qp_attribute_name(bits & -bits));
}

static bool check_mask(const struct inquiry *inquiry, enum verbs_qp_state from,
		       enum verbs_qp_state to)
{
	uint32_t mask = (uint32_t)argument(inquiry, "attr_mask") & CHECKED_BITS;
	struct move_masks masks = move_masks(from, to, type_of(inquiry));
	uint32_t missing = masks.required & ~mask;
	uint32_t extra = mask & ~(masks.required | masks.optional | QPA_STATE);
	struct buf *out = &inquiry->refused->reason;

	if (!masks.is_known || !(missing | extra))
		return false;
	because(inquiry, missing ? "mask-lacks" : "mask-has",
		"Give each move exactly the attributes that ibv_modify_qp(3) lists for it.",
		"from %s to %s, a QP of type %s ", qp_state_name(from), qp_state_name(to),
		qp_type_name(type_of(inquiry)));
	if (missing) {
		buf_adds(out, "needs ");
		add_bits(out, missing);
		buf_adds(out, extra ? ", which attr_mask lacks, and " : ", which attr_mask lacks");
	}
	if (extra) {
		buf_adds(out, "does not take ");
		add_bits(out, extra);
		buf_adds(out, ", which attr_mask has");
	}
	if (!(mask & QPA_STATE))
		buf_adds(&inquiry->refused->more,
			 " Without IBV_QP_STATE in the mask, the QP stays in its state.");
	return true;
}

static bool check_move(const struct inquiry *inquiry)
{
	bool moves = argument(inquiry, "attr_mask") & QPA_STATE;
	enum verbs_qp_state from = state_in(inquiry, "state");
	enum verbs_qp_state to = moves ? state_in(inquiry, "qp_state") : from;

	if (moves && to == QPS_UNKNOWN)
		return because(inquiry, "qp_state", "Set it to IBV_QPS_INIT or the like.",
			       "qp_state is no state that a QP can be moved to");
	if (from == QPS_UNKNOWN)
		return false;
	if (move_is_legal(from, to))
		return check_mask(inquiry, from, to);
	if (!moves)
		return because(inquiry, "mask-lacks", "Add IBV_QP_STATE, and set qp_state.",
			       "attr_mask lacks IBV_QP_STATE, and a QP cannot be changed while it "
			       "stays in %s",
			       qp_state_name(from));
	return because(
		inquiry, CAUSE_STATE,
		from == QPS_ERR || to < from
			? "Move it to RESET first, and then through INIT and RTR to RTS."
			: "Take it from RESET through INIT and RTR to RTS, one call for each.",
		"the QP is in %s, from which it cannot move to %s", qp_state_name(from),
		qp_state_name(to));
}

static bool check_path_port(const struct inquiry *inquiry)
{
	uint64_t of_path = argument(inquiry, "ah_attr.port_num"), own = argument(inquiry, "port");

	return has_argument(inquiry, "ah_attr.port_num") && own && of_path != own &&
	       argument_is(inquiry, "qp_state", "RTR") &&
	       because(inquiry, "path-port", "Give both the same port.",
		       "ah_attr.port_num is %" PRIu64 ", and the QP was put on port %" PRIu64
		       " (its port_num)",
		       of_path, own);
}

/* Some drivers take an MTU up to the port's largest, and others only up to the active one. */
static bool check_mtu(const struct inquiry *inquiry, const struct port *port)
{
	enum { LARGEST_CODE = 5 };
	uint64_t code = argument(inquiry, "path_mtu");

	if (!has_argument(inquiry, "path_mtu"))
		return false;
	if (!code || code > LARGEST_CODE)
		return because(inquiry, "path_mtu", "Give the active_mtu of ibv_query_port.",
			       "path_mtu is %" PRIu64
			       ", and enum ibv_mtu goes from 1 (IBV_MTU_256) to "
			       "5 (IBV_MTU_4096)",
			       code);
	return port && port->active_mtu && 128U << code > port->active_mtu &&
	       because(inquiry, "path_mtu",
		       "Use the smaller of the two ports' active_mtu, or raise the interface's "
		       "MTU.",
		       "path_mtu is %u bytes, and port %u has an active_mtu of %u and a max_mtu of "
		       "%u",
		       128U << code, port->number, port->active_mtu, port->max_mtu);
}

static bool check_values(const struct inquiry *inquiry)
{
	enum { LONGEST_TIMEOUT = 31 };
	const char *port_name = has_argument(inquiry, "port_num") ? "port_num" : "port";
	const struct port *port = device_port(inquiry->device, argument(inquiry, port_name));
	uint64_t timeout = argument(inquiry, "timeout");

	if (timeout > LONGEST_TIMEOUT)
		return because(inquiry, "timeout",
			       "It is an exponent: a try lasts 4.096 us times 2 to that power.",
			       "timeout is %" PRIu64 ", and the most is %d", timeout,
			       LONGEST_TIMEOUT);
	return IS_OVER(inquiry, "max_rd_atomic", max_qp_init_rd_atom) ||
	       IS_OVER(inquiry, "max_dest_rd_atomic", max_qp_rd_atom) || check_mtu(inquiry, port) ||
	       check_pkey_index(inquiry, port);
}

bool check_modify_qp(const struct inquiry *inquiry)
{
	const struct refused_fact *fact = &inquiry->refused->fact;
	struct qp *qp = qp_live(inquiry->origin, fact->device, fact->qpn);
	uint64_t qkey = argument(inquiry, "qkey");

	inquiry->refused->is_search = false;
	if (qp) {
		evidence_append(&inquiry->refused->life.evidence, &qp->set_up);
		qp->was_refused = true;
	}
	if (inquiry->error == EPERM && qkey >> 31)
		return because(inquiry, "qkey", "Choose a Q_Key whose top bit is clear.",
			       "qkey is 0x%" PRIx64
			       ", and one with the top bit set needs CAP_NET_RAW",
			       qkey);
	if (inquiry->error != EINVAL)
		return check_path(inquiry);
	return check_port_number(inquiry, "port_num") ||
	       check_port_number(inquiry, "alt_port_num") || check_move(inquiry) ||
	       check_path(inquiry) || check_path_port(inquiry) || check_values(inquiry);
}
