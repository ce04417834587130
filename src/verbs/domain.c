#include "verbs/domain.h"

#include "verbs/device.h"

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
	struct ibv_pd *pd = context_of(verbs)->extended.alloc_parent_domain(verbs, attr);

	if (pd)
		add_alias(pd, domain_of(attr->pd));
	return pd;
}

int hook_ibv_dealloc_pd(struct ibv_pd *pd)
{
	struct alias *alias = alias_of(pd);
	int error = REAL(ibv_dealloc_pd)(pd);

	if (!error)
		remove_alias(alias);
	return error;
}

struct ibv_pd *hook_ibv_import_pd(struct ibv_context *verbs, uint32_t handle)
{
	struct ibv_pd *pd = CALL_OR_NULL(ibv_import_pd, verbs, handle);

	if (pd)
		add_alias(pd, (struct domain){ (uintptr_t)pd, handle, true });
	return pd;
}

void hook_ibv_unimport_pd(struct ibv_pd *pd)
{
	remove_alias(alias_of(pd));
	REAL(ibv_unimport_pd)(pd);
}
