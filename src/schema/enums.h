/*
 * The values that our own events record, as V(value, enumerator, printed name). Recordings hold
 * the values and printed text holds the names, so add to a list and change nothing in it.
 * src/verbs/abi.c checks the lists that follow libibverbs.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* clang-format off */

/* enum ibv_wc_status. The kernel has the same codes, up to GENERAL_ERR. */
#define WC_STATUSES(V)                                        \
	V(0, WC_SUCCESS, SUCCESS)                             \
	V(1, WC_LOCAL_LENGTH, LOC_LEN_ERR)                    \
	V(2, WC_LOCAL_QP_OPERATION, LOC_QP_OP_ERR)            \
	V(3, WC_LOCAL_EEC_OPERATION, LOC_EEC_OP_ERR)          \
	V(4, WC_LOCAL_PROTECTION, LOC_PROT_ERR)               \
	V(5, WC_FLUSH, WR_FLUSH_ERR)                          \
	V(6, WC_WINDOW_BIND, MW_BIND_ERR)                     \
	V(7, WC_BAD_RESPONSE, BAD_RESP_ERR)                   \
	V(8, WC_LOCAL_ACCESS, LOC_ACCESS_ERR)                 \
	V(9, WC_REMOTE_INVALID, REM_INV_REQ_ERR)              \
	V(10, WC_REMOTE_ACCESS, REM_ACCESS_ERR)               \
	V(11, WC_REMOTE_OPERATION, REM_OP_ERR)                \
	V(12, WC_RETRY_EXCEEDED, RETRY_EXC_ERR)               \
	V(13, WC_RNR_RETRY_EXCEEDED, RNR_RETRY_EXC_ERR)       \
	V(14, WC_LOCAL_DATAGRAM_DOMAIN, LOC_RDD_VIOL_ERR)     \
	V(15, WC_REMOTE_INVALID_DATAGRAM, REM_INV_RD_REQ_ERR) \
	V(16, WC_REMOTE_ABORT, REM_ABORT_ERR)                 \
	V(17, WC_INVALID_EEC_NUMBER, INV_EECN_ERR)            \
	V(18, WC_INVALID_EEC_STATE, INV_EEC_STATE_ERR)        \
	V(19, WC_FATAL, FATAL_ERR)                            \
	V(20, WC_RESPONSE_TIMEOUT, RESP_TIMEOUT_ERR)          \
	V(21, WC_GENERAL, GENERAL_ERR)                        \
	V(22, WC_TAG_MATCHING, TM_ERR)                        \
	V(23, WC_RENDEZVOUS_INCOMPLETE, TM_RNDV_INCOMPLETE)

/* enum ibv_wr_opcode, as far as the oldest headers that we build with have it. */
#define SEND_OPCODES(V)                                        \
	V(0, OPCODE_WRITE, RDMA_WRITE)                         \
	V(1, OPCODE_WRITE_WITH_IMMEDIATE, RDMA_WRITE_WITH_IMM) \
	V(2, OPCODE_SEND, SEND)                                \
	V(3, OPCODE_SEND_WITH_IMMEDIATE, SEND_WITH_IMM)        \
	V(4, OPCODE_READ, RDMA_READ)                           \
	V(5, OPCODE_COMPARE_AND_SWAP, ATOMIC_CMP_AND_SWP)      \
	V(6, OPCODE_FETCH_AND_ADD, ATOMIC_FETCH_AND_ADD)       \
	V(7, OPCODE_LOCAL_INVALIDATE, LOCAL_INV)               \
	V(8, OPCODE_BIND_WINDOW, BIND_MW)                      \
	V(9, OPCODE_SEND_WITH_INVALIDATE, SEND_WITH_INV)       \
	V(10, OPCODE_SEGMENTED_SEND, TSO)                      \
	V(11, OPCODE_DRIVERS_OWN, DRIVER1)

/* A receive has no opcode in libibverbs, so it takes that of its completion. */
#define OPCODES(V)                               \
	SEND_OPCODES(V)                          \
	V(15, OPCODE_ATOMIC_WRITE, ATOMIC_WRITE) \
	V(128, OPCODE_RECEIVE, RECV)

/* enum ibv_qp_type */
#define VERBS_QP_TYPES(V)                      \
	V(2, QPT_RC, RC)                 \
	V(3, QPT_UC, UC)                 \
	V(4, QPT_UD, UD)                 \
	V(8, QPT_RAW_PACKET, RAW_PACKET) \
	V(9, QPT_XRC_SEND, XRC_SEND)     \
	V(10, QPT_XRC_RECV, XRC_RECV)    \
	V(255, QPT_DRIVER, DRIVER)

