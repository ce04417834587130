/* Protection domains. One domain may have several ibv_pd structures, in several processes. */
#pragma once

#include "verbs/real.h"

struct domain {
	uint64_t id;	 /* The address of its ibv_pd. A parent domain has that of its PD. */
	uint32_t handle; /* The kernel's, which an import keeps. */
	bool is_imported;
};

/* All zero for NULL. */
struct domain domain_of(const struct ibv_pd *pd);

static inline bool domains_differ(struct domain a, struct domain b)
{
	return a.is_imported || b.is_imported ? a.handle != b.handle : a.id != b.id;
}

struct ibv_pd *traced_alloc_parent_domain(struct ibv_context *verbs,
					  struct ibv_parent_domain_init_attr *attr);
