#include "verbs/direct.h"

#include "verbs/rings.h"

static struct table by_handle, by_number;
struct pool direct_pool;

static uint64_t key_of(const struct device *device, enum direct_kind kind, uint32_t number)
{
	return device_key(device, number) | (uint64_t)kind << 56;
}

struct direct_object *direct_object_of(const void *handle)
{
	return handle ? table_get(&by_handle, (uintptr_t)handle, struct direct_object, by_handle)
		      : NULL;
}

struct direct_object *direct_numbered(const struct device *device, enum direct_kind kind,
				      uint32_t number)
{
	return table_get(&by_number, key_of(device, kind, number), struct direct_object, by_number);
}

void direct_add(struct ibv_context *verbs, const void *handle, const struct direct_facts *facts)
{
	const struct context *context = context_of(verbs);
	struct direct_object *object = context ? pool_get(&direct_pool, sizeof(*object)) : NULL;

	if (!object)
		return;
	object->verbs = verbs;
	object->facts = *facts;
	tables_lock();
	object->context = context;
	table_add(&by_handle, &object->by_handle, (uintptr_t)handle);
	table_add(&by_number, &object->by_number,
		  key_of(context->device, facts->kind, facts->number));
	tables_unlock();
}

void direct_remove(struct direct_object *object)
{
	tables_lock();
	if (object->context) {
		object->context = NULL;
		table_remove(&by_handle, &object->by_handle);
		table_remove(&by_number, &object->by_number);
		pool_put(&direct_pool, &object->pooled);
	}
	tables_unlock();
}

void direct_withdraw(const void *handle)
{
	struct direct_object *object = direct_object_of(handle);

	rings_end_cq((uintptr_t)handle);
	if (object)
		direct_remove(object);
}

void direct_objects_close(const struct context *context)
{
	pool_for_each(&direct_pool, struct direct_object, object)
		if (object->context == context)
			direct_remove(object);
}
