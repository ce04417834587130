/* The requests in our own events, and what their opcodes do. */
#pragma once

#include "model/request/request.h"

/* Any number gives one. */
const struct operation *operation_of(uint32_t opcode);

/* The members of a struct request_fact that a polled request and one from a ring give alike. */
#define REQUEST_OF(event)                                                                         \
	.family = "verbs", .device = (event)->dev, .process = (event)->proc, .qpn = (event)->qpn, \
	.reason = (enum request_reason)(event)->reason, .status = (event)->status,                \
	.vendor_code = (event)->vendor_err, .posted = (event)->posted,                            \
	.has_buffer = (event)->sges, .lkey = (event)->lkey, .address = (event)->addr,             \
	.length = (event)->length, .rkey = (event)->rkey, .remote_address = (event)->remote_addr, \
	.total_length = (event)->total
