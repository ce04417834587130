/*
 * The firmware commands that DEVX passes through. They are big-endian strings of bits. A field is
 * written here as its offset and its width, both in bits; a part is its offset in bytes.
 */
#pragma once

#include <stdint.h>

enum opcode {
	QUERY_HCA_CAP = 0x100,
	CREATE_MKEY = 0x200,
	CREATE_CQ = 0x400,
	CREATE_QP = 0x500,
	RST2INIT_QP = 0x502,
	INIT2RTR_QP = 0x503,
	RTR2RTS_QP = 0x504,
	RTS2RTS_QP = 0x505,
	TO_ERR_QP = 0x507,
	TO_RST_QP = 0x50a,
	QUERY_QP = 0x50b,
	INIT2INIT_QP = 0x50e,
	CREATE_DCT = 0x710,
	CREATE_RMP = 0x90c,
};

/* Every command, and every answer. */
#define IN_OPCODE 0x0, 16
#define IN_MODIFIER 0x30, 16
#define IN_NUMBER 0x48, 24
#define OUT_STATUS 0x0, 8
#define OUT_SYNDROME 0x20, 32
#define OUT_NUMBER 0x48, 24
enum { STATUS_BAD_OPCODE = 2, STATUS_BAD_PARAMETER = 3, STATUS_BAD_QP_STATE = 0x10 };
/* The bytes of a command that makes or moves something, without any list at its end. */
enum { COMMAND_SIZE = 0x110, ANSWER_SIZE = 0x10 };

/* QUERY_HCA_CAP. The modifier, without its lowest bit, picks a page. */
enum { CAP_PART = 0x10, CAP_GENERAL = 0, CAP_ATOMIC = 3 };
#define CAP_LOG_MAX_SRQ_SIZE 0x80, 8
#define CAP_LOG_MAX_QP_SIZE 0x88, 8
#define CAP_LOG_MAX_QP 0x9b, 5
#define CAP_LOG_MAX_CQ_SIZE 0xc8, 8
#define CAP_MAX_INDIRECTION 0x100, 8
#define CAP_FIXED_BUFFER_SIZE 0x108, 1
#define CAP_LOG_MAX_KLM_LIST 0x11a, 6
#define CAP_LOG_MAX_READS_DC 0x12a, 6
#define CAP_LOG_MAX_READS_QP 0x14a, 6
#define CAP_NUM_PORTS 0x1b8, 8
#define CAP_LOG_MAX_MESSAGE 0x1c3, 5
#define CAP_CQE_VERSION 0x1fc, 4
#define CAP_COMPACT_AV 0x200, 1
#define CAP_DCT 0x21a, 1
#define CAP_HAS_ATOMICS 0x21e, 1
#define CAP_CQ_IGNORE_OVERRUN 0x220, 1
#define CAP_UD 0x23d, 1
#define CAP_UC 0x23e, 1
#define CAP_RC 0x23f, 1
#define CAP_BLUE_FLAME 0x260, 1
#define CAP_LOG_BF_REGISTER 0x26b, 5
#define CAP_LOG_MAX_RMP 0x383, 5
#define ATOMIC_HOST_ENDIAN_8 0x40, 2
#define ATOMIC_OPERATIONS 0x90, 16
#define ATOMIC_SIZES_QP 0xb0, 16
#define ATOMIC_SIZES_DC 0xd0, 16

/* CREATE_MKEY */
enum { MKC_PART = 0x10, KLM_PART = 0x110, KLM_SIZE = 16 };
enum { MODE_MTT = 1, MODE_KLM = 2, MODE_KSM = 3 };
#define MKEY_ENTRIES 0x300, 32
#define MKEY_UMEM 0x320, 32
#define MKEY_UMEM_OFFSET 0x340, 64
#define MKC_ATOMIC 0x11, 1
#define MKC_REMOTE_WRITE 0x12, 1
#define MKC_REMOTE_READ 0x13, 1
#define MKC_LOCAL_WRITE 0x14, 1
#define MKC_LOCAL_READ 0x15, 1
#define MKC_MODE 0x16, 2
#define MKC_QP 0x20, 24
#define MKC_VARIANT 0x38, 8
#define MKC_PD 0x68, 24
#define MKC_START 0x80, 64
#define MKC_LENGTH 0xc0, 64
#define MKC_ENTRIES 0x1a0, 32
#define MKC_LOG_ENTITY_SIZE 0x1da, 6
#define KLM_LENGTH 0x0, 32
#define KLM_KEY 0x20, 32
#define KLM_ADDRESS 0x40, 64

/* CREATE_CQ */
enum { CQC_PART = 0x10 };
#define CQ_UMEM_OFFSET 0x280, 64
#define CQ_UMEM 0x2c0, 32
#define CQC_ENTRY_SIZE 0x8, 3
#define CQC_COLLAPSED 0xb, 1
#define CQC_IGNORE_OVERRUN 0xe, 1
#define CQC_DOORBELL_UMEM 0x20, 32
#define CQC_LOG_SIZE 0x63, 5
#define CQC_UAR 0x68, 24
#define CQC_EVENT_QUEUE 0xb8, 8
#define CQC_DOORBELL 0x1c0, 64

