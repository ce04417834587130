/* The events of the system "rdmatrace": what a recording says about itself. See field.h. */
#pragma once

#include "schema/field.h"

/* clang-format off */

/*
 * Either recorder may write these, by their kind. The place in this list is the event's id, and
 * each field takes eight bytes of the record, whatever its type.
 */
#define RECORDER_EVENTS(E)                         \
	E(rdmatrace_host, FACT_HOST)               \
	E(rdmatrace_enabled, FACT_ENABLED)         \
	E(rdmatrace_unavailable, FACT_UNAVAILABLE) \
	E(rdmatrace_process, FACT_PROCESS)         \
	E(rdmatrace_region, FACT_REGION)           \
	E(rdmatrace_counter, FACT_COUNTER)         \
	E(rdmatrace_command, FACT_COMMAND)         \
	E(rdmatrace_ending, FACT_ENDING)           \
	E(rdmatrace_tally, FACT_TALLY)             \
	E(rdmatrace_unrecorded, FACT_UNRECORDED)   \
	E(rdmatrace_address, FACT_ADDRESS)         \
	E(rdmatrace_port, FACT_PORT)               \
	E(rdmatrace_qp, FACT_QP)                   \
	E(rdmatrace_connection, FACT_CONNECTION)   \
	E(rdmatrace_client, FACT_CLIENT)           \
	E(rdmatrace_waiting, FACT_WAITING)         \
	E(rdmatrace_modules, FACT_MODULES)         \
	E(rdmatrace_filtered, FACT_FILTERED)       \
	E(rdmatrace_unlisted, FACT_UNLISTED)

/* Only `run` writes these. */
#define RUN_EVENTS(E)         \
	E(rdmatrace_exit)     \
	E(rdmatrace_frame)    \
	E(rdmatrace_overflow)

/* The tracer writes these with EMIT, and rdmatrace_unavailable too. */
#define PROCESS_EVENTS(E)    \
	E(rdmatrace_exiting) \
	E(rdmatrace_seen)

#define FIELDS_rdmatrace_host(F, TAIL) \
	F(TEXT, host, "a")             \
	F(TEXT, boot_id, "a")          \
	F(S64, realtime_offset, 0)

#define FIELDS_rdmatrace_enabled(F, TAIL)    \
	F(TEXT, event, "rdma_core:mr_alloc")

/* It is on, but only its failures are kept. */
#define FIELDS_rdmatrace_filtered(F, TAIL)    \
	F(TEXT, event, "rvt_cq:rvt_cq_enter")

/* Modules changed what is traced. Events from `since` to `until` may be missing. */
#define FIELDS_rdmatrace_modules(F, TAIL)                          \
	F(TEXT, came, "rpcrdma") /* with commas; "-" for none */   \
	F(TEXT, went, "-")                                         \
	F(INT, emptied, 0) /* the kernel threw its buffers away */ \
	F(U64, since, 0)                                           \
	F(U64, until, 0)

/* A region that the kernel listed before, and no longer does. */
#define FIELDS_rdmatrace_unlisted(F, TAIL) \
	F(TEXT, dev, "rxe0")               \
	F(S64, id, 1)

#define FIELDS_rdmatrace_unavailable(F, TAIL) \
	F(TEXT, what, "x")                    \
	F(LAST_TEXT, why, "y")

#define FIELDS_rdmatrace_process(F, TAIL)            \
	F(INT, proc, 7)                              \
	F(S64, memlock, -1) /* -1 if none applies */ \
	F(TEXT, name, "demo")                        \
	F(LAST_TEXT, cgroup, "/demo")

#define FIELDS_rdmatrace_region(F, TAIL)           \
	F(TEXT, dev, "rxe0")                       \
	F(S64, id, 1)                              \
	F(HEX32, lkey, 0x101)                      \
	F(HEX32, rkey, 0x201)                      \
	F(U64, length, 8192)                       \
	F(TEXT, owner, "nvme_rdma") /* a module */ \
	F(INT, proc, -1) /* -1 for a module */

#define FIELDS_rdmatrace_counter(F, TAIL) \
	F(TEXT, dev, "rxe0")              \
	F(INT, port, 1)                   \
	F(TEXT, name, "rcvd_rnr_err")     \
	F(U64, value, 1)                  \
	F(U64, rise, 1)

