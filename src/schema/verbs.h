/* The events of the system "verbs". See field.h; verbs-events.md says what the fields mean. */
#pragma once

#include "schema/field.h"

/* clang-format off */

/* The tracer writes each of these with EMIT. */
#define VERBS_EVENTS(E)     \
	E(verbs_reg_mr)     \
	E(verbs_null_mr)    \
	E(verbs_indirect_key) \
	E(verbs_reg_failed) \
	E(verbs_dereg_mr)   \
	E(verbs_unmap)      \
	E(verbs_qp)         \
	E(verbs_qp_destroy) \
	E(verbs_async)      \
	E(verbs_refill)     \
	E(verbs_receives)   \
	E(verbs_room)       \
	E(verbs_srq_dry)    \
	E(verbs_discard)    \
	E(verbs_datagram)   \
	E(verbs_key_use)    \
	E(verbs_buffer_changed) \
	E(verbs_qp_size)

#define CALLER_AND_DEVICE(F) \
	F(CALLER, proc, 7)   \
	F(TEXT, dev, "rxe0")

#define DOMAIN_HANDLE(F)     \
	F(U32, pd_handle, 0) \
	F(LOOSE(U32), pd_imported, 0)

#define FIELDS_verbs_reg_mr(F, TAIL)        \
	CALLER_AND_DEVICE(F)                \
	F(HEX64, mr, 0x1)                   \
	F(HEX64, pd, 0xa)                   \
	F(HEX32, lkey, 0x101)               \
	F(HEX32, rkey, 0x201)               \
	F(HEX64, addr, 0x10000)             \
	F(HEX64, iova, 0x10000)             \
	F(U64, length, 8192)                \
	F(HEX32, access, 0x7)               \
	F(ENUM(MEMORY_KINDS), kind, "HOST") \
	F(U64, duration, 9000)              \
	F(STACK, stack, 0)                  \
	TAIL                                \
	DOMAIN_HANDLE(F)

#define FIELDS_verbs_null_mr(F, TAIL) \
	CALLER_AND_DEVICE(F)          \
	F(HEX32, lkey, 0x700)

/* It ends with a verbs_dereg_mr. `over_lkey` is 0 unless it leads to one stretch of one key. */
#define FIELDS_verbs_indirect_key(F, TAIL) \
	CALLER_AND_DEVICE(F)               \
	F(HEX64, mr, 0x2)                  \
	F(HEX64, pd, 0xa)                  \
	DOMAIN_HANDLE(F)                   \
	F(HEX32, key, 0x300)               \
	F(HEX64, iova, 0x10000)            \
	F(U64, length, 8192)               \
	F(HEX32, access, 0xf)              \
	F(HEX32, over_lkey, 0)             \
	F(HEX64, over_addr, 0)             \
	F(STACK, stack, 0)

#define FIELDS_verbs_reg_failed(F, TAIL)     \
	CALLER_AND_DEVICE(F)                 \
	F(HEX64, addr, 0x10000)              \
	F(U64, length, 8192)                 \
	F(HEX32, access, 0x7)                \
	F(ENUM(MEMORY_KINDS), kind, "HOST")  \
	F(INT, error, 12)                    \
	F(ENUM(RANGE_STATES), range, "FINE") \
	F(S64, memlock, -1)                  \
	F(U64, pinned, 0)                    \
	F(U64, regions, 0)                   \
	F(U64, max_mr, 0)                    \
	F(U64, maps, 0)                      \
	F(U64, max_map_count, 0)             \
	F(STACK, stack, 0)                   \
	TAIL                                 \
	F(LOOSE(HEX64), iova, 0x10000)

#define FIELDS_verbs_dereg_mr(F, TAIL) \
	CALLER_AND_DEVICE(F)           \
	F(HEX64, mr, 0x1)              \
	F(INT, error, 0)               \
	F(STACK, stack, 0)

#define FIELDS_verbs_unmap(F, TAIL) \
	F(CALLER, proc, 7)          \
	F(HEX64, addr, 0x10000)     \
	F(U64, length, 4096)        \
	F(TEXT, how, "munmap")      \
	F(U32, shared, 0)           \
	F(STACK, stack, 0)

#define FIELDS_verbs_qp(F, TAIL)         \
	CALLER_AND_DEVICE(F)             \
	F(HEX32, qpn, 0x11)              \
	F(HEX64, pd, 0xa)                \
	F(HEX64, srq, 0)                 \
	F(HEX64, srq_pd, 0)              \
	F(ENUM(QP_TYPES), type, "RC")    \
	F(ENUM(QP_STATES), state, "RTS") \
	F(HEX32, access, 0x7)            \
	F(U32, port, 1)                  \
	F(U32, lid, 0)                   \
	F(TEXT, gid, "::1")              \
	F(HEX32, psn, 0)                 \
	F(HEX32, dest_qpn, 0x12)         \
	F(U32, dest_lid, 0)              \
	F(TEXT, dest_gid, "::1")         \
	F(HEX32, dest_psn, 0)            \
	F(U32, timeout, 14)              \
	F(U32, retry_cnt, 7)             \
	F(U32, rnr_retry, 7)             \
	F(U32, min_rnr_timer, 12)        \
	TAIL                             \
	DOMAIN_HANDLE(F)                 \
	TAIL                             \
	F(U32, mtu, 1024)                \
	F(U32, rd_atomic, 1)             \
	F(U32, dest_rd_atomic, 1)        \
	F(HEX32, qkey, 0)                \
	F(U32, gid_index, 0)             \
	F(HEX64, send_cq, 0xc)           \
	F(HEX64, recv_cq, 0xc)           \
	F(STACK, stack, 0)

