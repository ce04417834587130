#include "idle_qps.h"

#include <limits.h>

#include "batches.h"
#include "dice.h"
#include "log.h"
#include "pool.h"

enum { NO_SUCH_QP = 0xfffff0, NO_SUCH_KEY = 0xabcdef01 };

struct ibv_qp *create_qp(struct ibv_qp_init_attr_ex *wanted)
{
	struct ibv_qp *qp = wanted->comp_mask ? MAKE(ibv_create_qp_ex, wanted->pd->context, wanted)
					      : MAKE(ibv_create_qp, wanted->pd,
						     (struct ibv_qp_init_attr *)wanted);
	const struct ibv_qp_cap *cap = &wanted->cap;

	detail("qp_type=%d depths=%u,%u sges=%u,%u inline=%u", wanted->qp_type, cap->max_send_wr,
	       cap->max_recv_wr, cap->max_send_sge, cap->max_recv_sge, cap->max_inline_data);
	return qp;
}

static void spoil_creation(struct ibv_qp_init_attr_ex *wanted)
{
	switch (roll(4)) {
	case 0:
		wanted->cap.max_send_wr = INT_MAX;
		break;
	case 1:
		wanted->cap.max_send_sge = 9999;
		break;
	case 2:
		wanted->cap.max_inline_data = 1 << 20;
		break;
	default:
		wanted->comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
		wanted->send_ops_flags = IBV_QP_EX_WITH_TSO;
	}
}

void make_qp(void)
{
	struct object *slot = vacancy(QP);
	struct ibv_qp_init_attr_ex wanted = {
		.qp_type = ONE_OF(IBV_QPT_RC, IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD),
		.pd = any(PD),
		.send_cq = any(CQ),
		.recv_cq = any(CQ),
		.srq = one_in(3) ? any(SRQ) : NULL,
		.cap = { 1 + roll(20), 1 + roll(20), 2 + roll(3), 1 + roll(3), 32 + roll(100) },
		.sq_sig_all = one_in(2),
	};

	if (!slot || !wanted.pd || !wanted.send_cq)
		return;
	if (one_in(2)) {
		wanted.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
		wanted.send_ops_flags = builders_for(wanted.qp_type);
		if (wanted.qp_type == IBV_QPT_RC && !one_in(3))
			wanted.send_ops_flags |= IBV_QP_EX_WITH_ATOMIC_WRITE;
	}
	if (one_in(5))
		spoil_creation(&wanted);
	if (!(slot->verbs = create_qp(&wanted)))
		return;
	slot->builders = wanted.send_ops_flags;
	if (wanted.qp_type == IBV_QPT_UD) {
		struct ibv_qp_attr path = path_to(pool_context, NO_SUCH_QP);

		MUST(slot->ah = MAKE(ibv_create_ah, wanted.pd, &path.ah_attr));
	}
}

static enum ibv_qp_state next_state(const struct object *object)
{
	const struct ibv_qp *qp = object->verbs;

	/* Every state may go to these two. */
	if (object->unsettled)
		return ONE_OF(IBV_QPS_RESET, IBV_QPS_ERR);
	if (qp->state < IBV_QPS_RTS && !one_in(4))
		return qp->state + 1;

	enum ibv_qp_state state = roll(IBV_QPS_UNKNOWN + 1);

	/* Draining would carry out the sends. */
	return state == IBV_QPS_SQD && object->has_sends ? IBV_QPS_RESET : state;
}

static void spoil_change(struct ibv_qp_attr *attr, int *mask)
{
	if (one_in(2)) {
		*mask ^= ONE_OF(IBV_QP_PORT, IBV_QP_QKEY, IBV_QP_AV, IBV_QP_DEST_QPN, IBV_QP_SQ_PSN,
				IBV_QP_TIMEOUT, IBV_QP_CAP, 1 << 30);
		return;
	}
	attr->port_num = 9;
	attr->ah_attr.grh.sgid_index = 200;
	attr->max_rd_atomic = 255;
}

static void describe_qp(struct ibv_qp *qp)
{
	struct ibv_qp_attr attr;
	struct ibv_qp_init_attr created;

	if (!CALL(ibv_query_qp, qp, &attr, IBV_QP_STATE | IBV_QP_ACCESS_FLAGS, &created))
		detail("state=%d access=%#x timeout=%u signals_all=%d", attr.qp_state,
		       attr.qp_access_flags, attr.timeout, created.sq_sig_all);
}

void modify_qp(void)
{
	struct object *object = any_object(QP);

	if (!object)
		return;

	struct ibv_qp *qp = object->verbs;
	struct ibv_qp_attr attr = path_to(pool_context, NO_SUCH_QP);

	attr.qp_state = next_state(object);

	int mask = mask_for(qp->qp_type, attr.qp_state);

	if (one_in(5))
		spoil_change(&attr, &mask);
	CALL(ibv_modify_qp, qp, &attr, mask);
	detail("asked=%d mask=%#x state=%d", attr.qp_state, mask, qp->state);
	if (qp->state > IBV_QPS_RTS) {
		object->unsettled = true;
		object_of(CQ, qp->send_cq)->unsettled = true;
		object_of(CQ, qp->recv_cq)->unsettled = true;
	}
	if (!object->unsettled && one_in(3))
		describe_qp(qp);
}

struct ibv_sge any_bytes(void)
{
	const struct ibv_mr *mr = one_in(4) ? NULL : any(MR);

	if (!mr)
		return (struct ibv_sge){ PAGE, PAGE, NO_SUCH_KEY };
	return (struct ibv_sge){ (uintptr_t)mr->addr, PAGE, mr->lkey };
}

static void interrupt_a_batch(struct object *object, const struct route *route)
{
	struct sends sends = { 0 };
	struct ibv_qp_attr reset = { .qp_state = IBV_QPS_RESET };
	bool writes_atomically = object->builders & IBV_QP_EX_WITH_ATOMIC_WRITE;

	add_send(&sends, route, writes_atomically ? IBV_WR_ATOMIC_WRITE : IBV_WR_SEND);
	start_batch(route->qp, &sends);
	if (one_in(2)) {
		detail("batch=destroyed");
		destroy_object(QP, object);
		return;
	}
	detail("batch=reset");
	post_odd_receives(route->qp, NULL, route->local);
	CALL(ibv_modify_qp, route->qp, &reset, IBV_QP_STATE);
	DO(ibv_wr_abort, ibv_qp_to_qp_ex(route->qp));
}

void post_to_qp(void)
{
	struct object *object = any_object(QP);

	if (!object || object->unsettled)
		return;

	struct route route = { .qp = object->verbs,
			       .builders = object->builders,
			       .local = any_bytes(),
			       .remote = { PAGE, NO_SUCH_KEY },
			       .ah = object->ah,
			       .peer = NO_SUCH_QP };

	if (route.builders && one_in(4)) {
		interrupt_a_batch(object, &route);
	} else if (route.qp->state < IBV_QPS_RTS && one_in(2)) {
		object->has_sends = true;
		post_odd_sends(&route);
	} else {
		post_odd_receives(route.qp, NULL, route.local);
	}
}