/* To libibverbs, ConnectX's DC initiators and targets are both DRIVER. */
#define QP_TYPES(V)          \
	VERBS_QP_TYPES(V)    \
	V(256, QPT_DCI, DCI) \
	V(257, QPT_DCT, DCT)

/* enum ibv_qp_state */
#define QP_STATES(V)           \
	V(0, QPS_RESET, RESET) \
	V(1, QPS_INIT, INIT)   \
	V(2, QPS_RTR, RTR)     \
	V(3, QPS_RTS, RTS)     \
	V(4, QPS_SQD, SQD)     \
	V(5, QPS_SQE, SQE)     \
	V(6, QPS_ERR, ERR)     \
	V(7, QPS_UNKNOWN, UNKNOWN)

/* enum ibv_event_type */
#define ASYNC_TYPES(V)                                        \
	V(0, ASYNC_CQ_ERR, CQ_ERR)                            \
	V(1, ASYNC_QP_FATAL, QP_FATAL)                        \
	V(2, ASYNC_QP_REQ_ERR, QP_REQ_ERR)                    \
	V(3, ASYNC_QP_ACCESS_ERR, QP_ACCESS_ERR)              \
	V(4, ASYNC_COMM_EST, COMM_EST)                        \
	V(5, ASYNC_SQ_DRAINED, SQ_DRAINED)                    \
	V(6, ASYNC_PATH_MIG, PATH_MIG)                        \
	V(7, ASYNC_PATH_MIG_ERR, PATH_MIG_ERR)                \
	V(8, ASYNC_DEVICE_FATAL, DEVICE_FATAL)                \
	V(9, ASYNC_PORT_ACTIVE, PORT_ACTIVE)                  \
	V(10, ASYNC_PORT_ERR, PORT_ERR)                       \
	V(11, ASYNC_LID_CHANGE, LID_CHANGE)                   \
	V(12, ASYNC_PKEY_CHANGE, PKEY_CHANGE)                 \
	V(13, ASYNC_SM_CHANGE, SM_CHANGE)                     \
	V(14, ASYNC_SRQ_ERR, SRQ_ERR)                         \
	V(15, ASYNC_SRQ_LIMIT_REACHED, SRQ_LIMIT_REACHED)     \
	V(16, ASYNC_QP_LAST_WQE_REACHED, QP_LAST_WQE_REACHED) \
	V(17, ASYNC_CLIENT_REREGISTER, CLIENT_REREGISTER)     \
	V(18, ASYNC_GID_CHANGE, GID_CHANGE)                   \
	V(19, ASYNC_WQ_FATAL, WQ_FATAL)

/* enum ibv_access_flags. A set of them prints in hex. */
#define ACCESS_FLAGS(V)                           \
	V(1, ACCESS_LOCAL_WRITE, LOCAL_WRITE)     \
	V(2, ACCESS_REMOTE_WRITE, REMOTE_WRITE)   \
	V(4, ACCESS_REMOTE_READ, REMOTE_READ)     \
	V(8, ACCESS_REMOTE_ATOMIC, REMOTE_ATOMIC) \
	V(16, ACCESS_WINDOW_BIND, MW_BIND)        \
	V(32, ACCESS_ZERO_BASED, ZERO_BASED)

/* enum ibv_qp_attr_mask. A set of them prints in hex. */
#define QP_ATTRIBUTES(V)                                       \
	V(0x1, QPA_STATE, STATE)                               \
	V(0x2, QPA_CUR_STATE, CUR_STATE)                       \
	V(0x4, QPA_EN_SQD_ASYNC_NOTIFY, EN_SQD_ASYNC_NOTIFY)   \
	V(0x8, QPA_ACCESS_FLAGS, ACCESS_FLAGS)                 \
	V(0x10, QPA_PKEY_INDEX, PKEY_INDEX)                    \
	V(0x20, QPA_PORT, PORT)                                \
	V(0x40, QPA_QKEY, QKEY)                                \
	V(0x80, QPA_AV, AV)                                    \
	V(0x100, QPA_PATH_MTU, PATH_MTU)                       \
	V(0x200, QPA_TIMEOUT, TIMEOUT)                         \
	V(0x400, QPA_RETRY_CNT, RETRY_CNT)                     \
	V(0x800, QPA_RNR_RETRY, RNR_RETRY)                     \
	V(0x1000, QPA_RQ_PSN, RQ_PSN)                          \
	V(0x2000, QPA_MAX_QP_RD_ATOMIC, MAX_QP_RD_ATOMIC)      \
	V(0x4000, QPA_ALT_PATH, ALT_PATH)                      \
	V(0x8000, QPA_MIN_RNR_TIMER, MIN_RNR_TIMER)            \
	V(0x10000, QPA_SQ_PSN, SQ_PSN)                         \
	V(0x20000, QPA_MAX_DEST_RD_ATOMIC, MAX_DEST_RD_ATOMIC) \
	V(0x40000, QPA_PATH_MIG_STATE, PATH_MIG_STATE)         \
	V(0x80000, QPA_CAP, CAP)                               \
	V(0x100000, QPA_DEST_QPN, DEST_QPN)                    \
	V(0x2000000, QPA_RATE_LIMIT, RATE_LIMIT)

