#include "pool.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "dice.h"
#include "log.h"

enum { SLOTS = 4 };

struct ibv_context *pool_context;
static struct object objects[KINDS][SLOTS];

struct object *any_object(enum kind kind)
{
	for (unsigned first = roll(SLOTS), i = first; i < first + SLOTS; i++)
		if (objects[kind][i % SLOTS].verbs)
			return &objects[kind][i % SLOTS];
	return NULL;
}

void *any(enum kind kind)
{
	struct object *object = any_object(kind);

	return object ? object->verbs : NULL;
}

struct object *object_of(enum kind kind, const void *verbs)
{
	for (size_t i = 0; i < SLOTS; i++)
		if (objects[kind][i].verbs == verbs)
			return &objects[kind][i];
	return NULL;
}

struct object *vacancy(enum kind kind)
{
	if (!object_of(kind, NULL))
		destroy_object(kind, any_object(kind));
	return object_of(kind, NULL);
}

void reopen_device(void)
{
	if (pool_context)
		CALL(ibv_close_device, pool_context);
	memset(objects, 0, sizeof(objects));

	struct ibv_device *device = rig_device();

	MUST(pool_context = MAKE(ibv_open_device, device));
	MUST(!fcntl(pool_context->async_fd, F_SETFL, O_NONBLOCK));
	objects[PD][0].verbs = MAKE(ibv_alloc_pd, pool_context);
	objects[CQ][0].verbs = MAKE(ibv_create_cq, pool_context, 16, NULL, NULL, 0);
}

static void import_device(void)
{
	int copy = one_in(2) ? dup(pool_context->cmd_fd) : open("/dev/null", O_RDWR);
	struct ibv_context *imported = MAKE(ibv_import_device, copy);

	if (imported)
		CALL(ibv_close_device, imported);
	else
		close(copy);
}

void use_device(void)
{
	struct ibv_device_attr limits;
	struct ibv_port_attr port;

	if (one_in(2)) {
		import_device();
		return;
	}
	if (!CALL(ibv_query_device, pool_context, &limits))
		detail("max_qp_wr=%d max_sge=%d", limits.max_qp_wr, limits.max_sge);
	if (!CALL(ibv_query_port, pool_context, (uint8_t)ONE_OF(1, 9), &port))
		detail("state=%d", port.state);
}

void make_domain(void)
{
	struct object *slot = vacancy(PD);
	struct ibv_parent_domain_init_attr parent = { .pd = any(PD) };

	if (slot && parent.pd && one_in(3))
		slot->verbs = MAKE(ibv_alloc_parent_domain, pool_context, &parent);
	else if (slot)
		slot->verbs = MAKE(ibv_alloc_pd, pool_context);
}

static int destroy(enum kind kind, void *verbs)
{
	switch (kind) {
	case PD:
		return CALL(ibv_dealloc_pd, verbs);
	case MR:
		return CALL(ibv_dereg_mr, verbs);
	case MW:
		return CALL(ibv_dealloc_mw, verbs);
	case CHANNEL:
		return CALL(ibv_destroy_comp_channel, verbs);
	case CQ:
		return CALL(ibv_destroy_cq, verbs);
	case SRQ:
		return CALL(ibv_destroy_srq, verbs);
	default:
		return CALL(ibv_destroy_qp, verbs);
	}
}

void destroy_object(enum kind kind, struct object *object)
{
	if (!object || destroy(kind, object->verbs))
		return;
	if (object->ah)
		CALL(ibv_destroy_ah, object->ah);
	*object = (struct object){ 0 };
}

void destroy_any(void)
{
	enum kind kind = roll(KINDS);

	destroy_object(kind, any_object(kind));
}
