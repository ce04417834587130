/* The events of the system "verbs" on calls that fail, block or connect. See field.h. */
#pragma once

#include "schema/verbs.h"

/* clang-format off */

#define CALL_EVENTS(E)     \
	E(verbs_refused)   \
	E(verbs_retried)   \
	E(verbs_blocked)   \
	E(verbs_unblocked) \
	E(verbs_cm_call)   \
	E(verbs_cm_event)  \
	E(verbs_fork)

/* `arguments` and `known` are lists such as "cqe=0,comp_vector=1", or "-". */
#define FIELDS_verbs_refused(F, TAIL)  \
	CALLER_AND_DEVICE(F)           \
	F(TEXT, call, "ibv_create_cq") \
	F(INT, error, 22)              \
	F(HEX64, object, 0)            \
	F(HEX32, qpn, 0)               \
	F(TEXT, arguments, "-")        \
	F(TEXT, known, "-")            \
	F(HEX32, aim, 0x1)             \
	F(U32, echo, 0)                \
	F(U64, skipped, 0)             \
	F(STACK, stack, 0)

#define FIELDS_verbs_retried(F, TAIL) \
	F(CALLER, proc, 7)            \
	F(HEX32, aim, 0x1)

#define FIELDS_verbs_blocked(F, TAIL)                \
	CALLER_AND_DEVICE(F)                         \
	F(TEXT, call, "ibv_destroy_cq")              \
	F(HEX64, object, 0xc)                        \
	F(HEX32, qpn, 0)                             \
	F(ENUM(EVENT_SOURCES), source, "COMPLETION") \
	F(U32, taken, 11)                            \
	F(U32, acknowledged, 8)                      \
	F(STACK, stack, 0)

#define FIELDS_verbs_unblocked(F, TAIL) \
	F(CALLER, proc, 7)              \
	F(HEX64, object, 0xc)

/* An address is such as "192.0.2.1:7471" or "[::1]:7471", or "-". */
#define CM_ID_AND_ENDS(F)               \
	CALLER_AND_DEVICE(F)            \
	F(HEX64, id, 0x1d)              \
	F(TEXT, local, "-")             \
	F(TEXT, peer, "192.0.2.1:7471") \
	F(HEX32, qpn, 0)

#define FIELDS_verbs_cm_call(F, TAIL)      \
	CM_ID_AND_ENDS(F)                  \
	F(ENUM(CM_CALLS), call, "CONNECT") \
	F(STACK, stack, 0)

#define FIELDS_verbs_cm_event(F, TAIL)        \
	CM_ID_AND_ENDS(F)                     \
	F(ENUM(CM_EVENTS), event, "REJECTED") \
	F(INT, status, 8)

#define FIELDS_verbs_fork(F, TAIL)                \
	CALLER_AND_DEVICE(F)                      \
	F(ENUM(FORK_HAZARDS), hazard, "WITHHELD") \
	F(INT, child, 8)                          \
	F(INT, signal, 11)                        \
	F(U32, regions, 1)                        \
	F(U32, partial, 1)                        \
	F(HEX32, lkey, 0x101)                     \
	F(HEX64, addr, 0x10000)                   \
	F(U64, length, 2000)                      \
	F(U32, page_size, 4096)                   \
	F(HEX64, registered, 0)                   \
	F(STACK, stack, 0)

/* clang-format on */
