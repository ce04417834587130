/* Ports, GID indexes and address vectors. */
#include <errno.h>
#include <inttypes.h>

#include "model/validation/checks.h"

static const char CHOOSE_GID[] =
	"Choose the index by its address and type, with ibv_query_gid_table, since the numbers "
	"differ from host to host. `ibv_devinfo -v` lists them.";

bool check_port_number(const struct inquiry *inquiry, const char *name)
{
	uint64_t port = argument(inquiry, name);
	uint32_t ports = inquiry->limits.phys_port_cnt;

	return has_argument(inquiry, name) && ports && (!port || port > ports) &&
	       because(inquiry, "port", "Ports are numbered from 1. `ibv_devinfo` lists them.",
		       "%s is %" PRIu64 ", and this device has %u port%s, numbered from 1", name,
		       port, ports, ports == 1 ? "" : "s");
}

static bool add_gids_in_use(const struct inquiry *inquiry, const struct port *port)
{
	if (port_lists_all_gids(port)) {
		buf_adds(&inquiry->refused->more, " The GID entries in use are ");
		port_list_gids(&inquiry->refused->more, port);
		buf_addc(&inquiry->refused->more, '.');
	}
	return true;
}

static bool check_gid_index(const struct inquiry *inquiry, const struct port *port,
			    const char *name)
{
	uint64_t index = argument(inquiry, name);
	bool is_empty =
		port_lists_all_gids(port) ? !port_gid(port, index) : inquiry->error == ENODATA;

	if (!has_argument(inquiry, name))
		return false;
	if (port && index >= port->gid_entries)
		return because(inquiry, "gid-index", CHOOSE_GID,
			       "%s is %" PRId64 ", and the GID table of port %u has %u entries",
			       name, (int64_t)index, port->number, port->gid_entries) &&
		       add_gids_in_use(inquiry, port);
	return is_empty &&
	       because(inquiry, "gid-index", CHOOSE_GID,
		       "%s is %" PRIu64 ", and that entry of the port's GID table is empty", name,
		       index) &&
	       add_gids_in_use(inquiry, port);
}

bool check_pkey_index(const struct inquiry *inquiry, const struct port *port)
{
	uint64_t index = argument(inquiry, "pkey_index");

	return port && port->pkey_entries && index >= port->pkey_entries &&
	       because(inquiry, "pkey-index", "Index 0 has the default partition.",
		       "pkey_index is %" PRId64 ", and the P_Key table of port %u has %u entr%s",
		       (int64_t)index, port->number, port->pkey_entries,
		       port->pkey_entries == 1 ? "y" : "ies");
}

bool check_port_query(const struct inquiry *inquiry)
{
	const struct port *port = device_port(inquiry->device, argument(inquiry, "port_num"));

	return check_port_number(inquiry, "port_num") ||
	       check_gid_index(inquiry, port, "gid_index") || check_pkey_index(inquiry, port);
}

static bool is_link_local(const char *gid)
{
	return !strncmp(gid, "fe80:", strlen("fe80:"));
}

static bool check_families(const struct inquiry *inquiry, const struct port *port,
			   const struct gid *own, struct span peer)
{
	return inquiry->error == EINVAL && own->type == GID_ROCE_V2 &&
	       gid_is_ipv4(own->text) != gid_is_ipv4(peer.text) &&
	       because(inquiry, "gid-family", CHOOSE_GID,
		       "sgid_index %u is the %s address %s, and dgid is the %s address %.*s",
		       own->index, gid_is_ipv4(own->text) ? "IPv4" : "IPv6", own->text,
		       gid_is_ipv4(peer.text) ? "IPv4" : "IPv6", (int)peer.length, peer.text) &&
	       add_gids_in_use(inquiry, port);
}

/* On Ethernet the kernel looks for a route and a neighbour before it takes the address. */
static bool check_reach(const struct inquiry *inquiry, const struct port *port,
			const struct gid *own, struct span peer)
{
	bool is_silent = inquiry->error == ETIMEDOUT;

	if (!is_silent && inquiry->error != ENETUNREACH && inquiry->error != EHOSTUNREACH)
		return false;
	because(inquiry, is_silent ? "no-neighbour" : "no-route",
		"Check that dgid is the peer's, byte for byte, that both ends chose GIDs of one "
		"subnet and type, and that ping reaches the peer from this interface.",
		is_silent ? "dgid %.*s did not answer the search for its MAC address"
			  : "there is no route to dgid %.*s",
		(int)peer.length, peer.text);
	if (own)
		buf_addf(&inquiry->refused->reason, " from sgid_index %u, which is %s (%s)",
			 own->index, own->text, gid_type_words(own->type));
	if (own && is_link_local(own->text) && !is_link_local(peer.text))
		buf_adds(&inquiry->refused->more,
			 " That address is link-local, and the peer's is not.");
	if (port->state != PORT_ACTIVE)
		buf_addf(&inquiry->refused->more, " The port is %s.", port_state_name(port->state));
	return add_gids_in_use(inquiry, port);
}

bool check_path(const struct inquiry *inquiry)
{
	const struct port *port =
		device_port(inquiry->device, argument(inquiry, "ah_attr.port_num"));
	const struct gid *own = port_gid(port, argument(inquiry, "sgid_index"));
	struct span peer = argument_text(inquiry, "dgid");

	if (!has_argument(inquiry, "is_global"))
		return false;
	if (check_port_number(inquiry, "ah_attr.port_num"))
		return true;
	if (!argument(inquiry, "is_global"))
		return port && (port->is_ethernet || port->needs_grh) &&
		       because(inquiry, "no-grh",
			       "Set is_global to 1, and fill in grh.dgid, grh.sgid_index and "
			       "grh.hop_limit.",
			       "ah_attr.is_global is 0, and port %u %s needs a GRH", port->number,
			       port->is_ethernet ? "is Ethernet (RoCE), which has no LIDs and"
						 : "says that it") &&
		       add_gids_in_use(inquiry, port);
	if (check_gid_index(inquiry, port, "sgid_index"))
		return true;
	if (!port || !port->is_ethernet)
		return false;
	if (span_is(peer, "-"))
		return because(inquiry, "no-dgid", "Exchange GIDs with the peer, and set grh.dgid.",
			       "grh.dgid is all zeros");
	return (own && check_families(inquiry, port, own, peer)) ||
	       check_reach(inquiry, port, own, peer);
}
