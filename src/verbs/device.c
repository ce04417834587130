#include "verbs/device.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "verbs/cq.h"
#include "verbs/events.h"
#include "verbs/notes.h"
#include "verbs/post.h"
#include "verbs/proc.h"
#include "verbs/qp.h"
#include "verbs/registration.h"

static struct device *_Atomic devices;
static struct table contexts;
static struct pool context_pool;

struct device *first_device(void)
{
	return load_acquire(&devices);
}

static struct device *device_for(const struct ibv_device *verbs)
{
	struct device *fresh = calloc(1, sizeof(*fresh)), *device;

	if (!fresh) {
		note(NOTE_NO_MEMORY);
		return NULL;
	}
	memcpy(fresh->name, verbs->name, sizeof(fresh->name) - 1);
	memcpy(fresh->folder, verbs->ibdev_path, sizeof(fresh->folder) - 1);
	tables_lock();
	fresh->next = first_device();
	fresh->number = fresh->next ? fresh->next->number + 1 : 1;
	for (device = fresh->next; device && strcmp(device->name, fresh->name) != 0;)
		device = device->next;
	if (!device)
		store_release(&devices, fresh);
	tables_unlock();
	if (!device)
		return fresh;
	free(fresh);
	return device;
}

struct context *context_of(const struct ibv_context *verbs)
{
	return table_get(&contexts, (uintptr_t)verbs, struct context, entry);
}

static void patch(struct ibv_context *verbs, struct context *context)
{
	struct verbs_context *extended = verbs_get_ctx(verbs);

	PATCH(&verbs->ops, context->ops, post_send);
	PATCH(&verbs->ops, context->ops, post_recv);
	PATCH(&verbs->ops, context->ops, post_srq_recv);
	PATCH(&verbs->ops, context->ops, poll_cq);
	PATCH(&verbs->ops, context->ops, req_notify_cq);
	/* This structure grows at its start, so an older library's lacks the first members. */
	if (verbs_get_ctx_op(verbs, create_qp_ex))
		PATCH(extended, context->extended, create_qp_ex);
	if (verbs_get_ctx_op(verbs, create_cq_ex))
		PATCH(extended, context->extended, create_cq_ex);
	if (verbs_get_ctx_op(verbs, create_srq_ex))
		PATCH(extended, context->extended, create_srq_ex);
	if (verbs_get_ctx_op(verbs, reg_dm_mr))
		PATCH(extended, context->extended, reg_dm_mr);
	if (verbs_get_ctx_op(verbs, alloc_null_mr))
		PATCH(extended, context->extended, alloc_null_mr);
	if (verbs_get_ctx_op(verbs, alloc_parent_domain))
		PATCH(extended, context->extended, alloc_parent_domain);
}

struct ibv_context *context_follow(struct ibv_context *verbs)
{
	KEEP_ERRNO;

	/* Another library's constructor may run before ours. */
	rdmatrace_start();
	/* This joins the trace, so that its end is recorded even if it gets no further. */
	rdmatrace_pid();
	if (!verbs || verbs->ops.poll_cq == traced_poll_cq)
		return verbs;
	struct device *device = device_for(verbs->device);
	struct context *context = device ? pool_get(&context_pool, sizeof(*context)) : NULL;
	if (!context)
		return verbs;
	context->device = device;
	patch(verbs, context);
	tables_lock();
	table_add(&contexts, &context->entry, (uintptr_t)verbs);
	tables_unlock();
	return verbs;
}

struct ibv_context *hook_ibv_open_device(struct ibv_device *device)
{
	return context_follow(CALL_OR_NULL(ibv_open_device, device));
}

struct ibv_context *hook_ibv_import_device(int fd)
{
	return context_follow(CALL_OR_NULL(ibv_import_device, fd));
}

int hook_ibv_close_device(struct ibv_context *verbs)
{
	struct context *context = context_of(verbs);
	int result = REAL(ibv_close_device)(verbs);
	KEEP_ERRNO;

	if (!context || result != 0)
		return result;
	qps_close(context);
	cqs_close(context);
	regions_close(context);
	tables_lock();
	table_remove(&contexts, &context->entry);
	pool_put(&context_pool, &context->pooled);
	tables_unlock();
	return result;
}

static uint32_t qp_number_of(const struct ibv_async_event *event)
{
	switch (event->event_type) {
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_ACCESS_ERR:
	case IBV_EVENT_COMM_EST:
	case IBV_EVENT_SQ_DRAINED:
	case IBV_EVENT_PATH_MIG:
	case IBV_EVENT_PATH_MIG_ERR:
	case IBV_EVENT_QP_LAST_WQE_REACHED:
		return event->element.qp->qp_num;
	default:
		return 0;
	}
}

static uint32_t port_of(const struct ibv_async_event *event)
{
	bool is_of_port = event->event_type == IBV_EVENT_PORT_ERR ||
			  event->event_type == IBV_EVENT_PORT_ACTIVE;

	return is_of_port ? (uint32_t)event->element.port_num : 0;
}

int hook_ibv_get_async_event(struct ibv_context *verbs, struct ibv_async_event *event)
{
	int result = REAL(ibv_get_async_event)(verbs, event);
	KEEP_ERRNO;

	if (result == 0)
		EMIT(verbs_async, .dev = verbs->device->name, .type = event->event_type,
		     .qpn = qp_number_of(event), .port = port_of(event));
	return result;
}

static bool read_rnr_total(const struct device *device, uint8_t port, uint64_t *total)
{
	/* The sender's side: rxe, mlx5, bnxt_re. */
	static const char *const counters[] = { "rcvd_rnr_err", "rnr_nak_retry_err",
						"rnr_naks_rcvd" };
	char path[IBV_SYSFS_PATH_MAX + 64];

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		snprintf(path, sizeof(path), "%s/ports/%u/hw_counters/%s", device->folder, port,
			 counters[i]);
		if (read_number(path, "", 10, total))
			return true;
	}
	return false;
}

void rnr_start_counting(struct device *device, uint8_t port)
{
	uint64_t total;

	if (port > MAX_PORTS || device->rnr[port].read || !read_rnr_total(device, port, &total))
		return;
	device->rnr[port].total = total;
	device->rnr[port].read = true;
}

int64_t rnr_rise(struct device *device, uint8_t port)
{
	uint64_t total;

	if (port > MAX_PORTS || !device->rnr[port].read || !read_rnr_total(device, port, &total))
		return -1;
	return (int64_t)elapsed(atomic_exchange(&device->rnr[port].total, total), total);
}

/*
 * A child has none of the parent's registrations, and shares its parked records. No lock is taken
 * before the fork: an allocator that takes its own next may be waiting for ours.
 */
static void forget_parent(void)
{
	tables_release();
	regions_disown();
	qps_disown();
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_parent);
}
