#include "verbs/srq.h"

#include "verbs/async.h"
#include "verbs/direct.h"
#include "verbs/events.h"
#include "verbs/object.h"

static struct table srqs;
static struct pool pool;

struct srq *srq_of(const struct ibv_srq *verbs)
{
	return verbs ? table_get(&srqs, (uintptr_t)verbs, struct srq, entry) : NULL;
}

static void follow(struct ibv_srq *verbs, const struct ibv_srq_attr *attr)
{
	struct context *context = context_of(verbs->context);
	struct srq *srq = context ? pool_get(&pool, sizeof(*srq)) : NULL;

	if (!srq)
		return;
	object_made(verbs->context, verbs,
		    (struct verbs_object){ .kind = OBJECT_SRQ,
					   .parent = domain_of(verbs->pd).id,
					   .size = attr->max_wr });
	queue_open(&srq->receives, &(struct queue_setup){ .device = context->device,
							  .domain = domain_of(verbs->pd),
							  .srq = (uintptr_t)verbs,
							  .max_requests = attr->max_wr,
							  .max_sges = attr->max_sge });
	srq->async_taken = 0;
	tables_lock();
	srq->context = context;
	table_add(&srqs, &srq->entry, (uintptr_t)verbs);
	tables_unlock();
}

static struct ibv_srq *made(const struct call *call, struct ibv_srq *verbs,
			    const struct ibv_srq_attr *attr)
{
	KEEP_ERRNO;

	if (call_made(call, verbs, "max_wr=%u,max_sge=%u,srq_limit=%u", attr->max_wr, attr->max_sge,
		      attr->srq_limit))
		follow(verbs, attr);
	return verbs;
}

struct ibv_srq *hook_ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	struct call call = call_begin_making("ibv_create_srq", pd->context, "srq");

	return made(&call, REAL(ibv_create_srq)(pd, attr), &attr->attr);
}

struct ibv_srq *traced_create_srq_ex(struct ibv_context *verbs, struct ibv_srq_init_attr_ex *attr)
{
	struct call call = call_begin_making("ibv_create_srq_ex", verbs, "srq");

	return made(&call, context_of(verbs)->extended.create_srq_ex(verbs, attr), &attr->attr);
}

int hook_ibv_modify_srq(struct ibv_srq *verbs, struct ibv_srq_attr *attr, int mask)
{
	struct call call = call_begin("ibv_modify_srq", verbs->context, verbs);
	int result = CALL_OR_ERROR(ibv_modify_srq, verbs, attr, mask);
	uint32_t size = mask & IBV_SRQ_MAX_WR ? attr->max_wr : 0;
	uint32_t limit = mask & IBV_SRQ_LIMIT ? attr->srq_limit : 0;

	if (result == 0)
		EMIT(verbs_object_size, .id = (uintptr_t)verbs, .size = size, .srq_limit = limit);
	return call_returned(&call, result, "srq_attr_mask=0x%x,max_wr=%u,srq_limit=%u",
			     (unsigned)mask, size, limit);
}

static void forget(struct srq *srq)
{
	if (srq->receives.requests)
		record_receives(&srq->receives);
	bool is_idle = queue_close(&srq->receives);
	tables_lock();
	srq->context = NULL;
	table_remove(&srqs, &srq->entry);
	if (is_idle)
		pool_put(&pool, &srq->pooled);
	tables_unlock();
}

int hook_ibv_destroy_srq(struct ibv_srq *verbs)
{
	struct srq *srq = srq_of(verbs);
	struct call call = object_begin_ending("ibv_destroy_srq", verbs->context, verbs);
	bool blocks = srq &&
		      call_may_block(&call, (struct debt){ SOURCE_ASYNC, srq->async_taken,
							   ACKNOWLEDGED(verbs->events_completed) });
	struct async_glance glance = async_before(-1);
	int error = REAL(ibv_destroy_srq)(verbs);
	KEEP_ERRNO;

	async_was_dropped(glance);
	if (blocks)
		call_unblocked(&call);
	if (srq && !error) {
		direct_withdraw(verbs);
		forget(srq);
	}
	return object_ended(&call, error);
}

void srqs_close(const struct context *context)
{
	pool_for_each(&pool, struct srq, srq)
		if (srq->context == context)
			forget(srq);
}

void srqs_disown(void)
{
	pool_for_each(&pool, struct srq, srq)
		queue_disown(&srq->receives);
}