/* enum ibv_port_state */
#define PORT_STATES(V)            \
	V(0, PORT_NOP, NOP)       \
	V(1, PORT_DOWN, DOWN)     \
	V(2, PORT_INIT, INIT)     \
	V(3, PORT_ARMED, ARMED)   \
	V(4, PORT_ACTIVE, ACTIVE) \
	V(5, PORT_ACTIVE_DEFER, ACTIVE_DEFER)

#define SAMPLED_PORT_STATES(V) \
	PORT_STATES(V)         \
	V(255, PORT_GONE, GONE)

/*
 * What RDMA netlink shows of an rdma_cm id. BOUND is any that has not asked to connect, and FAILED
 * one of the kernel's that is connected, with its QP in ERR.
 */
#define ID_STATES(V)                    \
	V(0, ID_BOUND, BOUND)           \
	V(1, ID_LISTENING, LISTENING)   \
	V(2, ID_CONNECTING, CONNECTING) \
	V(3, ID_UP, UP)                 \
	V(4, ID_FAILED, FAILED)         \
	V(5, ID_CLOSED, CLOSED)

#define CLIENT_KINDS(V)         \
	V(0, CLIENT_NVME, NVME) \
	V(1, CLIENT_RPC, RPC)

/* What sysfs shows of an NVMe controller or an RPC client. */
#define CLIENT_STATES(V)                    \
	V(0, CLIENT_UP, UP)                 \
	V(1, CLIENT_CONNECTING, CONNECTING) \
	V(2, CLIENT_CLOSED, CLOSED)         \
	V(3, CLIENT_DISCOVERY, DISCOVERY)   \
	V(4, CLIENT_NOT_RDMA, NOT_RDMA)     \
	V(5, CLIENT_GONE, GONE)

/* enum ibv_gid_type, which older headers lack. */
#define GID_TYPES(V)               \
	V(0, GID_IB, IB)           \
	V(1, GID_ROCE_V1, ROCE_V1) \
	V(2, GID_ROCE_V2, ROCE_V2)

/* enum rdma_cm_event_type */
#define CM_EVENTS(V)                                \
	V(0, CM_ADDR_RESOLVED, ADDR_RESOLVED)       \
	V(1, CM_ADDR_ERROR, ADDR_ERROR)             \
	V(2, CM_ROUTE_RESOLVED, ROUTE_RESOLVED)     \
	V(3, CM_ROUTE_ERROR, ROUTE_ERROR)           \
	V(4, CM_CONNECT_REQUEST, CONNECT_REQUEST)   \
	V(5, CM_CONNECT_RESPONSE, CONNECT_RESPONSE) \
	V(6, CM_CONNECT_ERROR, CONNECT_ERROR)       \
	V(7, CM_UNREACHABLE, UNREACHABLE)           \
	V(8, CM_REJECTED, REJECTED)                 \
	V(9, CM_ESTABLISHED, ESTABLISHED)           \
	V(10, CM_DISCONNECTED, DISCONNECTED)        \
	V(11, CM_DEVICE_REMOVAL, DEVICE_REMOVAL)    \
	V(12, CM_MULTICAST_JOIN, MULTICAST_JOIN)    \
	V(13, CM_MULTICAST_ERROR, MULTICAST_ERROR)  \
	V(14, CM_ADDR_CHANGE, ADDR_CHANGE)          \
	V(15, CM_TIMEWAIT_EXIT, TIMEWAIT_EXIT)

