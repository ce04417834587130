/* The events on memory of our own libibverbs tracer, in src/verbs. */
#include "drivers/own/verbs_domain.h"
#include "model/call/call.h"
#include "model/call/registration.h"
#include "model/region/user.h"

enum {
	PROC,
	DEV,
	MR,
	PD,
	LKEY,
	RKEY,
	ADDR,
	IOVA,
	LENGTH,
	ACCESS,
	KIND,
	DURATION,
	STACK,
	ERROR,
	RANGE,
	MEMLOCK,
	PINNED,
	REGIONS,
	MAX_MR,
	MAPS,
	MAX_MAP_COUNT,
	HOW,
	SHARED,
	PD_HANDLE,
	PD_IMPORTED
};

static const char *const fields[] = {
	"proc",	 "dev",	    "mr",	 "pd",		"lkey",	    "rkey",  "addr",
	"iova",	 "length",  "access",	 "kind",	"duration", "stack", "error",
	"range", "memlock", "pinned",	 "regions",	"max_mr",   "maps",  "max_map_count",
	"how",	 "shared",  "pd_handle", "pd_imported", NULL,
};

static enum memory_kind kind_of(const struct record *record)
{
	return record_u32(record, KIND) <= MEMORY_ON_DEMAND
		       ? (enum memory_kind)record_u32(record, KIND)
		       : MEMORY_DEVICE;
}

static const struct call_stack *stack_of(const struct driver_call *call)
{
	return call_stack_obtain(&call->origin->analysis->stacks,
				 record_number(&call->record, STACK));
}

static struct owned_fact region_of_event(const struct driver_call *call)
{
	const struct record *record = &call->record;

	return (struct owned_fact){
		.event = record->event,
		.family = "verbs",
		.device = driver_intern(call, DEV),
		.process = record_int(record, PROC),
		.handle = record_number(record, MR),
		.domain = verbs_domain(record, PROC, PD, PD_HANDLE),
		.lkey = record_u32(record, LKEY),
		.rkey = record_u32(record, RKEY),
		.address = record_number(record, ADDR),
		.iova = record_number(record, IOVA),
		.length = record_number(record, LENGTH),
		.access = record_u32(record, ACCESS),
		.memory = kind_of(record),
		.duration = record_number(record, DURATION),
		.stack = stack_of(call),
	};
}

static void on_register(const struct driver_call *call)
{
	struct owned_fact fact = region_of_event(call);

	program_met(call->origin, fact.process);
	owned_registered(call->origin, &fact);
}

static void on_null_key(const struct driver_call *call)
{
	owned_add_null_key(call->origin, driver_intern(call, DEV), record_u32(&call->record, LKEY));
}

static void on_deregister(const struct driver_call *call)
{
	struct owned_fact fact = region_of_event(call);
	int32_t error = record_int(&call->record, ERROR);

	if (error)
		call_failed(call->origin,
			    &(struct failure_fact){ .event = fact.event,
						    .call = FAILED_DEREGISTRATION,
						    .error = error,
						    .object = { .has = HAS_PID,
								.pid = fact.process,
								.device = fact.device,
								.ended_at = fact.stack } });
	else
		owned_deregistered(call->origin, &fact);
}

static void on_refusal(const struct driver_call *call)
{
	const struct record *record = &call->record;

	program_met(call->origin, record_int(record, PROC));
	refusal_add(call->origin, record->event,
		    &(struct refusal_fact){
			    .device = driver_intern(call, DEV),
			    .process = record_int(record, PROC),
			    .address = record_number(record, ADDR),
			    .length = record_number(record, LENGTH),
			    .access = record_u32(record, ACCESS),
			    .memory = kind_of(record),
			    .iova = record_number(record, IOVA),
			    .error = record_int(record, ERROR),
			    .range = (enum range_state)record_u32(record, RANGE),
			    .has_memlock = (int64_t)record_number(record, MEMLOCK) >= 0,
			    .memlock = record_number(record, MEMLOCK),
			    .pinned = record_number(record, PINNED),
			    .regions = record_number(record, REGIONS),
			    .max_regions = record_number(record, MAX_MR),
			    .mappings = record_number(record, MAPS),
			    .max_mappings = record_number(record, MAX_MAP_COUNT),
			    .stack = stack_of(call),
		    });
}

static void on_unmap(const struct driver_call *call)
{
	const struct record *record = &call->record;

	owned_unmapped(call->origin, record->event, record_int(record, PROC),
		       &(struct hole){
			       .address = record_number(record, ADDR),
			       .length = record_number(record, LENGTH),
			       .how = driver_intern(call, HOW),
			       .is_shared = record_u32(record, SHARED),
			       .is_lazy = span_is(record_text(record, HOW), "MADV_FREE"),
			       .stack = stack_of(call),
		       });
}

#define OWNER "proc={proc:d} dev={dev:s} "
#define REGION                                                                               \
	OWNER "mr={mr:x} pd={pd:x} lkey={lkey:x} rkey={rkey:x} addr={addr:x} iova={iova:x} " \
	      "length={length:d} access={access:x} kind={kind:d} duration={duration:d} "     \
	      "stack={stack:x}"
#define REFUSAL                                                                                  \
	OWNER "addr={addr:x} length={length:d} access={access:x} kind={kind:d} error={error:d} " \
	      "range={range:d} memlock={memlock:d} pinned={pinned:d} regions={regions:d} "       \
	      "max_mr={max_mr:d} maps={maps:d} max_map_count={max_map_count:d} stack={stack:x}"

static const struct driver_event events[] = {
	EVENT("verbs_reg_mr", LAYOUTS(REGION DOMAIN_HANDLE, REGION), on_register),
	EVENT("verbs_null_mr", LAYOUTS(OWNER "lkey={lkey:X}"), on_null_key),
	EVENT("verbs_reg_failed", LAYOUTS(REFUSAL " iova={iova:x}", REFUSAL), on_refusal),
	EVENT("verbs_dereg_mr", LAYOUTS(OWNER "mr={mr:x} error={error:d} stack={stack:x}"),
	      on_deregister),
	EVENT("verbs_unmap",
	      LAYOUTS("proc={proc:d} addr={addr:x} length={length:d} how={how:s} shared={shared:d} "
		      "stack={stack:x}"),
	      on_unmap),
	{ 0 },
};

const struct driver verbs_memory_driver = {
	.system = "verbs",
	.fields = fields,
	.events = events,
};
