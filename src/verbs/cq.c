#include "verbs/cq.h"

#include <inttypes.h>

#include "verbs/async.h"
#include "verbs/direct.h"
#include "verbs/events.h"
#include "verbs/notes.h"
#include "verbs/object.h"

struct table cqs;
static struct table by_channel;
static struct pool pool;

static struct cq *newest_on(const struct ibv_comp_channel *channel)
{
	return channel ? table_get(&by_channel, (uintptr_t)channel, struct cq, by_channel) : NULL;
}

struct cq *cq_alone_on(const struct ibv_comp_channel *channel)
{
	struct cq *cq = newest_on(channel);

	return cq && !cq->shares_channel ? cq : NULL;
}

static struct cq *follow(struct ibv_cq *verbs)
{
	KEEP_ERRNO;
	struct context *context = verbs ? context_of(verbs->context) : NULL;
	struct cq *cq = context ? pool_get(&pool, sizeof(*cq)) : NULL;

	if (!cq)
		return NULL;
	object_made(verbs->context, verbs,
		    (struct verbs_object){ .kind = OBJECT_CQ,
					   .parent = (uintptr_t)verbs->channel,
					   .size = (uint32_t)verbs->cqe });
	cq->poll = context->ops.poll_cq;
	cq->empty_at = 0;
	cq->empty_before_arming = 0;
	cq->armed_at = 0;
	cq->waited_until = 0;
	cq->size = verbs->cqe > 0 ? (uint32_t)verbs->cqe : UINT32_MAX;
	cq->armings = cq->events_taken = cq->async_taken = 0;
	cq->is_inherited = cq->serves_connections = cq->is_exposed = false;
	cq->async_fd = verbs->context->async_fd;
	cq->channel_fd = verbs->channel ? verbs->channel->fd : -1;
	vigil_begin(cq);
	tables_lock();
	struct cq *other = newest_on(verbs->channel);
	cq->shares_channel = other;
	if (other)
		other->shares_channel = true;
	cq->context = context;
	table_add(&cqs, &cq->entry, (uintptr_t)verbs);
	if (verbs->channel)
		table_add(&by_channel, &cq->by_channel, (uintptr_t)verbs->channel);
	tables_unlock();
	return cq;
}

static void forget(struct cq *cq)
{
	tables_lock();
	cq->context = NULL;
	table_remove(&cqs, &cq->entry);
	table_remove(&by_channel, &cq->by_channel);
	pool_put(&pool, &cq->pooled);
	tables_unlock();
}

struct ibv_cq *hook_ibv_create_cq(struct ibv_context *verbs, int size, void *owner,
				  struct ibv_comp_channel *channel, int vector)
{
	struct call call = call_begin_making("ibv_create_cq", verbs, "cq");
	struct ibv_cq *created = REAL(ibv_create_cq)(verbs, size, owner, channel, vector);

	follow(call_made(&call, created, "cqe=%d,comp_vector=%d", size, vector));
	return created;
}

int hook_ibv_resize_cq(struct ibv_cq *verbs, int size)
{
	struct cq *cq = cq_of(verbs);
	struct call call = call_begin("ibv_resize_cq", verbs->context, verbs);

	/* Its ring moves. */
	if (cq && cq->is_exposed) {
		direct_withdraw(verbs);
		note(NOTE_RING_GONE);
	}
	int result = CALL_OR_ERROR(ibv_resize_cq, verbs, size);

	if (cq && result == 0) {
		cq->size = (uint32_t)verbs->cqe;
		EMIT(verbs_object_size, .id = (uintptr_t)verbs, .size = (uint32_t)verbs->cqe);
	}
	return call_returned(&call, result, "cqe=%d", size);
}

void cq_serves_connection(const struct ibv_cq *verbs)
{
	struct cq *cq = verbs ? cq_of(verbs) : NULL;

	if (cq)
		cq->serves_connections = true;
}

void cq_failed(const struct ibv_cq *verbs)
{
	struct cq *cq = cq_of(verbs);

	if (!cq)
		return;
	cq->async_taken++;
	vigil_overrun(cq);
}

