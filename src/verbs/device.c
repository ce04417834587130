#include "verbs/device.h"

#include <pthread.h>
#include <stdio.h>

#include "verbs/cq.h"
#include "verbs/devx.h"
#include "verbs/events.h"
#include "verbs/extras.h"
#include "verbs/notes.h"
#include "verbs/object.h"
#include "verbs/post.h"
#include "verbs/proc.h"
#include "verbs/qp.h"
#include "verbs/registration.h"
#include "verbs/rings.h"
#include "verbs/srq.h"
#include "verbs/survey.h"
#include "verbs/unwinding.h"
#include "verbs/windows.h"

static struct device *_Atomic devices;
static struct table contexts;
static struct pool context_pool;

struct device *first_device(void)
{
	return load_acquire(&devices);
}

static struct device *device_named(const char *name)
{
	struct device *device = first_device();

	while (device && strcmp(device->name, name) != 0)
		device = device->next;
	return device;
}

static struct device *device_for(const struct ibv_device *verbs)
{
	struct device *known = device_named(verbs->name);
	struct device *fresh = known ? NULL : own_memory(sizeof(*fresh));

	if (!fresh)
		return known;
	memcpy(fresh->name, verbs->name, sizeof(fresh->name) - 1);
	memcpy(fresh->folder, verbs->ibdev_path, sizeof(fresh->folder) - 1);
	tables_lock();
	fresh->next = first_device();
	fresh->number = fresh->next ? fresh->next->number + 1 : 1;
	known = device_named(fresh->name);
	if (!known)
		store_release(&devices, fresh);
	tables_unlock();
	return known ? known : fresh;
}

struct context *context_of(const struct ibv_context *verbs)
{
	return table_get(&contexts, (uintptr_t)verbs, struct context, entry);
}

static void patch(struct ibv_context *verbs, struct context *context)
{
	PATCH(&verbs->ops, context->ops, post_send);
	PATCH(&verbs->ops, context->ops, post_recv);
	PATCH(&verbs->ops, context->ops, post_srq_recv);
	PATCH(&verbs->ops, context->ops, poll_cq);
	PATCH(&verbs->ops, context->ops, req_notify_cq);
	PATCH(&verbs->ops, context->ops, alloc_mw);
	PATCH(&verbs->ops, context->ops, bind_mw);
	PATCH(&verbs->ops, context->ops, dealloc_mw);
	PATCH_EXTENDED(verbs, context, create_qp_ex);
	PATCH_EXTENDED(verbs, context, create_cq_ex);
	PATCH_EXTENDED(verbs, context, create_srq_ex);
	PATCH_EXTENDED(verbs, context, reg_dm_mr);
	PATCH_EXTENDED(verbs, context, alloc_null_mr);
	PATCH_EXTENDED(verbs, context, alloc_parent_domain);
	patch_extras(verbs, context);
}

static void follow(struct ibv_context *verbs)
{
	struct device *device = device_for(verbs->device);
	struct context *context = device ? pool_get(&context_pool, sizeof(*context)) : NULL;

	if (!context)
		return;
	context->device = device;
	patch(verbs, context);
	tables_lock();
	table_add(&contexts, &context->entry, (uintptr_t)verbs);
	tables_unlock();
	note_rank();
	if (!atomic_exchange(&device->is_surveyed, true))
		survey_device(verbs);
	object_made(verbs, verbs, (struct verbs_object){ .kind = OBJECT_DEVICE });
	unwinder_inspect();
}

struct ibv_context *context_opened(const char *call_name, const struct ibv_device *wanted,
				   struct ibv_context *verbs)
{
	KEEP_ERRNO;
	struct call call = call_begin_making(call_name, NULL, "context");

	/* Another library's constructor may run before ours. */
	rdmatrace_start();
	/* This joins the trace, so that its end is recorded even if it gets no further. */
	rdmatrace_hold_lifeline();
	call.device = wanted ? wanted->name : "-";
	errno = kept_errno;
	call_made(&call, verbs, NO_ARGUMENTS);
	if (verbs && verbs->ops.poll_cq != traced_poll_cq)
		follow(verbs);
	return verbs;
}

struct ibv_context *hook_ibv_open_device(struct ibv_device *device)
{
	return context_opened("ibv_open_device", device, CALL_OR_NULL(ibv_open_device, device));
}

struct ibv_context *hook_ibv_import_device(int fd)
{
	return context_opened("ibv_import_device", NULL, CALL_OR_NULL(ibv_import_device, fd));
}

int hook_ibv_close_device(struct ibv_context *verbs)
{
	struct context *context = context_of(verbs);
	struct call call = object_begin_ending("ibv_close_device", verbs, verbs);

	/* First, while they can still be looked at. */
	if (context) {
		cqs_take_stock(context);
		rings_close(context);
	}
	int result = REAL(ibv_close_device)(verbs);
	KEEP_ERRNO;
	if (context && result == 0) {
		devx_qps_close(context);
		direct_objects_close(context);
		qps_close(context);
		cqs_close(context);
		srqs_close(context);
		regions_close(context);
		tables_lock();
		table_remove(&contexts, &context->entry);
		pool_put(&context_pool, &context->pooled);
		tables_unlock();
	}
	return object_ended(&call, result);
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
	srqs_disown();
	cqs_disown();
	rings_disown();
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_parent);
}
