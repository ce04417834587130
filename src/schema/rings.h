/* The events of the system "rdmatrace" on what ConnectX's rings show. See field.h. */
#pragma once

#include "schema/job.h"

/* clang-format off */

/* Both `run` and the tracer read the rings, and write these. */
#define RING_EVENTS(E)          \
	E(rdmatrace_ring)       \
	E(rdmatrace_ring_request)

/* Where a DC initiator sent to. It is all 0 for other QPs. */
#define DESTINATION(F)        \
	F(HEX32, dest_qpn, 0) \
	F(U32, dest_lid, 0)   \
	F(TEXT, dest_gid, "-")

/* The times are those of the looks that saw a change. */
#define FIELDS_rdmatrace_ring(F, TAIL) \
	LIFE_OF_QP(F)                  \
	TRAFFIC_COUNTS(F)              \
	F(S64, unread, -1)             \
	DESTINATION(F)                 \
	F(U32, many_peers, 0)          \
	F(U32, estimated, 0)

/* A request that failed was posted after `posted`, and one that is outstanding before it. */
#define FIELDS_rdmatrace_ring_request(F, TAIL)         \
	LIFE_OF_QP(F)                                  \
	F(ENUM(REQUEST_REASONS), reason, "FAILED")     \
	F(U32, index, 0)                               \
	F(ENUM(OPCODES), opcode, "RDMA_WRITE")         \
	F(ENUM(WC_STATUSES), status, "REM_ACCESS_ERR") \
	F(HEX32, vendor_err, 0)                        \
	F(U64, posted, 0)                              \
	F(HEX32, lkey, 0x101)                          \
	F(HEX64, addr, 0x10000)                        \
	F(U32, length, 64)                             \
	F(U64, total, 64)                              \
	F(U32, sges, 1)                                \
	F(HEX32, rkey, 0x201)                          \
	F(HEX64, remote_addr, 0x10000)                 \
	DESTINATION(F)                                 \
	F(U32, signalled, 1)

/* clang-format on */
