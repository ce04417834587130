#include "queues.h"

#include <limits.h>

#include "dice.h"
#include "idle_qps.h"
#include "log.h"
#include "pool.h"

void make_channel(void)
{
	struct object *slot = vacancy(CHANNEL);

	if (slot)
		slot->verbs = MAKE(ibv_create_comp_channel, pool_context);
}

static struct ibv_cq *make_extended_cq(int size, struct ibv_comp_channel *channel, int vector)
{
	struct ibv_cq_init_attr_ex wanted = {
		.cqe = (uint32_t)size,
		.channel = channel,
		.comp_vector = (uint32_t)vector,
		.wc_flags = (unsigned)ONE_OF(0, IBV_WC_EX_WITH_BYTE_LEN, IBV_WC_STANDARD_FLAGS,
					     IBV_WC_EX_WITH_COMPLETION_TIMESTAMP),
	};
	struct ibv_cq_ex *cq = MAKE(ibv_create_cq_ex, pool_context, &wanted);

	detail("cqe=%u wc_flags=%#lx", wanted.cqe, wanted.wc_flags);
	return ibv_cq_ex_to_cq(cq);
}

void make_cq(void)
{
	struct object *slot = vacancy(CQ);
	struct ibv_comp_channel *channel = one_in(2) ? any(CHANNEL) : NULL;
	int size = ONE_OF(1, 7, 16, 100, 100, 0, INT_MAX), vector = one_in(8) ? 9999 : 0;

	if (!slot)
		return;

	struct ibv_cq *cq =
		one_in(2) ? make_extended_cq(size, channel, vector)
			  : MAKE(ibv_create_cq, pool_context, size, slot, channel, vector);

	if (cq)
		detail("cqe=%d has_owner=%d", cq->cqe, cq->cq_context == slot);
	slot->verbs = cq;
}

void use_cq(void)
{
	struct object *object = any_object(CQ);
	struct ibv_wc completions[4];

	if (!object)
		return;

	struct ibv_cq *cq = object->verbs;
	int wanted = ONE_OF(1, 4, 0, -1), size = ONE_OF(2, 64, -1);

	errno = UNTOUCHED;
	if (object->unsettled)
		log_status("ibv_poll_cq", ibv_poll_cq(cq, wanted, completions) < 0);
	else if (one_in(2))
		log_count("ibv_poll_cq", ibv_poll_cq(cq, wanted, completions));
	else if (one_in(2))
		CALL(ibv_req_notify_cq, cq, one_in(2));
	else if (!CALL(ibv_resize_cq, cq, size))
		detail("cqe=%d", cq->cqe);
}

static void describe_srq(const struct ibv_srq_attr *attr)
{
	detail("max_wr=%u max_sge=%u limit=%u", attr->max_wr, attr->max_sge, attr->srq_limit);
}

void make_srq(void)
{
	struct object *slot = vacancy(SRQ);
	struct ibv_srq_init_attr plain = {
		.attr = { .max_wr = (uint32_t)ONE_OF(1, 5, 16, 16, 0, INT_MAX),
			  .max_sge = (uint32_t)ONE_OF(2, 2, 4, 4, 9999) },
	};
	struct ibv_srq_init_attr_ex extended = {
		.attr = plain.attr,
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD,
		.srq_type = IBV_SRQT_BASIC,
		.pd = any(PD),
	};

	if (!slot || !extended.pd)
		return;
	if (one_in(2)) {
		slot->verbs = MAKE(ibv_create_srq, extended.pd, &plain);
		describe_srq(&plain.attr);
		return;
	}
	/* Without this, the header's own function would call ibv_create_srq. */
	if (one_in(2) && (extended.cq = any(CQ)))
		extended.comp_mask |= IBV_SRQ_INIT_ATTR_CQ;
	slot->verbs = MAKE(ibv_create_srq_ex, pool_context, &extended);
	describe_srq(&extended.attr);
}

void use_srq(void)
{
	struct ibv_srq *srq = any(SRQ);
	struct ibv_srq_attr attr = { .srq_limit = (uint32_t)ONE_OF(0, 1, 9999) };

	if (!srq)
		return;
	if (!one_in(4)) {
		post_odd_receives(NULL, srq, any_bytes());
		return;
	}
	CALL(ibv_modify_srq, srq, &attr, IBV_SRQ_LIMIT);
	if (!CALL(ibv_query_srq, srq, &attr))
		describe_srq(&attr);
}
