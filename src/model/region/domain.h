/* A protection domain, as one process knows it. An import gives the same one another id. */
#pragma once

#include "base/util.h"

struct domain {
	uint64_t id; /* 0 if it is unknown */
	int32_t process;
	uint32_t handle;
	bool has_handle; /* and so it is known whether it was imported */
	bool is_imported;
};

enum likeness { DOMAINS_SAME, DOMAINS_DIFFER, DOMAINS_UNSURE };

static inline enum likeness domains_compare(const struct domain *a, const struct domain *b)
{
	if (!a->id || !b->id || (a->id == b->id && a->process == b->process))
		return DOMAINS_SAME;
	if (a->has_handle && b->has_handle)
		return (a->is_imported || b->is_imported) && a->handle == b->handle
			       ? DOMAINS_SAME
			       : DOMAINS_DIFFER;
	return a->process == b->process && !a->is_imported && !b->is_imported ? DOMAINS_DIFFER
									      : DOMAINS_UNSURE;
}
