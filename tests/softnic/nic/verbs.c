#include "verbs.h"

#include "event.h"
#include "system.h"

/* The commands and answers for a QP and for an SRQ have one layout. */
static int destroy_queue(struct command *command, enum kind kind)
{
	const struct ib_uverbs_destroy_qp *in = command->in;
	struct object *object = object_of(command->context, kind, in->qp_handle);

	if (object && !object->users)
		((struct ib_uverbs_destroy_qp_resp *)command->out)->events_reported =
			event_retire(object);
	return object_destroy(object);
}

static int destroy_plain(struct command *command, enum kind kind)
{
	return object_destroy(object_of(command->context, kind, *(const uint32_t *)command->in));
}

int verbs_serve(uint32_t number, struct command *command)
{
	/* An old command to create a queue is the extended one, after a pointer to its answer. */
	const void *extended =
		(const uint64_t *)command->in + !(number & IB_USER_VERBS_CMD_FLAG_EXTENDED);

	switch (number & IB_USER_VERBS_CMD_COMMAND_MASK) {
	case IB_USER_VERBS_CMD_GET_CONTEXT:
		return verbs_get_context(command);
	case IB_USER_VERBS_CMD_QUERY_DEVICE:
		return verbs_query_device(command);
	case IB_USER_VERBS_CMD_QUERY_PORT:
		return verbs_query_port(command);
	case IB_USER_VERBS_CMD_ALLOC_PD:
		return verbs_alloc_pd(command);
	case IB_USER_VERBS_CMD_DEALLOC_PD:
		return destroy_plain(command, PD);
	case IB_USER_VERBS_CMD_CREATE_AH:
		return verbs_create_ah(command);
	case IB_USER_VERBS_CMD_DESTROY_AH:
		return destroy_plain(command, ADDRESS);
	case IB_USER_VERBS_CMD_REG_MR:
		return verbs_reg_mr(command);
	case IB_USER_VERBS_CMD_DEREG_MR:
		return verbs_dereg_mr(command);
	case IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL:
		return verbs_create_comp_channel(command);
	case IB_USER_VERBS_CMD_CREATE_CQ:
		return verbs_create_cq(command, extended);
	case IB_USER_VERBS_CMD_DESTROY_CQ:
		return verbs_destroy_cq(command);
	case IB_USER_VERBS_CMD_CREATE_SRQ:
		return verbs_create_srq(command);
	case IB_USER_VERBS_CMD_CREATE_XSRQ:
		return verbs_create_typed_srq(command);
	case IB_USER_VERBS_CMD_MODIFY_SRQ:
		return verbs_modify_srq(command);
	case IB_USER_VERBS_CMD_QUERY_SRQ:
		return verbs_query_srq(command);
	case IB_USER_VERBS_CMD_DESTROY_SRQ:
		return destroy_queue(command, SRQ);
	case IB_USER_VERBS_CMD_CREATE_QP:
		return verbs_create_qp(command, extended);
	case IB_USER_VERBS_CMD_MODIFY_QP:
		return verbs_modify_qp(command);
	case IB_USER_VERBS_CMD_QUERY_QP:
		return verbs_query_qp(command);
	case IB_USER_VERBS_CMD_DESTROY_QP:
		return destroy_queue(command, QP);
	default:
		trace("verbs command %#x is not supported", number);
		return EOPNOTSUPP;
	}
}
