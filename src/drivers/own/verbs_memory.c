/* The events on memory of our own libibverbs tracer, in src/verbs. */
#include <errno.h>

#include "drivers/own/driver.h"
#include "drivers/own/verbs_domain.h"
#include "model/call/call.h"
#include "model/call/registration.h"
#include "model/region/hole.h"
#include "model/region/user.h"
#include "model/region/user_keys.h"
#include "model/validation/refused.h"

static enum memory_kind kind_of(uint32_t kind)
{
	return kind <= MEMORY_ON_DEMAND ? (enum memory_kind)kind : MEMORY_DEVICE;
}

static void on_register(const struct driver_call *call, const struct verbs_reg_mr *region)
{
	struct user_region_fact fact = {
		.event = call->record.event,
		.family = "verbs",
		.device = region->dev,
		.process = region->proc,
		.handle = region->mr,
		.domain = VERBS_DOMAIN(region),
		.lkey = region->lkey,
		.rkey = region->rkey,
		.address = region->addr,
		.iova = region->iova,
		.length = region->length,
		.access = region->access,
		.memory = kind_of(region->kind),
		.duration = region->duration,
		.stack = own_stack(call, region->stack),
	};

	program_met(call->origin, fact.process);
	refused_went_on(call->origin, fact.process, fact.stack);
	user_region_registered(call->origin, &fact);
}

static void on_indirect_key(const struct driver_call *call, const struct verbs_indirect_key *key)
{
	struct user_region_fact fact = {
		.event = call->record.event,
		.family = "verbs",
		.device = key->dev,
		.process = key->proc,
		.handle = key->mr,
		.domain = VERBS_DOMAIN(key),
		.lkey = key->key,
		.rkey = key->key,
		.iova = key->iova,
		.length = key->length,
		.access = key->access,
		.stack = own_stack(call, key->stack),
	};

	program_met(call->origin, fact.process);
	refused_went_on(call->origin, fact.process, fact.stack);
	user_indirect_key_made(call->origin, fact, key->over_lkey, key->over_addr);
}

static void on_null_key(const struct driver_call *call, const struct verbs_null_mr *region)
{
	user_keys_add_null(call->origin, region->dev, region->lkey);
}

static void on_deregister(const struct driver_call *call, const struct verbs_dereg_mr *region)
{
	struct user_region_fact fact = {
		.event = call->record.event,
		.family = "verbs",
		.device = region->dev,
		.process = region->proc,
		.handle = region->mr,
		.domain = { .process = region->proc },
		.stack = own_stack(call, region->stack),
	};

	/* Newer recordings also have it as a refused call. */
	if (region->error && refused_in(call->origin)->has_had_any)
		return;
	if (region->error)
		call_failed(call->origin,
			    &(struct failure_fact){ .event = fact.event,
						    .call = FAILED_DEREGISTRATION,
						    .error = region->error,
						    .object = { .has = HAS_PID,
								.pid = fact.process,
								.device = fact.device,
								.ended_at = fact.stack } });
	else
		user_region_deregistered(call->origin, &fact);
}

static void on_refusal(const struct driver_call *call, const struct verbs_reg_failed *refusal)
{
	program_met(call->origin, refusal->proc);
	refusal_add(call->origin, call->record.event,
		    &(struct refusal_fact){
			    .device = refusal->dev,
			    .process = refusal->proc,
			    .address = refusal->addr,
			    .length = refusal->length,
			    .access = refusal->access,
			    .memory = kind_of(refusal->kind),
			    .iova = refusal->iova,
			    .error = refusal->error,
			    .range = (enum range_state)refusal->range,
			    .has_memlock = refusal->memlock >= 0,
			    .memlock = (uint64_t)refusal->memlock,
			    .pinned = refusal->pinned,
			    .regions = refusal->regions,
			    .max_regions = refusal->max_mr,
			    .mappings = refusal->maps,
			    .max_mappings = refusal->max_map_count,
			    .stack = own_stack(call, refusal->stack),
			    .call = refusal->kind == MEMORY_DMA_BUF ? "ibv_reg_dmabuf_mr"
								    : "ibv_reg_mr",
			    .holders = refusal->error == ENOMEM
					       ? user_regions_describe(call->origin, refusal->proc)
					       : NULL,
		    });
}

static void on_unmap(const struct driver_call *call, const struct verbs_unmap *unmap)
{
	hole_made(call->origin, call->record.event, unmap->proc,
		  &(struct hole){
			  .address = unmap->addr,
			  .length = unmap->length,
			  .how = unmap->how,
			  .is_shared = unmap->shared,
			  .is_lazy = !strcmp(unmap->how, "MADV_FREE"),
			  .stack = own_stack(call, unmap->stack),
		  });
}

#define HANDLERS(H)                            \
	H(verbs_reg_mr, on_register)           \
	H(verbs_indirect_key, on_indirect_key) \
	H(verbs_null_mr, on_null_key)          \
	H(verbs_reg_failed, on_refusal)        \
	H(verbs_dereg_mr, on_deregister)       \
	H(verbs_unmap, on_unmap)

OWN_DRIVER(verbs_memory_driver, "verbs", HANDLERS);