static bool may_block(const struct call *call, const struct cq *cq, const struct ibv_cq *verbs)
{
	return call_may_block(call, (struct debt){ SOURCE_COMPLETION, cq->events_taken,
						   ACKNOWLEDGED(verbs->comp_events_completed) }) ||
	       call_may_block(call, (struct debt){ SOURCE_ASYNC, cq->async_taken,
						   ACKNOWLEDGED(verbs->async_events_completed) });
}

int hook_ibv_destroy_cq(struct ibv_cq *verbs)
{
	struct cq *cq = cq_of(verbs);
	int async_fd = verbs->context->async_fd;
	struct call call = object_begin_ending("ibv_destroy_cq", verbs->context, verbs);

	if (cq && cq->is_exposed)
		direct_withdraw(verbs);
	bool blocks = cq && may_block(&call, cq, verbs);
	struct async_glance glance = async_before(async_fd);
	int error = REAL(ibv_destroy_cq)(verbs);
	KEEP_ERRNO;
	bool had_error = async_was_dropped(glance);

	if (blocks)
		call_unblocked(&call);
	if (cq && !error) {
		vigil_end(cq, had_error);
		forget(cq);
	}
	return object_ended(&call, error);
}

void cqs_take_stock(const struct context *context)
{
	KEEP_ERRNO;

	pool_for_each(&pool, struct cq, cq)
		if (cq->context && (!context || cq->context == context))
			vigil_write(cq);
}

void cqs_disown(void)
{
	pool_for_each(&pool, struct cq, cq) {
		cq->is_inherited = true;
		lock_drop(&cq->vigil.lock);
	}
}

void cqs_close(const struct context *context)
{
	pool_for_each(&pool, struct cq, cq)
		if (cq->context == context)
			forget(cq);
}

static struct ibv_cq_ex *follow_extended(const struct cq_order *order,
					 const struct ibv_cq_init_attr_ex *attr,
					 struct ibv_cq_ex *verbs, bool has_qp_numbers)
{
	struct call call = call_begin_making(order->call_name, order->verbs, "cq");
	struct cq *cq = follow(
		call_made(&call, verbs,
			  "cqe=%u,comp_vector=%u,wc_flags=0x%" PRIx64 ",comp_mask=0x%x,flags=0x%x",
			  attr->cqe, attr->comp_vector, attr->wc_flags, attr->comp_mask,
			  attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS ? attr->flags : 0));

	if (cq && attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS &&
	    attr->flags & IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN)
		cq->size = UINT32_MAX;
	if (cq && has_qp_numbers && verbs->read_qp_num)
		patch_polls(cq, verbs);
	else if (cq)
		note(NOTE_NO_QP_NUMBER);
	return verbs;
}

struct ibv_cq_ex *cq_create_extended(const struct cq_order *order, struct ibv_cq_init_attr_ex *attr)
{
	enum { KNOWN_MEMBERS = IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD };
	bool has_qp_numbers = attr->wc_flags & IBV_WC_EX_WITH_QP_NUM;

	/* A program built with newer headers may have more members than a copy would. */
	if (!has_qp_numbers && !(attr->comp_mask & ~(uint32_t)KNOWN_MEMBERS)) {
		struct ibv_cq_init_attr_ex wider = *attr;
		int before = errno;

		wider.wc_flags |= IBV_WC_EX_WITH_QP_NUM;
		struct ibv_cq_ex *created = order->create(order, &wider);
		/* Some providers round the size up in place. */
		if (created && attr->cqe != wider.cqe)
			attr->cqe = wider.cqe;
		if (created)
			return follow_extended(order, attr, created, true);
		errno = before;
	}
	return follow_extended(order, attr, order->create(order, attr), has_qp_numbers);
}

static struct ibv_cq_ex *create_by_context(const struct cq_order *order,
					   struct ibv_cq_init_attr_ex *attr)
{
	return context_of(order->verbs)->extended.create_cq_ex(order->verbs, attr);
}

struct ibv_cq_ex *traced_create_cq_ex(struct ibv_context *verbs, struct ibv_cq_init_attr_ex *attr)
{
	return cq_create_extended(
		&(struct cq_order){ "ibv_create_cq_ex", create_by_context, .verbs = verbs }, attr);
}
