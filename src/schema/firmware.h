/* ConnectX's firmware commands, as V(opcode, enumerator, name). */
#pragma once

#include "schema/enums.h"

/* clang-format off */

#define FIRMWARE_COMMANDS(V)                                \
	V(0x100, COMMAND_QUERY_CAPABILITY, QUERY_HCA_CAP)   \
	V(0x200, COMMAND_CREATE_KEY, CREATE_MKEY)           \
	V(0x400, COMMAND_CREATE_CQ, CREATE_CQ)              \
	V(0x500, COMMAND_CREATE_QP, CREATE_QP)              \
	V(0x502, COMMAND_RESET_TO_INIT, RST2INIT_QP)        \
	V(0x503, COMMAND_INIT_TO_RTR, INIT2RTR_QP)          \
	V(0x504, COMMAND_RTR_TO_RTS, RTR2RTS_QP)            \
	V(0x505, COMMAND_RTS_TO_RTS, RTS2RTS_QP)            \
	V(0x507, COMMAND_TO_ERROR, 2ERR_QP)                 \
	V(0x50a, COMMAND_TO_RESET, 2RST_QP)                 \
	V(0x50b, COMMAND_QUERY_QP, QUERY_QP)                \
	V(0x50e, COMMAND_INIT_TO_INIT, INIT2INIT_QP)        \
	V(0x710, COMMAND_CREATE_DCT, CREATE_DCT)            \
	V(0x717, COMMAND_CREATE_XRQ, CREATE_XRQ)            \
	V(0x800, COMMAND_ALLOCATE_PD, ALLOC_PD)             \
	V(0x842, COMMAND_QUERY_BOND, QUERY_LAG)             \
	V(0x904, COMMAND_CREATE_SQ, CREATE_SQ)              \
	V(0x90c, COMMAND_CREATE_RMP, CREATE_RMP)            \
	V(0xa00, COMMAND_CREATE_OBJECT, CREATE_GENERAL_OBJECT)

/* clang-format on */

enum firmware_command { FIRMWARE_COMMANDS(SCHEMA_ENUMERATOR) };

/* The states that a command moves a QP from and to. Each is QPS_UNKNOWN if there is none. */
struct firmware_move {
	uint32_t from, to;
};

static inline struct firmware_move firmware_move_of(uint32_t command)
{
	switch (command) {
	case COMMAND_RESET_TO_INIT:
		return (struct firmware_move){ QPS_RESET, QPS_INIT };
	case COMMAND_INIT_TO_INIT:
		return (struct firmware_move){ QPS_INIT, QPS_INIT };
	case COMMAND_INIT_TO_RTR:
		return (struct firmware_move){ QPS_INIT, QPS_RTR };
	case COMMAND_RTR_TO_RTS:
		return (struct firmware_move){ QPS_RTR, QPS_RTS };
	case COMMAND_RTS_TO_RTS:
		return (struct firmware_move){ QPS_RTS, QPS_RTS };
	case COMMAND_TO_ERROR:
		return (struct firmware_move){ QPS_UNKNOWN, QPS_ERR };
	case COMMAND_TO_RESET:
		return (struct firmware_move){ QPS_UNKNOWN, QPS_RESET };
	default:
		return (struct firmware_move){ QPS_UNKNOWN, QPS_UNKNOWN };
	}
}
