/* mlx5's own ways to make the objects of libibverbs, and to learn where their rings are. */
#include <infiniband/mlx5dv.h>

#include "verbs/cq.h"
#include "verbs/direct.h"
#include "verbs/notes.h"
#include "verbs/qp.h"
#include "verbs/rings.h"

struct ibv_context *hook_mlx5dv_open_device(struct ibv_device *device, void *attr)
{
	return context_opened("mlx5dv_open_device", device,
			      CALL_OR_NULL(mlx5dv_open_device, device, attr));
}

static struct ibv_cq_ex *create_cq(const struct cq_order *order, struct ibv_cq_init_attr_ex *attr)
{
	return CALL_OR_NULL(mlx5dv_create_cq, order->verbs, attr, order->vendor_attr);
}

struct ibv_cq_ex *hook_mlx5dv_create_cq(struct ibv_context *verbs, struct ibv_cq_init_attr_ex *attr,
					void *mlx5_attr)
{
	return cq_create_extended(
		&(struct cq_order){ "mlx5dv_create_cq", create_cq, verbs, mlx5_attr, 0 }, attr);
}

static uint32_t dc_type_of(const struct mlx5dv_qp_init_attr *attr)
{
	if (!attr || !(attr->comp_mask & MLX5DV_QP_INIT_ATTR_MASK_DC))
		return 0;
	return attr->dc_init_attr.dc_type == MLX5DV_DCTYPE_DCT ? QPT_DCT : QPT_DCI;
}

struct ibv_qp *hook_mlx5dv_create_qp(struct ibv_context *verbs, struct ibv_qp_init_attr_ex *attr,
				     void *mlx5_attr)
{
	struct ibv_qp *qp = CALL_OR_NULL(mlx5dv_create_qp, verbs, attr, mlx5_attr);

	return qp_made_extended("mlx5dv_create_qp", verbs, qp, attr,
				qp && qp->qp_type == IBV_QPT_DRIVER ? dc_type_of(mlx5_attr) : 0);
}

void *hook_mlx5dv_qp_ex_from_ibv_qp_ex(struct ibv_qp_ex *qp)
{
	void *builders = CALL_OR_NULL(mlx5dv_qp_ex_from_ibv_qp_ex, qp);

	if (builders)
		note(NOTE_VENDOR_BUILDERS);
	return builders;
}

/* The tracer does not hear of a PD's end, so a pointer may be another object's by now. */
static void name_object(struct ibv_context *verbs, const void *handle,
			const struct direct_facts *facts)
{
	struct direct_object *known = direct_object_of(handle);

	if (known && known->facts.kind == facts->kind && known->facts.number == facts->number &&
	    !domains_differ(known->facts.domain, facts->domain) &&
	    known->facts.domain.handle == facts->domain.handle)
		return;
	direct_add(verbs, handle, facts);
	if (known)
		direct_remove(known);
}

static void expose_cq(struct ibv_cq *verbs, const struct mlx5dv_cq *ring)
{
	struct cq *cq = cq_of(verbs);

	if (!cq || cq->is_inherited)
		return;
	cq->is_exposed = true;
	name_object(verbs->context, verbs,
		    &(struct direct_facts){ .kind = DIRECT_CQ, .number = ring->cqn });
	rings_add_cq(cq->context, (uintptr_t)verbs,
		     &(struct cq_layout){ .buffer = (uintptr_t)ring->buf,
					  .doorbell = (uintptr_t)ring->dbrec,
					  .entries = ring->cqe_cnt,
					  .entry_size = ring->cqe_size,
					  .ignores_overrun = cq->size == UINT32_MAX });
}

static void expose_srq(struct ibv_srq *verbs, const struct mlx5dv_srq *ring)
{
	name_object(verbs->context, verbs,
		    &(struct direct_facts){
			    .kind = DIRECT_SRQ,
			    .number = ring->comp_mask & MLX5DV_SRQ_MASK_SRQN ? ring->srqn : 0,
			    .domain = domain_of(verbs->pd),
			    .receives = { .buffer = (uintptr_t)ring->buf,
					  .stride = ring->stride,
					  .is_shared = true } });
}

static void expose_qp(struct ibv_qp *verbs, const struct mlx5dv_qp *ring)
{
	const struct qp *qp = qp_of(verbs);

	if (!qp || !qp->sends.requests || !qp->sends.qpn)
		return;

	const struct direct_object *srq = direct_object_of(verbs->srq);
	const struct qp_identity identity = qp_identity_of(qp);
	const struct connection connection = qp_connection(qp);
	struct qp_rings rings = {
		.sends = { .buffer = (uintptr_t)ring->sq.buf,
			   .doorbell = (uintptr_t)(ring->dbrec + MLX5_SND_DBR),
			   .blocks = ring->sq.wqe_cnt },
		.verbs_posts = &qp->sends.tail,
	};

	if (srq && srq->facts.kind == DIRECT_SRQ)
		rings.receives = srq->facts.receives;
	else if (!verbs->srq && ring->rq.wqe_cnt)
		rings.receives = (struct receive_layout){ .buffer = (uintptr_t)ring->rq.buf,
							  .entries = ring->rq.wqe_cnt,
							  .stride = ring->rq.stride };
	rings_add_qp(qp->context, &identity, &connection, &rings);
}

int hook_mlx5dv_init_obj(void *objects, uint64_t types)
{
	const struct mlx5dv_obj *given = objects;
	int error = CALL_OR_ERROR(mlx5dv_init_obj, objects, types);
	KEEP_ERRNO;

	if (error)
		return error;
	if (types & MLX5DV_OBJ_PD)
		name_object(given->pd.in->context, given->pd.in,
			    &(struct direct_facts){ .kind = DIRECT_PD,
						    .number = given->pd.out->pdn,
						    .domain = domain_of(given->pd.in) });
	if (types & MLX5DV_OBJ_CQ)
		expose_cq(given->cq.in, given->cq.out);
	if (types & MLX5DV_OBJ_SRQ)
		expose_srq(given->srq.in, given->srq.out);
	if (types & MLX5DV_OBJ_QP)
		expose_qp(given->qp.in, given->qp.out);
	return 0;
}