/* CREATE_RMP, which makes a shared receive queue */
enum { WQ_PART = 0x50, WQ_LINKED = 0, WQ_CYCLIC = 1 };
#define WQ_TYPE 0x0, 4
#define WQ_PD 0x48, 24
#define WQ_DOORBELL 0x80, 64
#define WQ_LOG_STRIDE 0x10c, 4
#define WQ_LOG_SIZE 0x11b, 5
#define WQ_DOORBELL_UMEM 0x140, 32
#define WQ_UMEM 0x160, 32
#define WQ_UMEM_OFFSET 0x180, 64

/* CREATE_QP, the changes of state, and the answer to QUERY_QP */
enum { QPC_PART = 0x18, SERVICE_RC = 0, SERVICE_UC = 1, SERVICE_UD = 2, SERVICE_DCI = 5 };
enum { RQ_OWN = 0, RQ_SHARED = 1 };
enum { PATH_MIGRATED = 3, TIMESTAMPS_DEFAULT = 1, ATOMICS_STANDARD = 1 };
enum { OPTION_READ = 1 << 1, OPTION_ATOMIC = 1 << 2, OPTION_WRITE = 1 << 3 };
#define QP_OPTIONS 0x80, 32
#define QP_UMEM_OFFSET 0x800, 64
#define QP_UMEM 0x840, 32
#define QPC_STATE 0x0, 4
#define QPC_SERVICE 0x8, 8
#define QPC_PATH_STATE 0x13, 2
#define QPC_PD 0x28, 24
#define QPC_MTU 0x40, 3
#define QPC_LOG_MAX_MESSAGE 0x43, 5
#define QPC_LOG_RQ_SIZE 0x49, 4
#define QPC_LOG_RQ_STRIDE 0x4d, 3
#define QPC_NO_SQ 0x50, 1
#define QPC_LOG_SQ_SIZE 0x51, 4
#define QPC_TIMESTAMPS 0x58, 2
#define QPC_UAR 0x68, 24
#define QPC_USER_INDEX 0x88, 24
#define QPC_REMOTE_QPN 0xa8, 24
#define QPC_GLOBAL 0xe8, 1
#define QPC_REMOTE_LID 0xf0, 16
#define QPC_ACK_TIMEOUT 0x100, 5
#define QPC_GID_INDEX 0x108, 8
#define QPC_HOP_LIMIT 0x118, 8
#define QPC_UDP_PORT 0x1d0, 16
#define QPC_PORT 0x1e8, 8
#define QPC_RETRY_COUNT 0x38d, 3
#define QPC_RNR_RETRY 0x390, 3
#define QPC_SEND_PSN 0x3c8, 24
#define QPC_SEND_CQ 0x3e8, 24
#define QPC_ATOMIC_MODE 0x48c, 4
#define QPC_READ 0x490, 1
#define QPC_WRITE 0x491, 1
#define QPC_ATOMIC 0x492, 1
#define QPC_MIN_RNR_NAK 0x4a3, 5
#define QPC_RECEIVE_PSN 0x4a8, 24
#define QPC_RECEIVE_CQ 0x4e8, 24
#define QPC_DOORBELL 0x500, 64
#define QPC_QKEY 0x540, 32
#define QPC_RQ_TYPE 0x565, 3
#define QPC_SRQ 0x568, 24
#define QPC_SQ_COUNTER 0x5a0, 16
#define QPC_ANSWER_TO_CQE 0x630, 8
#define QPC_SCATTER_TO_CQE 0x638, 8
#define QPC_DOORBELL_UMEM 0x720, 32
enum { QPC_REMOTE_GID_PART = 0x28, QPC_REMOTE_MAC_PART = 0x3e };

/* CREATE_DCT */
enum { DCTC_PART = 0x10 };
#define DCTC_USER_INDEX 0x28, 24
#define DCTC_CQ 0x48, 24
#define DCTC_READ 0x6c, 1
#define DCTC_WRITE 0x6d, 1
#define DCTC_ATOMIC 0x6e, 1
#define DCTC_SCATTER_TO_CQE 0x88, 8
#define DCTC_MIN_RNR_NAK 0x93, 5
#define DCTC_SRQ 0xa8, 24
#define DCTC_PD 0xc8, 24
#define DCTC_ACCESS_KEY 0x100, 64

static inline uint64_t prm_get64(const void *part, unsigned offset, unsigned width)
{
	const uint8_t *bytes = part;
	uint64_t value = 0;

	for (unsigned bit = offset; bit < offset + width; bit++)
		value = value << 1 | (bytes[bit / 8] >> (7 - bit % 8) & 1u);
	return value;
}

static inline uint32_t prm_get(const void *part, unsigned offset, unsigned width)
{
	return (uint32_t)prm_get64(part, offset, width);
}

/* The field must still be zero. */
static inline void prm_set(void *part, unsigned offset, unsigned width, uint64_t value)
{
	uint8_t *bytes = part;

	for (unsigned bit = offset + width; bit-- > offset; value >>= 1)
		bytes[bit / 8] |= (uint8_t)((value & 1) << (7 - bit % 8));
}
