/* One program three ways: linked with libibverbs, or loading it and using dlsym or dlvsym. */
#include <dlfcn.h>
#include <string.h>

#include "standin.h"

#ifdef LINKED
#define VERB(name) (name)
#else
#define VERB(name) ((__typeof__(name) *)find(#name, count > 1))

static void *find(const char *name, int by_version)
{
	void *library = dlopen("libibverbs.so.1", RTLD_NOW | RTLD_LOCAL);

	return by_version ? dlvsym(library, name, "IBVERBS_1.1") : dlsym(library, name);
}
#endif

int main(int count, char **arguments)
{
	static char memory[64];
	struct ibv_context *context = VERB(ibv_open_device)(NULL);
	struct ibv_pd *pd = VERB(ibv_alloc_pd)(context);
	struct ibv_cq *cq = VERB(ibv_create_cq)(context, 16, NULL, NULL, 0);
	struct ibv_qp_init_attr attr = { .send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC };
	struct ibv_qp *qp = VERB(ibv_create_qp)(pd, &attr);
	struct ibv_mr *mr = VERB(ibv_reg_mr)(pd, memory, sizeof(memory), 0);
	struct ibv_sge sge = { (uintptr_t)memory, 8, mr->lkey };
	struct ibv_send_wr *bad, wr = { .wr_id = FAIL_WITH(4), .sg_list = &sge, .num_sge = 1 };
	struct ibv_wc completion;

	VERB(ibv_dereg_mr)(mr);
	ibv_post_send(qp, &wr, &bad);
	ibv_poll_cq(cq, 1, &completion);
	return VERB(ibv_destroy_qp)(qp);
}
