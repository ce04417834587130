/* The protection domain in the tracer's events. Older recordings have only its id. */
#pragma once

#include "model/region/domain.h"

/* Of any event that has `pd` and DOMAIN_HANDLE. */
#define VERBS_DOMAIN(event)                                     \
	((struct domain){ .id = (event)->pd,                    \
			  .process = (event)->proc,             \
			  .handle = (event)->pd_handle,         \
			  .has_handle = (event)->has.pd_handle, \
			  .is_imported = (event)->pd_imported })
