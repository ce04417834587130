/* What the drivers of the NFS/RDMA client share. */
#pragma once

#include "model/io/rpc.h"

#define RPC_CALL "task:{task_id:t}@{client_id:t}"
#define RPC_PEER "peer=[{addr:s}]:{port:s} "

/* The client of the write pad, and of a reply to the server's callback. */
#define RPC_NO_CLIENT UINT32_MAX

static inline struct io_fact rpc_fact(const struct event *event, uint32_t client, uint32_t task)
{
	return (struct io_fact){ event, CLIENT_RPC, client, task, .operation = NULL };
}

static inline uint64_t rpc_send_name(uint32_t cq, uint32_t completion)
{
	return ((uint64_t)cq + 1) << 32 | completion;
}

static inline struct address rpc_peer_address(struct span host, struct span port)
{
	uint64_t number = 0;

	scan_decimal(&(struct scan){ port.text, port.text + port.length }, &number);
	return address_of(host, (uint32_t)number);
}
