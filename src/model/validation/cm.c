/* The calls of librdmacm. A failure that comes as an event is in model/cm. */
#include <errno.h>
#include <inttypes.h>

#include "model/cm/cm.h"
#include "model/resource/resource.h"
#include "model/validation/checks.h"

static const struct resource *id_of(const struct inquiry *inquiry)
{
	const struct refused_fact *fact = &inquiry->refused->fact;
	const struct resource *id = resource_find(inquiry->origin, fact->process, fact->object);

	if (id) {
		evidence_append(&inquiry->refused->life.evidence, &id->life.evidence);
		inquiry->refused->life.object.peer = id->cm.peer;
	}
	return id;
}

bool check_cm_start(const struct inquiry *inquiry)
{
	return (inquiry->error == ENODEV || inquiry->error == ENOENT || inquiry->error == EACCES) &&
	       because(inquiry, "no-cm",
		       "Load rdma_ucm, and in a container pass /dev/infiniband in. 'rdmatrace "
		       "doctor' says what is missing.",
		       "there is no RDMA device, or /dev/infiniband/rdma_cm cannot be opened");
}

static bool check_own_address(const struct inquiry *inquiry, struct span address)
{
	const char *advice = "Use an address of an interface that has an RDMA device: `rdma link` "
			     "names them. The loopback address has none.";

	if (inquiry->error == EADDRNOTAVAIL)
		return because(inquiry, "not-local", advice,
			       "%.*s is no address of an RDMA device of this host",
			       (int)address.length, address.text);
	return inquiry->error == ENODEV &&
	       because(inquiry, "no-device", advice, "no RDMA device has the address %.*s",
		       (int)address.length, address.text);
}

bool check_bind(const struct inquiry *inquiry)
{
	struct span address = argument_text(inquiry, "addr");
	const struct cm_port *user =
		cm_port_in_use(inquiry->origin, address_port(address_of_text(address).text));

	id_of(inquiry);
	if (inquiry->error == EACCES)
		return because(inquiry, "permission", "Use a port from 1024 on.",
			       "the port of %.*s needs CAP_NET_BIND_SERVICE", (int)address.length,
			       address.text);
	if (inquiry->error != EADDRINUSE)
		return check_own_address(inquiry, address);
	because(inquiry, "in-use", "`rdma resource show cm_id` shows who has the port.",
		"%.*s is in use", (int)address.length, address.text);
	if (user) {
		buf_addf(&inquiry->refused->reason, " by process %d, which bound it",
			 user->process);
		call_stack_add_path(&inquiry->refused->reason, user->stack);
	}
	return true;
}

bool check_resolve_address(const struct inquiry *inquiry)
{
	struct span from = argument_text(inquiry, "src_addr"),
		    to = argument_text(inquiry, "dst_addr");
	bool has_no_route = inquiry->error == ENETUNREACH || inquiry->error == EHOSTUNREACH;

	id_of(inquiry);
	if (!has_no_route && !span_is(from, "-"))
		return check_own_address(inquiry, from);
	if (!has_no_route && inquiry->error != ENODEV)
		return false;
	inquiry->refused->rule = RULE_CONNECT_FAILED;
	return because(inquiry, "no-route",
		       "Check the address, and that `ip route get` gives an interface that `rdma "
		       "link` names.",
		       has_no_route ? "there is no route to %.*s" : "no RDMA device leads to %.*s",
		       (int)to.length, to.text);
}

static bool is_too_early(const struct inquiry *inquiry, bool has_had, const char *step,
			 const char *event)
{
	return inquiry->error == EINVAL && !has_had && loss_none_since(&inquiry->origin->loss, 0) &&
	       because(inquiry, "too-early",
		       "Wait for each step's event with rdma_get_cm_event before the next step.",
		       "it must follow %s, and the id had not had RDMA_CM_EVENT_%s", step, event);
}

bool check_resolve_route(const struct inquiry *inquiry)
{
	const struct resource *id = id_of(inquiry);

	return id &&
	       is_too_early(inquiry, id->cm.has_address, "rdma_resolve_addr", "ADDR_RESOLVED");
}

/* 255 stands for the most that the device allows. */
static bool is_too_deep(const struct inquiry *inquiry, const char *name, uint32_t limit,
			const char *limit_name)
{
	return argument(inquiry, name) != UINT8_MAX && is_over(inquiry, name, limit, limit_name);
}

static bool check_offer(const struct inquiry *inquiry, unsigned most_private_data)
{
	uint64_t length = argument(inquiry, "private_data_len");

	if (inquiry->error != EINVAL)
		return false;
	if (argument_is(inquiry, "conn_param", "NULL") && !inquiry->refused->fact.qpn)
		return because(inquiry, "no-qp",
			       "Call rdma_create_qp first, or give qp_num in conn_param.",
			       "the id has no QP, and conn_param is NULL");
	return is_too_deep(inquiry, "responder_resources", inquiry->limits.max_qp_rd_atom,
			   "max_qp_rd_atom") ||
	       is_too_deep(inquiry, "initiator_depth", inquiry->limits.max_qp_init_rd_atom,
			   "max_qp_init_rd_atom") ||
	       (inquiry->device && !inquiry->limits.is_iwarp && length > most_private_data &&
		because(inquiry, "private_data_len", "Send the rest once the connection is up.",
			"private_data_len is %" PRIu64 ", and this message has room for %u", length,
			most_private_data));
}

bool check_connect(const struct inquiry *inquiry)
{
	enum { ROOM_IN_REQUEST = 56 };
	const struct resource *id = id_of(inquiry);

	return check_offer(inquiry, ROOM_IN_REQUEST) ||
	       (id &&
		is_too_early(inquiry, id->cm.has_route, "rdma_resolve_route", "ROUTE_RESOLVED"));
}

bool check_accept(const struct inquiry *inquiry)
{
	enum { ROOM_IN_REPLY = 196 };
	const struct resource *id = id_of(inquiry);

	return check_offer(inquiry, ROOM_IN_REPLY) ||
	       (id && !id->made.parent && inquiry->error == EINVAL &&
		because(inquiry, "not-a-request",
			"Accept on the id in the event, not on the one that listens.",
			"the id did not come with an RDMA_CM_EVENT_CONNECT_REQUEST"));
}

bool check_cm_create(const struct inquiry *inquiry)
{
	id_of(inquiry);
	if (inquiry->error != EINVAL)
		return false;
	if (argument(inquiry, "has_qp"))
		return because(inquiry, "has-qp", "Make one QP for each id.",
			       "the id has a QP already");
	if (!inquiry->refused->fact.device)
		return because(inquiry, "too-early", "Wait for RDMA_CM_EVENT_ADDR_RESOLVED first.",
			       "the id has no device yet");
	return argument(inquiry, "pd_is_foreign") &&
	       because(inquiry, "foreign-pd", "Allocate the PD on id->verbs, or pass NULL.",
		       "the PD is of another context than the id's");
}
