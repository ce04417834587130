#include "drivers/own/operation.h"

const struct operation *operation_of(uint32_t opcode)
{
	static const struct operation operations[] = {
		[OPCODE_WRITE] = { "An RDMA Write", .remote_access = ACCESS_REMOTE_WRITE },
		[OPCODE_WRITE_WITH_IMMEDIATE] = { "An RDMA Write with immediate",
						  .remote_access = ACCESS_REMOTE_WRITE,
						  .takes_receive = true },
		[OPCODE_SEND] = { "A send", .takes_receive = true },
		[OPCODE_SEND_WITH_IMMEDIATE] = { "A send with immediate", .takes_receive = true },
		[OPCODE_READ] = { "An RDMA Read", .local_access = ACCESS_LOCAL_WRITE,
				  .remote_access = ACCESS_REMOTE_READ },
		[OPCODE_COMPARE_AND_SWAP] = { "A compare-and-swap",
					      .local_access = ACCESS_LOCAL_WRITE,
					      .remote_access = ACCESS_REMOTE_ATOMIC },
		[OPCODE_FETCH_AND_ADD] = { "A fetch-and-add", .local_access = ACCESS_LOCAL_WRITE,
					   .remote_access = ACCESS_REMOTE_ATOMIC },
		[OPCODE_LOCAL_INVALIDATE] = { "A local invalidation", .is_on_window = true },
		[OPCODE_BIND_WINDOW] = { "The binding of a memory window", .is_on_window = true },
		[OPCODE_SEND_WITH_INVALIDATE] = { "A send with invalidate", .takes_receive = true,
						  .is_on_window = true },
	};
	static const struct operation receive = { "A receive", .local_access = ACCESS_LOCAL_WRITE,
						  .is_receive = true };
	static const struct operation other = { .name = "A work request" };

	if (opcode < ARRAY_SIZE(operations))
		return &operations[opcode];
	return opcode == OPCODE_RECEIVE ? &receive : &other;
}