/* It follows a QP's first verbs_qp. Each is 0 if it is unknown, or there is no such queue. */
#define FIELDS_verbs_qp_size(F, TAIL) \
	CALLER_AND_DEVICE(F)          \
	F(HEX32, qpn, 0x11)           \
	F(U32, send_wr, 64)           \
	F(U32, recv_wr, 64)           \
	F(U32, send_sge, 1)           \
	F(U32, recv_sge, 1)           \
	F(U32, inline_data, 0)

#define FIELDS_verbs_qp_destroy(F, TAIL) \
	CALLER_AND_DEVICE(F)             \
	F(HEX32, qpn, 0x12)              \
	TAIL                             \
	F(LOOSE(U64), sends, 0)

#define FIELDS_verbs_async(F, TAIL)                 \
	CALLER_AND_DEVICE(F)                        \
	F(ENUM(ASYNC_TYPES), type, "QP_ACCESS_ERR") \
	F(HEX32, qpn, 0x12)                         \
	TAIL                                        \
	F(LOOSE(U32), port, 0)                      \
	TAIL                                        \
	F(LOOSE(HEX64), object, 0)

#define FIELDS_verbs_refill(F, TAIL) \
	CALLER_AND_DEVICE(F)         \
	F(HEX32, qpn, 0x12)          \
	F(HEX64, srq, 0)             \
	F(U64, empty_since, 0)

#define FIELDS_verbs_receives(F, TAIL) \
	CALLER_AND_DEVICE(F)           \
	F(HEX32, qpn, 0x12)            \
	F(HEX64, srq, 0)               \
	F(U64, posted, 1)              \
	F(U64, completed, 1)

#define FIELDS_verbs_room(F, TAIL) \
	CALLER_AND_DEVICE(F)       \
	F(HEX32, qpn, 0x12)        \
	F(HEX64, srq, 0)           \
	F(U64, room, 64)           \
	F(STACK, stack, 0)

#define FIELDS_verbs_srq_dry(F, TAIL) \
	CALLER_AND_DEVICE(F)          \
	F(HEX64, srq, 0x5)            \
	F(HEX32, qpn, 0x13)           \
	F(U64, posted, 6)

#define FIELDS_verbs_discard(F, TAIL) \
	CALLER_AND_DEVICE(F)          \
	F(HEX32, qpn, 0x11)           \
	F(U32, sends, 12)             \
	F(U32, receives, 0)           \
	F(U32, polled, 0)             \
	F(STACK, stack, 0)

#define FIELDS_verbs_datagram(F, TAIL) \
	CALLER_AND_DEVICE(F)           \
	F(HEX32, qpn, 0x11)            \
	F(HEX64, ah, 0xa4)             \
	F(HEX32, dest_qpn, 0x12)       \
	F(HEX32, qkey, 0x2222)         \
	F(U64, total, 200)             \
	F(STACK, stack, 0)

#define FIELDS_verbs_key_use(F, TAIL)         \
	CALLER_AND_DEVICE(F)                  \
	F(HEX32, qpn, 0x11)                   \
	F(ENUM(OPCODES), opcode, "RDMA_READ") \
	F(HEX32, rkey, 0x201)                 \
	F(HEX64, remote_addr, 0x10000)        \
	F(U64, total, 64)                     \
	F(U64, posted, 0)

#define FIELDS_verbs_buffer_changed(F, TAIL) \
	CALLER_AND_DEVICE(F)                 \
	F(HEX32, qpn, 0x11)                  \
	F(HEX64, wr_id, 0x1)                 \
	F(ENUM(OPCODES), opcode, "SEND")     \
	F(U32, signalled, 1)                 \
	F(HEX32, lkey, 0x101)                \
	F(HEX64, addr, 0x10000)              \
	F(U64, total, 4096)                  \
	F(U64, from, 0)                      \
	F(U64, to, 256)                      \
	F(U32, also_received, 0)             \
	F(U64, posted, 0)                    \
	F(STACK, stack, 0)

/* This one is also parked, so the tracer fills its record in place. */
#define FIELDS_verbs_request(F, TAIL)                  \
	F(CALLER, proc, 7)                             \
	F(CHARS(64), dev, "rxe0")                      \
	F(HEX32, qpn, 0x11)                            \
	F(ENUM(REQUEST_REASONS), reason, "FAILED")     \
	F(HEX64, wr_id, 0x1)                           \
	F(ENUM(OPCODES), opcode, "RDMA_WRITE")         \
	F(ENUM(WC_STATUSES), status, "REM_ACCESS_ERR") \
	F(HEX32, vendor_err, 0)                        \
	F(U64, posted, 0)                              \
	F(U64, pending_until, 0)                       \
	F(HEX32, lkey, 0x101)                          \
	F(HEX64, addr, 0x10000)                        \
	F(U32, length, 64)                             \
	F(U64, total, 64)                              \
	F(U16, sges, 1)                                \
	F(HEX32, rkey, 0x201)                          \
	F(HEX64, remote_addr, 0x10000)                 \
	F(LOOSE(S64), rnr_naks, 0)                     \
	TAIL                                           \
	F(LOOSE(U16), signalled, 1)

/* Its record has an order of its own: what a post writes comes first. */
#define RECORD_verbs_request(F)                                                    \
	F(CALLER, proc) F(U32, opcode) F(U64, wr_id) F(U64, posted) F(U64, addr)   \
	F(U64, total) F(U64, remote_addr) F(U32, lkey) F(U32, length) F(U32, rkey) \
	F(U16, sges) F(U16, signalled) F(U32, qpn) F(U32, reason) F(U32, status)   \
	F(U32, vendor_err) F(U64, pending_until) F(S64, rnr_naks) F(CHARS(64), dev)
SCHEMA_CHECK_RECORD(verbs_request)

/* clang-format on */
