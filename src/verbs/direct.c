/* The providers' own interfaces. Their queues are followed as far as they use libibverbs. */
#include "verbs/cq.h"
#include "verbs/notes.h"
#include "verbs/qp.h"

enum { MLX5_OBJECT_QP = 1, MLX5_OBJECT_CQ = 2, MLX5_OBJECT_SRQ = 4 };

struct ibv_context *hook_mlx5dv_open_device(struct ibv_device *device, void *attr)
{
	struct ibv_context *verbs = CALL_OR_NULL(mlx5dv_open_device, device, attr);

	if (verbs)
		note(NOTE_DIRECT_VERBS);
	return context_opened("mlx5dv_open_device", device, verbs);
}

/* This gives the program the address of a queue's memory. */
int hook_mlx5dv_init_obj(void *objects, uint64_t types)
{
	int error = REAL(mlx5dv_init_obj) ? REAL(mlx5dv_init_obj)(objects, types) : EOPNOTSUPP;

	if (!error && (types & (MLX5_OBJECT_QP | MLX5_OBJECT_CQ | MLX5_OBJECT_SRQ)))
		note(NOTE_DIRECT_VERBS);
	return error;
}

static void *noting(enum note cause, void *made)
{
	if (made)
		note(cause);
	return made;
}

void *hook_mlx5dv_qp_ex_from_ibv_qp_ex(struct ibv_qp_ex *qp)
{
	return noting(NOTE_DIRECT_VERBS, CALL_OR_NULL(mlx5dv_qp_ex_from_ibv_qp_ex, qp));
}

void *hook_mlx5dv_devx_umem_reg(struct ibv_context *verbs, void *addr, size_t size, uint32_t access)
{
	return noting(NOTE_DIRECT_MEMORY,
		      CALL_OR_NULL(mlx5dv_devx_umem_reg, verbs, addr, size, access));
}

void *hook_mlx5dv_devx_umem_reg_ex(struct ibv_context *verbs, void *attr)
{
	return noting(NOTE_DIRECT_MEMORY, CALL_OR_NULL(mlx5dv_devx_umem_reg_ex, verbs, attr));
}

static struct ibv_cq_ex *create_mlx5_cq(const struct cq_order *order,
					struct ibv_cq_init_attr_ex *attr)
{
	return CALL_OR_NULL(mlx5dv_create_cq, order->verbs, attr, order->vendor_attr);
}

struct ibv_cq_ex *hook_mlx5dv_create_cq(struct ibv_context *verbs, struct ibv_cq_init_attr_ex *attr,
					void *mlx5_attr)
{
	return cq_create_extended(
		&(struct cq_order){ "mlx5dv_create_cq", create_mlx5_cq, verbs, mlx5_attr, 0 },
		attr);
}

struct ibv_qp *hook_mlx5dv_create_qp(struct ibv_context *verbs, struct ibv_qp_init_attr_ex *attr,
				     void *mlx5_attr)
{
	return qp_made_extended("mlx5dv_create_qp", verbs,
				CALL_OR_NULL(mlx5dv_create_qp, verbs, attr, mlx5_attr), attr);
}

static struct ibv_cq_ex *create_efa_cq(const struct cq_order *order,
				       struct ibv_cq_init_attr_ex *attr)
{
	return CALL_OR_NULL(efadv_create_cq, order->verbs, attr, order->vendor_attr,
			    order->vendor_size);
}

struct ibv_cq_ex *hook_efadv_create_cq(struct ibv_context *verbs, struct ibv_cq_init_attr_ex *attr,
				       void *efa_attr, uint32_t size)
{
	return cq_create_extended(
		&(struct cq_order){ "efadv_create_cq", create_efa_cq, verbs, efa_attr, size },
		attr);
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
				CALL_OR_NULL(efadv_create_qp_ex, verbs, attr, efa_attr, size),
				attr);
}
