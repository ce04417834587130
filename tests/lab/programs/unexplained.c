// Link with: rig/rig.c -libverbs
/*
 * Usage: unexplained refused | unexplained COMMAND
 * Fails in ways that its own completion does not explain. It is the target of a Write that is
 * refused, or runs COMMAND, reads the port event that follows, and writes to a QP that is not
 * there.
 */
#include <stdlib.h>
#include <string.h>

#include "rig/rig.h"

enum { NO_SUCH_NUMBER = 0x999 };

static enum ibv_wc_status refuse_a_write(const struct rig *rig, const struct ibv_mr *mr)
{
	struct rig unpolled = { rig->context, rig->pd,
				ibv_create_cq(rig->context, 4, NULL, NULL, 0) };
	struct ibv_qp *target = rig_qp(rig), *writer = rig_qp(&unpolled);
	struct ibv_sge sge = { (uintptr_t)mr->addr, 64, mr->lkey };
	struct ibv_recv_wr *bad_receive, receive = { .sg_list = &sge, .num_sge = 1 };
	struct ibv_send_wr *bad_write, write = { .sg_list = &sge,
						 .num_sge = 1,
						 .opcode = IBV_WR_RDMA_WRITE,
						 .wr.rdma = { sge.addr, ~mr->rkey } };

	rig_connect(target, writer->qp_num);
	rig_connect(writer, target->qp_num);
	MUST(!ibv_post_recv(target, &receive, &bad_receive));
	MUST(!ibv_post_send(writer, &write, &bad_write));

	enum ibv_wc_status status = rig_await(rig->cq);

	MUST(!ibv_destroy_qp(target));
	return status;
}

static enum ibv_wc_status write_after(const char *command, const struct rig *rig,
				      const struct ibv_mr *mr)
{
	struct ibv_qp *qp = rig_qp(rig);
	struct ibv_async_event event;

	rig_connect(qp, NO_SUCH_NUMBER);
	MUST(!system(command)); /* NOLINT(cert-env33-c): the scenario's own. */
	MUST(!ibv_get_async_event(rig->context, &event));
	ibv_ack_async_event(&event);
	tell("event", event.event_type);
	return rig_write(qp, mr, target_of(mr));
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;

	struct rig rig = rig_open();
	struct ibv_mr *mr = rig_region(&rig);

	tell("status", strcmp(argv[1], "refused") ? write_after(argv[1], &rig, mr)
						  : refuse_a_write(&rig, mr));
	return ibv_dereg_mr(mr);
}