#define CM_CALLS(V)                                \
	V(0, CM_CALL_BIND, BIND)                   \
	V(1, CM_CALL_LISTEN, LISTEN)               \
	V(2, CM_CALL_RESOLVE_ADDR, RESOLVE_ADDR)   \
	V(3, CM_CALL_RESOLVE_ROUTE, RESOLVE_ROUTE) \
	V(4, CM_CALL_CONNECT, CONNECT)             \
	V(5, CM_CALL_ACCEPT, ACCEPT)               \
	V(6, CM_CALL_REJECT, REJECT)               \
	V(7, CM_CALL_DISCONNECT, DISCONNECT)

#define OBJECT_KINDS(V)               \
	V(0, OBJECT_DEVICE, DEVICE)   \
	V(1, OBJECT_PD, PD)           \
	V(2, OBJECT_CQ, CQ)           \
	V(3, OBJECT_CHANNEL, CHANNEL) \
	V(4, OBJECT_SRQ, SRQ)         \
	V(5, OBJECT_AH, AH)           \
	V(6, OBJECT_WINDOW, WINDOW)   \
	V(7, OBJECT_CM_ID, CM_ID) \
	V(8, OBJECT_UMEM, UMEM)

#define WINDOW_STEPS(V)                               \
	V(0, WINDOW_BIND, BIND)                       \
	V(1, WINDOW_INVALIDATE, INVALIDATE)           \
	/* The key is the peer's. */                  \
	V(2, WINDOW_SEND_INVALIDATE, SEND_INVALIDATE) \
	/* By the peer's send. */                     \
	V(3, WINDOW_INVALIDATED, INVALIDATED)

/* What has to be acknowledged before its object is destroyed. */
#define EVENT_SOURCES(V)                    \
	V(0, SOURCE_COMPLETION, COMPLETION) \
	V(1, SOURCE_ASYNC, ASYNC)           \
	V(2, SOURCE_CM, CM)

/* docs/reference/verbs-events.md says what each means. */
#define CQ_SIGNS(V)                   \
	V(0, CQ_QUIET, QUIET)         \
	V(1, CQ_ARMED, ARMED)         \
	V(2, CQ_UNARMED, UNARMED)     \
	V(3, CQ_MISSED, MISSED)       \
	V(4, CQ_DISCARDED, DISCARDED) \
	V(5, CQ_FULL, FULL)           \
	V(6, CQ_OVERRUN, OVERRUN)

#define FORK_HAZARDS(V)                                                             \
	/* The child lacked registered pages, and crashed. */                       \
	V(0, FORK_WITHHELD, WITHHELD)                                               \
	/* Neither the kernel nor libibverbs keeps pinned pages with the parent. */ \
	V(1, FORK_UNPROTECTED, UNPROTECTED)

#define MEMORY_KINDS(V)               \
	V(0, MEMORY_HOST, HOST)       \
	V(1, MEMORY_DEVICE, DEVICE)   \
	V(2, MEMORY_DMA_BUF, DMA_BUF) \
	V(3, MEMORY_ON_DEMAND, ON_DEMAND)

#define RANGE_STATES(V)                \
	V(0, RANGE_FINE, FINE)         \
	V(1, RANGE_UNMAPPED, UNMAPPED) \
	V(2, RANGE_READ_ONLY, READ_ONLY)

#define REQUEST_REASONS(V)                                         \
	V(0, REQUEST_FAILED, FAILED)                               \
	V(1, REQUEST_SLOW, SLOW)                                   \
	V(2, REQUEST_UNMAPPED, UNMAPPED)                           \
	V(3, REQUEST_OUTSTANDING, OUTSTANDING)                     \
	V(4, REQUEST_DONE, DONE)                                   \
	/* It may be the one that a failed completion is about. */ \
	V(5, REQUEST_SUSPECT, SUSPECT)                             \
	/* The program stopped waiting for it. */                  \
	V(6, REQUEST_ABANDONED, ABANDONED)

#define PROCESS_ENDS(V)              \
	V(0, PROCESS_EXITED, EXITED) \
	V(1, PROCESS_KILLED, KILLED) \
	V(2, PROCESS_REPLACED, REPLACED)

/* Why the state of a process was written. */
#define PULSE_REASONS(V)               \
	V(0, PULSE_PERIODIC, PERIODIC) \
	V(1, PULSE_QUIET, QUIET)       \
	V(2, PULSE_ALARM, ALARM)       \
	V(3, PULSE_ASKED, ASKED)       \
	V(4, PULSE_SIGNAL, SIGNAL)     \
	V(5, PULSE_END, END)           \
	V(6, PULSE_RESUMED, RESUMED)

