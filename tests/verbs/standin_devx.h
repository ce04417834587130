/* The stand-in's DEVX only hands out numbers. The program plays the NIC in its own rings. */
#pragma once

#include <infiniband/verbs.h>
#include <sys/types.h>

enum { STANDIN_UMEM_LIMIT = 1 << 30, STANDIN_UMEM_IS_DMA_BUF = 1 };

struct standin_umem_request {
	void *addr;
	size_t size;
	uint32_t access;
	uint64_t page_sizes, comp_mask;
	int fd;
};

/* These give the umem's id. One of STANDIN_UMEM_LIMIT bytes or more gets ENOMEM. */
uint32_t *mlx5dv_devx_umem_reg(struct ibv_context *context, void *addr, size_t size,
			       uint32_t access);
uint32_t *mlx5dv_devx_umem_reg_ex(struct ibv_context *context,
				  struct standin_umem_request *request);

void *mlx5dv_devx_obj_create(struct ibv_context *context, const void *in, size_t inlen, void *out,
			     size_t outlen);
int mlx5dv_devx_obj_modify(void *object, const void *in, size_t inlen, void *out, size_t outlen);
int mlx5dv_devx_obj_destroy(void *object);

/* The "channel" is the event itself. */
ssize_t mlx5dv_devx_get_event(void *channel, void *event, size_t room);
