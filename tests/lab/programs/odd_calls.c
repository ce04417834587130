// Link with: rig/rig.c -libverbs
/*
 * Usage: odd_calls rereg|cyclic-chain|destroy-in-batch
 * Makes a call that is easy to disturb from in front of libibverbs, and tells what came of it.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "rig/rig.h"

/* libibverbs refuses access flags unless they are to change, so these must arrive as 0. */
static void move_to_another_pd(const struct rig *rig)
{
	struct ibv_mr *mr = rig_region(rig);
	struct ibv_pd *other = ibv_alloc_pd(rig->context);
	int result = ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_PD, other, NULL, 0, 0), error = errno;

	tell("result", result);
	tell("errno", error);
	MUST(!ibv_dereg_mr(mr));
}

/* Only the full queue ends this chain. */
static void post_a_cycle(const struct rig *rig)
{
	struct ibv_srq_init_attr wanted = { .attr = { .max_wr = 8, .max_sge = 1 } };
	struct ibv_srq *srq = ibv_create_srq(rig->pd, &wanted);
	struct ibv_recv_wr *bad, request = { .next = &request };

	MUST(srq);
	tell("error", abs(ibv_post_srq_recv(srq, &request, &bad)));
}

/* As an error path does, which then connects again. */
static void destroy_in_batch(const struct rig *rig)
{
	struct ibv_mr *mr = rig_region(rig);
	struct ibv_qp *qp = rig_loop(rig);

	ibv_wr_start(ibv_qp_to_qp_ex(qp));
	MUST(!ibv_destroy_qp(qp));
	tell("status", rig_write(rig_loop(rig), mr, target_of(mr)));
	MUST(!ibv_dereg_mr(mr));
}

int main(int argc, char **argv)
{
	const char *name = argc == 2 ? argv[1] : "";
	struct rig rig = rig_open();

	if (!strcmp(name, "rereg"))
		move_to_another_pd(&rig);
	else if (!strcmp(name, "cyclic-chain"))
		post_a_cycle(&rig);
	else if (!strcmp(name, "destroy-in-batch"))
		destroy_in_batch(&rig);
	else
		return 2;
	return 0;
}
