/* One end of a connection, or where a request is sent. */
#pragma once

#include <stdint.h>

struct qp_address {
	uint32_t qpn;
	uint32_t lid;
	const char *gid; /* interned; NULL if there is none */
	uint32_t psn;	 /* of the packets that this end sends */
};
