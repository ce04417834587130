/* The kernel's users of the connection manager, and what is usual for each. */
#pragma once

#include "base/util.h"

struct protocol {
	const char *family; /* one word */
	const char *adjective;
	const char *client_module, *server_module;
	uint32_t port;

	bool only_client_closes; /* so a close by the server is a loss */
	bool connects_on_demand;
	bool client_frees_at_once, server_frees_at_once; /* an id whose disconnect is answered */
	/* Fewer connections carry no I/O: they are for discovery. */
	uint32_t least_connections;
};

extern const struct protocol nfs_protocol, nvme_protocol;

/* Each gives NULL for none. */
const struct protocol *protocol_of_module(const char *module);
const struct protocol *protocol_of_port(uint32_t port);
