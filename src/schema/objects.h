/* The events of the system "verbs" on devices, and on objects but regions and QPs. See field.h. */
#pragma once

#include "schema/verbs.h"

/* clang-format off */

#define OBJECT_EVENTS(E)     \
	E(verbs_device)      \
	E(verbs_port)        \
	E(verbs_gid)         \
	E(verbs_object)      \
	E(verbs_object_size) \
	E(verbs_object_end)  \
	E(verbs_window)      \
	E(verbs_cq)

/* By their names in struct ibv_device_attr, as L(F, name, example). */
#define DEVICE_LIMITS(L, F)           \
	L(F, max_qp, 1000)            \
	L(F, max_qp_wr, 16384)        \
	L(F, max_sge, 32)             \
	L(F, max_cq, 1000)            \
	L(F, max_cqe, 32767)          \
	L(F, max_mr, 1000)            \
	L(F, max_pd, 1000)            \
	L(F, max_qp_rd_atom, 16)      \
	L(F, max_qp_init_rd_atom, 16) \
	L(F, max_mw, 1000)            \
	L(F, max_ah, 1000)            \
	L(F, max_srq, 1000)           \
	L(F, max_srq_wr, 16384)       \
	L(F, max_srq_sge, 27)         \
	L(F, max_mcast_grp, 64)       \
	L(F, atomic_cap, 1)           \
	L(F, phys_port_cnt, 1)

#define LIMIT_FIELD(F, name, example) F(U32, name, example)

#define FIELDS_verbs_device(F, TAIL)  \
	CALLER_AND_DEVICE(F)          \
	DEVICE_LIMITS(LIMIT_FIELD, F) \
	F(U32, num_comp_vectors, 2)   \
	F(U32, iwarp, 0)              \
	TAIL                          \
	F(TEXT, fw_ver, "-")          \
	F(HEX32, vendor_id, 0)        \
	F(U32, vendor_part_id, 0)     \
	F(S64, memlock, -1) /* of the process; -1 if none applies */

/* A verbs_gid follows for each of the `gids` entries in use. That is -1 if they are not listed. */
#define FIELDS_verbs_port(F, TAIL)            \
	CALLER_AND_DEVICE(F)                  \
	F(U32, port, 1)                       \
	F(ENUM(PORT_STATES), state, "ACTIVE") \
	F(U32, ethernet, 1)                   \
	F(U32, grh_required, 0)               \
	F(U32, lid, 0)                        \
	F(U32, max_mtu, 4096)                 \
	F(U32, active_mtu, 1024)              \
	F(U32, max_msg_sz, 8388608)           \
	F(U32, pkey_tbl_len, 1)               \
	F(U32, gid_tbl_len, 256)              \
	F(INT, gids, 0)                       \
	TAIL                                  \
	F(U32, rate, 0) /* in Mb/s; 0 if it is unknown */

#define FIELDS_verbs_gid(F, TAIL) \
	CALLER_AND_DEVICE(F)      \
	F(U32, port, 1)           \
	F(U32, index, 0)          \
	F(TEXT, gid, "::1")       \
	F(ENUM(GID_TYPES), type, "ROCE_V2")

#define FIELDS_verbs_object(F, TAIL)      \
	CALLER_AND_DEVICE(F)              \
	F(ENUM(OBJECT_KINDS), kind, "CQ") \
	F(HEX64, id, 0xc)                 \
	F(HEX64, context, 0xd)            \
	F(HEX64, parent, 0)               \
	F(U32, size, 0)                   \
	F(HEX32, rkey, 0)                 \
	F(U32, dest_lid, 0)               \
	F(TEXT, dest_gid, "-")            \
	F(STACK, stack, 0)

#define FIELDS_verbs_object_size(F, TAIL) \
	F(CALLER, proc, 7)                \
	F(HEX64, id, 0xc)                 \
	F(U32, size, 0)                   \
	F(U32, srq_limit, 0)

/* `called` is when the call began. By its end, another object may have the id. */
#define FIELDS_verbs_object_end(F, TAIL) \
	F(CALLER, proc, 7)               \
	F(HEX64, id, 0xc)                \
	F(U64, called, 0)                \
	F(STACK, stack, 0)

#define FIELDS_verbs_window(F, TAIL)        \
	CALLER_AND_DEVICE(F)                \
	F(ENUM(WINDOW_STEPS), step, "BIND") \
	F(HEX32, qpn, 0x12)                 \
	F(HEX32, rkey, 0x901)               \
	F(U32, type, 2)                     \
	F(HEX32, lkey, 0x101)               \
	F(HEX64, addr, 0x10000)             \
	F(U64, length, 4096)                \
	F(HEX32, access, 0x2)               \
	F(U64, posted, 0)                   \
	F(STACK, stack, 0)

/* This one is also parked, so it has no text. */
#define FIELDS_verbs_cq(F, TAIL)           \
	F(CALLER, proc, 7)                 \
	F(HEX64, cq, 0xc)                  \
	F(ENUM(CQ_SIGNS), sign, "OVERRUN") \
	F(U32, size, 15)                   \
	F(U64, since, 0)                   \
	F(U64, waits_since, 0)             \
	F(U64, polled_until, 0)            \
	F(U32, polled, 0)                  \
	F(U32, sends, 0)                   \
	F(U32, receives, 0)                \
	F(U32, arrived, 0)                 \
	F(U32, delivered, 0)               \
	F(U32, flushing, 0)                \
	F(HEX32, qpn, 0)                   \
	F(HEX64, waits_in, 0)              \
	F(STACK, stack, 0)

/* clang-format on */
