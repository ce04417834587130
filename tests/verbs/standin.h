/*
 * A stand-in for libibverbs and a provider, which moves no data and checks no key. It shows what
 * the tracer does with each call, and says nothing about any real driver.
 *
 * A request completes as it is posted, unless the top of its wr_id asks for something else.
 */
#pragma once

#include <infiniband/verbs.h>

#define FAIL_WITH(status) ((uint64_t)(status) << 56)
#define NEVER_COMPLETE (UINT64_C(1) << 55)
#define COMPLETE_LATE (UINT64_C(1) << 54) /* By 40 ms. */
#define REFUSE (UINT64_C(1) << 53)
#define INTERRUPT (UINT64_C(1) << 52) /* SIGUSR2 is raised while it is posted. */

/* One post takes no more than this, whatever the queue was made for. */
enum { STANDIN_MAX_CHAIN = 1000, STANDIN_MAX_SGES = 32 };

/* A region of the first length cannot be registered, and one of the second cannot be released. */
enum { REFUSED_LENGTH = 7777, BUSY_LENGTH = 3333, STANDIN_MAX_MR = 1000 };

/* A context that the tracer does not hear of. */
struct ibv_context *standin_open_unseen(void);
/* Completes a request that was told never to. */
void standin_complete(struct ibv_cq *cq, struct ibv_wc completion);

/* What newer libraries have. The request is struct ibv_mr_init_attr. */
struct standin_mr_request {
	size_t length;
	int access;
	uint64_t comp_mask, iova;
	void *addr;
	int fd;
	uint64_t fd_offset;
};

struct ibv_mr *standin_reg_mr_ex(struct ibv_pd *pd,
				 struct standin_mr_request *request) __asm__("ibv_reg_mr_ex");
struct ibv_mr *standin_reg_buf_mr(struct ibv_pd *pd, void *buffer, void *addr, size_t length,
				  int access) __asm__("ibv_reg_buf_mr");
/* It refuses a size of 0. */
int efadv_query_cq(struct ibv_cq *cq, void *attr, uint32_t size);
struct ibv_context *mlx5dv_open_device(struct ibv_device *device, void *attr);
/* This puts another wr_complete in place, as the real one does. */
int mlx5dv_devx_qp_modify(struct ibv_qp *qp, const void *in, size_t inlen, void *out,
			  size_t outlen);
/* Unlike the real ones, these two cannot give QP numbers. They round the size up in place. */
struct ibv_cq_ex *mlx5dv_create_cq(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr,
				   void *own);
struct ibv_cq_ex *efadv_create_cq(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr,
				  void *own, uint32_t size);