/* What a process was doing. The first two after UNKNOWN are ways to wait for a completion. */
#define ACTIVITIES(V)                  \
	V(0, DOING_UNKNOWN, UNKNOWN)   \
	V(1, DOING_POLLING, POLLING)   \
	V(2, DOING_AWAITING, AWAITING) \
	V(3, DOING_RUNNING, RUNNING)   \
	V(4, DOING_SLEEPING, SLEEPING) \
	V(5, DOING_STOPPED, STOPPED)   \
	V(6, DOING_BLOCKED, BLOCKED) \
	/* It reads its CQs itself, so polling looks like computing. */ \
	V(7, DOING_PERHAPS_WAITING, PERHAPS_WAITING)

/* clang-format on */

#define SCHEMA_ENUMERATOR(value, enumerator, name) enumerator = (value),

enum wc_status { WC_STATUSES(SCHEMA_ENUMERATOR) };
enum opcode { OPCODES(SCHEMA_ENUMERATOR) };
enum verbs_qp_type { QP_TYPES(SCHEMA_ENUMERATOR) };
enum verbs_qp_state { QP_STATES(SCHEMA_ENUMERATOR) };
enum async_type { ASYNC_TYPES(SCHEMA_ENUMERATOR) };
enum access { ACCESS_FLAGS(SCHEMA_ENUMERATOR) };
enum memory_kind { MEMORY_KINDS(SCHEMA_ENUMERATOR) };
enum range_state { RANGE_STATES(SCHEMA_ENUMERATOR) };
enum request_reason { REQUEST_REASONS(SCHEMA_ENUMERATOR) };
enum qp_attribute { QP_ATTRIBUTES(SCHEMA_ENUMERATOR) };
enum port_state { SAMPLED_PORT_STATES(SCHEMA_ENUMERATOR) };
enum id_state { ID_STATES(SCHEMA_ENUMERATOR) };
enum client_kind { CLIENT_KINDS(SCHEMA_ENUMERATOR) };
enum client_state { CLIENT_STATES(SCHEMA_ENUMERATOR) };
enum gid_type { GID_TYPES(SCHEMA_ENUMERATOR) };
enum cm_event { CM_EVENTS(SCHEMA_ENUMERATOR) };
enum cm_call { CM_CALLS(SCHEMA_ENUMERATOR) };
enum object_kind { OBJECT_KINDS(SCHEMA_ENUMERATOR) };
enum window_step { WINDOW_STEPS(SCHEMA_ENUMERATOR) };
enum event_source { EVENT_SOURCES(SCHEMA_ENUMERATOR) };
enum cq_sign { CQ_SIGNS(SCHEMA_ENUMERATOR) };
enum fork_hazard { FORK_HAZARDS(SCHEMA_ENUMERATOR) };
enum pulse_reason { PULSE_REASONS(SCHEMA_ENUMERATOR) };
enum activity { ACTIVITIES(SCHEMA_ENUMERATOR) };
enum process_end { PROCESS_ENDS(SCHEMA_ENUMERATOR) };

/* For a table of names by value: names[] = { WC_STATUSES(SCHEMA_NAME) }. */
#define SCHEMA_NAME(value, enumerator, name) [enumerator] = #name,

#define SCHEMA_CASE(value, enumerator, name) \
	case value:                          \
		return #name;

/* Defines a function that names a value of the list. */
#define SCHEMA_NAMER(function, list)                       \
	static inline const char *function(uint32_t value) \
	{                                                  \
		switch (value) {                           \
			list(SCHEMA_CASE)                  \
		}                                          \
		return "UNKNOWN";                          \
	}

SCHEMA_NAMER(opcode_name, OPCODES)
SCHEMA_NAMER(qp_type_name, QP_TYPES)
SCHEMA_NAMER(qp_state_name, QP_STATES)
SCHEMA_NAMER(qp_attribute_name, QP_ATTRIBUTES)
SCHEMA_NAMER(port_state_name, PORT_STATES)
SCHEMA_NAMER(gid_type_name, GID_TYPES)
SCHEMA_NAMER(cm_event_name, CM_EVENTS)

static inline bool is_waiting(uint32_t doing)
{
	return doing == DOING_POLLING || doing == DOING_AWAITING || doing == DOING_PERHAPS_WAITING;
}
