/* EFA's own interface. Its queues are followed as far as they use libibverbs. */
#include "verbs/cq.h"
#include "verbs/notes.h"
#include "verbs/qp.h"

static struct ibv_cq_ex *create_cq(const struct cq_order *order, struct ibv_cq_init_attr_ex *attr)
{
	return CALL_OR_NULL(efadv_create_cq, order->verbs, attr, order->vendor_attr,
			    order->vendor_size);
}

struct ibv_cq_ex *hook_efadv_create_cq(struct ibv_context *verbs, struct ibv_cq_init_attr_ex *attr,
				       void *efa_attr, uint32_t size)
{
	return cq_create_extended(
		&(struct cq_order){ "efadv_create_cq", create_cq, verbs, efa_attr, size }, attr);
}

struct ibv_qp *hook_efadv_create_driver_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr,
					   uint32_t type)
{
	return qp_made("efadv_create_driver_qp", pd->context,
		       CALL_OR_NULL(efadv_create_driver_qp, pd, attr, type), attr);
}

struct ibv_qp *hook_efadv_create_qp_ex(struct ibv_context *verbs, struct ibv_qp_init_attr_ex *attr,
				       void *efa_attr, uint32_t size)
{
	return qp_made_extended("efadv_create_qp_ex", verbs,
				CALL_OR_NULL(efadv_create_qp_ex, verbs, attr, efa_attr, size), attr,
				0);
}

static int handed_over(int error)
{
	KEEP_ERRNO;

	if (!error)
		note(NOTE_EFA_DIRECT);
	return error;
}

/* These two give the program the address of a queue's memory. */
int hook_efadv_query_qp_wqs(struct ibv_qp *qp, void *sends, void *receives, uint32_t size)
{
	return handed_over(CALL_OR_ERROR(efadv_query_qp_wqs, qp, sends, receives, size));
}

int hook_efadv_query_cq(struct ibv_cq *cq, void *attr, uint32_t size)
{
	return handed_over(CALL_OR_ERROR(efadv_query_cq, cq, attr, size));
}
