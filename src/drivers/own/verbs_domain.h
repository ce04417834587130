/* The protection domain in the tracer's events. Older recordings have only its id. */
#pragma once

#include "drivers/driver.h"
#include "model/region/domain.h"

#define DOMAIN_HANDLE " pd_handle={pd_handle:d} pd_imported={pd_imported:d}"

/* The field `handle` must be followed by pd_imported. */
static inline struct domain verbs_domain(const struct record *record, int process, int id,
					 int handle)
{
	return (struct domain){ .id = record_number(record, id),
				.process = record_int(record, process),
				.handle = record_u32(record, handle),
				.has_handle = record_has(record, handle),
				.is_imported = record_u32(record, handle + 1) };
}