#define FIELDS_rdmatrace_port(F, TAIL)              \
	F(TEXT, dev, "rxe0")                        \
	F(INT, port, 1)                             \
	F(ENUM(SAMPLED_PORT_STATES), state, "ACTIVE")

#define FIELDS_rdmatrace_qp(F, TAIL)               \
	F(TEXT, dev, "rxe0")                       \
	F(INT, port, 1)                            \
	F(HEX32, qpn, 0x11)                        \
	F(HEX32, peer_qpn, 0x12)                   \
	F(ENUM(QP_TYPES), type, "RC")              \
	F(ENUM(QP_STATES), state, "RTS")           \
	F(TEXT, owner, "rdma_cm") /* a module */   \
	F(INT, proc, -1) /* -1 for a module */

#define FIELDS_rdmatrace_connection(F, TAIL) \
	F(TEXT, dev, "rxe0")                 \
	F(INT, port, 1)                      \
	F(HEX32, qpn, 0x11)                  \
	F(ENUM(ID_STATES), state, "UP")      \
	F(TEXT, local, "192.0.2.1:40000")    \
	F(TEXT, peer, "192.0.2.2:4420")      \
	F(TEXT, owner, "nvme_rdma")          \
	F(INT, proc, -1)

#define FIELDS_rdmatrace_client(F, TAIL)                                   \
	F(ENUM(CLIENT_KINDS), kind, "NVME")                                \
	F(INT, id, 0)                                                      \
	F(ENUM(CLIENT_STATES), state, "UP")                                \
	F(INT, listed, 1) /* with all the others, and not for a change */  \
	F(TEXT, peer, "192.0.2.2:4420") /* with the port 0 if it is unknown */

/* Requests of that client that await their answer. */
#define FIELDS_rdmatrace_waiting(F, TAIL)   \
	F(ENUM(CLIENT_KINDS), kind, "NVME") \
	F(INT, id, 0)                       \
	F(U32, requests, 1)                 \
	F(U64, took, 0) /* to count them, from the time of this event */

#define FIELDS_rdmatrace_command(F, TAIL)  \
	F(INT, proc, 7)                    \
	F(INT, rank, -1) /* -1 for none */ \
	F(HEX64, job, 0)                   \
	F(LAST_TEXT, name, "demo")

#define FIELDS_rdmatrace_ending(F, TAIL)            \
	F(INT, proc, 7)                             \
	F(INT, status, 0) /* -1 if it is unknown */ \
	F(INT, signal, 0)                           \
	F(U64, alive_until, 0)                      \
	F(U64, dead_by, 0)

#define FIELDS_rdmatrace_tally(F, TAIL) \
	F(U64, requests, 1)

#define FIELDS_rdmatrace_unrecorded(F, TAIL) \
	F(U64, since, 0)                     \
	F(U64, lost, 1)

#define FIELDS_rdmatrace_address(F, TAIL) \
	F(STACK, stack, 0x1)              \
	F(INT, depth, 0)                  \
	F(HEX64, offset, 0x1)             \
	F(LAST_TEXT, module, "demo")

#define FIELDS_rdmatrace_exit(F, TAIL)                  \
	F(INT, proc, 7)                                 \
	F(LOOSE(INT_ENUM(PROCESS_ENDS)), how, "EXITED")

#define FIELDS_rdmatrace_frame(F, TAIL) \
	F(STACK, stack, 0x1)            \
	F(INT, depth, 0)                \
	F(INT, line, 1)                 \
	F(HEX64, offset, 0x1)           \
	F(TEXT, function, "f")          \
	F(TEXT, module, "demo")         \
	F(LAST_TEXT, file, "demo.c")

#define RECORD_rdmatrace_frame(F)                               \
	F(U64, stack) F(U64, offset) F(INT, depth) F(INT, line) \
	F(TEXT, function) F(TEXT, module) F(TEXT, file)
SCHEMA_CHECK_RECORD(rdmatrace_frame)

#define FIELDS_rdmatrace_overflow(F, TAIL) \
	F(U64, lost, 1)

#define FIELDS_rdmatrace_exiting(F, TAIL) \
	F(CALLER, proc, 7)                \
	F(INT, status, 0)

#define FIELDS_rdmatrace_seen(F, TAIL) \
	F(INT, proc, 7)                \
	F(INT, alive, 1)

/* clang-format on */
