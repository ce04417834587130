// SPDX-License-Identifier: GPL-2.0
/*
 * A STAND-IN: no hns code runs. It emits events laid out as that driver's, which tests how they
 * are recorded and read, and says nothing of how the driver behaves.
 */
#include "steps.h"

#define CREATE_TRACE_POINTS
#include "hns_standin_trace.h"

/* buffer PARTS PAGE_SHIFT TABLE_ONLY [SIZE HOPS]... */
static int emit_buffer(const u64 *arguments)
{
	trace_hns_buf_attr(arguments);
	return 0;
}

/* region IOVA SIZE KEY PD HOPS PAGES TYPE */
static int emit_region(const u64 *arguments)
{
	trace_hns_mr(arguments);
	tell("region", "\"addr\": \"0x%llx\", \"len\": %llu, \"key\": \"0x%llx\"", arguments[0],
	     arguments[1], arguments[2]);
	return 0;
}

static const struct step steps[] = { { "buffer", emit_buffer }, { "region", emit_region }, {} };

static int __init start(void)
{
	return offer_steps(KBUILD_MODNAME, steps);
}

module_init(start);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("A stand-in that emits events shaped like the hns driver's");
