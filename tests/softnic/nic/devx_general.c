/* The commands that name no object: what the device can do. */
#include "device.h"
#include "devx.h"

enum { LOG_MAX_KLM_LIST = 16, PLAIN_AND_MASKED_ATOMICS = 0xf };
enum { ATOMIC_SIZES = sizeof(uint32_t) | sizeof(uint64_t) };

static void describe_device(void *page)
{
	prm_set(page, CAP_LOG_MAX_SRQ_SIZE, LOG_MAX_QUEUE);
	prm_set(page, CAP_LOG_MAX_QP_SIZE, LOG_MAX_QUEUE);
	prm_set(page, CAP_LOG_MAX_QP, INDEX_BITS);
	prm_set(page, CAP_LOG_MAX_CQ_SIZE, LOG_MAX_CQ);
	prm_set(page, CAP_MAX_INDIRECTION, MAX_INDIRECTION);
	prm_set(page, CAP_FIXED_BUFFER_SIZE, 1);
	prm_set(page, CAP_LOG_MAX_KLM_LIST, LOG_MAX_KLM_LIST);
	prm_set(page, CAP_LOG_MAX_READS_DC, LOG_MAX_READS);
	prm_set(page, CAP_LOG_MAX_READS_QP, LOG_MAX_READS);
	prm_set(page, CAP_NUM_PORTS, 1);
	prm_set(page, CAP_LOG_MAX_MESSAGE, LOG_MAX_MESSAGE);
	prm_set(page, CAP_CQE_VERSION, 1);
	prm_set(page, CAP_COMPACT_AV, 1);
	prm_set(page, CAP_DCT, 1);
	prm_set(page, CAP_HAS_ATOMICS, 1);
	prm_set(page, CAP_CQ_IGNORE_OVERRUN, 1);
	prm_set(page, CAP_UD, 1);
	prm_set(page, CAP_UC, 1);
	prm_set(page, CAP_RC, 1);
	prm_set(page, CAP_BLUE_FLAME, 1);
	prm_set(page, CAP_LOG_BF_REGISTER, LOG_BLUE_FLAME);
	prm_set(page, CAP_LOG_MAX_RMP, INDEX_BITS);
}

static void describe_atomics(void *page)
{
	prm_set(page, ATOMIC_HOST_ENDIAN_8, 1);
	prm_set(page, ATOMIC_OPERATIONS, PLAIN_AND_MASKED_ATOMICS);
	prm_set(page, ATOMIC_SIZES_QP, ATOMIC_SIZES);
	prm_set(page, ATOMIC_SIZES_DC, ATOMIC_SIZES);
}

int devx_general(struct command *command)
{
	unsigned page = prm_get(command->in, IN_MODIFIER) >> 1;

	if (prm_get(command->in, IN_OPCODE) != QUERY_HCA_CAP)
		return devx_refuse(command, STATUS_BAD_OPCODE);
	if (page == CAP_GENERAL)
		describe_device((uint8_t *)command->out + CAP_PART);
	else if (page == CAP_ATOMIC)
		describe_atomics((uint8_t *)command->out + CAP_PART);
	return 0;
}
