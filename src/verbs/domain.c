#include "verbs/domain.h"

#include "verbs/device.h"
#include "verbs/object.h"

/* An ibv_pd that stands for a domain made elsewhere. */
struct alias {
	struct pooled pooled;
	struct entry entry;
	struct domain domain;
};

static struct table aliases;
static struct pool pool;

static struct alias *alias_of(const struct ibv_pd *pd)
{
	return pd ? table_get(&aliases, (uintptr_t)pd, struct alias, entry) : NULL;
}

struct domain domain_of(const struct ibv_pd *pd)
{
	const struct alias *alias = alias_of(pd);

	return alias ? alias->domain : (struct domain){ (uintptr_t)pd, pd ? pd->handle : 0, false };
}

static void add_alias(const struct ibv_pd *pd, struct domain domain)
{
	KEEP_ERRNO;
	struct alias *alias = pool_get(&pool, sizeof(*alias));

	if (!alias)
		return;
	alias->domain = domain;
	tables_lock();
	table_add(&aliases, &alias->entry, (uintptr_t)pd);
	tables_unlock();
}

static void remove_alias(struct alias *alias)
{
	if (!alias)
		return;
	tables_lock();
	table_remove(&aliases, &alias->entry);
	pool_put(&pool, &alias->pooled);
	tables_unlock();
}

struct ibv_pd *traced_alloc_parent_domain(struct ibv_context *verbs,
					  struct ibv_parent_domain_init_attr *attr)
{
	struct call call = call_begin("ibv_alloc_parent_domain", verbs, NULL);
	struct ibv_pd *pd = context_of(verbs)->extended.alloc_parent_domain(verbs, attr);

	if (!call_made(&call, pd, NO_ARGUMENTS))
		return NULL;
	add_alias(pd, domain_of(attr->pd));
	object_made(verbs, pd,
		    (struct verbs_object){ .kind = OBJECT_PD, .parent = domain_of(pd).id });
	return pd;
}

struct ibv_pd *hook_ibv_alloc_pd(struct ibv_context *verbs)
{
	struct call call = call_begin_making("ibv_alloc_pd", verbs, "pd");
	struct ibv_pd *pd = call_made(&call, CALL_OR_NULL(ibv_alloc_pd, verbs), NO_ARGUMENTS);

	object_made(verbs, pd, (struct verbs_object){ .kind = OBJECT_PD });
	return pd;
}

int hook_ibv_dealloc_pd(struct ibv_pd *pd)
{
	struct alias *alias = alias_of(pd);
	struct call call = object_begin_ending("ibv_dealloc_pd", pd->context, pd);
	int error = REAL(ibv_dealloc_pd)(pd);

	if (!error)
		remove_alias(alias);
	return object_ended(&call, error);
}

struct ibv_pd *hook_ibv_import_pd(struct ibv_context *verbs, uint32_t handle)
{
	struct call call = call_begin("ibv_import_pd", verbs, NULL);
	struct ibv_pd *pd = CALL_OR_NULL(ibv_import_pd, verbs, handle);

	object_made(verbs, pd, (struct verbs_object){ .kind = OBJECT_PD });
	if (call_made(&call, pd, "pd_handle=%u", handle))
		add_alias(pd, (struct domain){ (uintptr_t)pd, handle, true });
	return pd;
}

void hook_ibv_unimport_pd(struct ibv_pd *pd)
{
	struct call call = object_begin_ending("ibv_unimport_pd", pd->context, pd);

	remove_alias(alias_of(pd));
	REAL(ibv_unimport_pd)(pd);
	object_ended(&call, 0);
}
