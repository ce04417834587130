/*
 * Failed registrations where ib_uverbs has no types, from arguments and return values alone. Every
 * form of ib_umem_get, a vendor's too, has the address, the length and the access in these places.
 */
#include "base/units.h"
#include "drivers/driver.h"
#include "model/call/registration.h"

enum { ADDR, LENGTH, ACCESS, RET };

static const char *const fields[] = {
	[ADDR] = "addr", [LENGTH] = "length", [ACCESS] = "access", [RET] = "ret", NULL
};

enum { MAX_ERRNO = 4095, MAX_TASKS = 1 << 14 };

struct registration {
	uint64_t began_at;
	bool has_memory;
	struct refusal_fact request;
};

struct driver_state {
	struct map under_way; /* by task */
};

static struct map *under_way(const struct driver_call *call)
{
	return &((struct driver_state *)call->state)->under_way;
}

static void on_call(const struct driver_call *call)
{
	struct registration *begun = xmalloc(sizeof(*begun));

	/* Only the thread is known. */
	*begun = (struct registration){ .began_at = call->origin->now,
					.request.process = call->record.event->pid };
	if (under_way(call)->count == MAX_TASKS)
		map_free(under_way(call), free);
	free(map_put(under_way(call), task_of(call->record.event), 0, begun));
}

/* Queues are pinned the same way, but outside a registration. */
static void on_pin(const struct driver_call *call)
{
	struct registration *found = map_get(under_way(call), task_of(call->record.event), 0);

	if (!found)
		return;
	found->has_memory = true;
	found->request.address = record_number(&call->record, ADDR);
	found->request.length = record_number(&call->record, LENGTH);
	found->request.access = record_u32(&call->record, ACCESS);
	found->request.memory = MEMORY_HOST;
}

static void on_pin_failed(const struct driver_call *call)
{
	struct registration *found = map_get(under_way(call), task_of(call->record.event), 0);

	if (found && record_number(&call->record, RET) >= (uint64_t)-MAX_ERRNO)
		found->request.pinning_failed = true;
}

/* Without its arguments, a fault cannot be told from a library's trial of a feature. */
static void note_early_refusal(const struct driver_call *call, const struct refusal_fact *request)
{
	struct object object = { 0 };

	object_set_owner(call->origin, &object, request->process);
	claim(call->origin,
	      &(struct claim){ .rule = RULE_REGISTRATION_FAILED,
			       .level = LEVEL_NOTE,
			       .cause = "unseen",
			       .blame = (uint32_t)request->error,
			       .object = &object,
			       .event = call->record.event,
			       .advice = "Start the program under 'rdmatrace run', which sees the "
					 "arguments." },
	      "A registration failed with %s before any memory was pinned. The program may only "
	      "have been asking what the device supports.",
	      show_errno(request->error).text);
}

static void conclude(const struct driver_call *call, struct registration *ended)
{
	bool has_failed = record_int(&call->record, RET) < 0;

	ended->request.error = has_failed ? (int32_t)-record_u32(&call->record, RET) : 0;
	if (has_failed && ended->has_memory)
		refusal_add(call->origin, call->record.event, &ended->request);
	else if (has_failed)
		note_early_refusal(call, &ended->request);
	else if (ended->has_memory)
		refusal_retried(call->origin, &ended->request);
}

static void on_return(const struct driver_call *call)
{
	struct registration *ended = map_remove(under_way(call), task_of(call->record.event), 0);

	if (ended && loss_none_since(&call->origin->loss, ended->began_at))
		conclude(call, ended);
	free(ended);
}

static void release(void *state)
{
	map_free(&((struct driver_state *)state)->under_way, free);
}

/* clang-format off */
#define BARE(function, ...) \
	KPROBE("ib_uverbs", function, .stands_in_for = "probe_reg_mr", \
	       .shows = "failed registrations", __VA_ARGS__)
#define PIN(function) \
	LAYOUTS(PROBED "addr={addr:x} length={length:d} access={access:X}"), on_pin, \
	BARE(function, FETCHES("addr=$arg2:x64", "length=$arg3:u64", "access=$arg4:x32"))
#define PIN_FAILED(function) \
	LAYOUTS(PROBED "ret={ret:X}"), on_pin_failed, \
	BARE(function, .filter = "ret >= 0xfffffffffffff001", FETCHES("ret=$retval:x64"))

static const struct driver_event events[] = {
	EVENT("probe_bare_reg", LAYOUTS(PROBED "attrs={}"), on_call,
	      BARE("ib_uverbs_reg_mr", FETCHES("attrs=$arg1:x64"))),
	EVENT("probe_bare_reg_done", LAYOUTS(PROBED "ret={ret:D}"), on_return,
	      BARE("ib_uverbs_reg_mr", FETCHES("ret=$retval:s32"))),
	EVENT("probe_bare_pin", PIN("ib_umem_get")),
	EVENT("probe_bare_pin_failed", PIN_FAILED("ib_umem_get")),
	/* Only a stack with peer memory has this one. */
	EVENT("probe_bare_peer_pin", PIN("ib_umem_get_peer"), .flags = EVENT_OF_NEWER_KERNELS),
	EVENT("probe_bare_peer_pin_failed", PIN_FAILED("ib_umem_get_peer"),
	      .flags = EVENT_OF_NEWER_KERNELS),
	{ 0 },
};
/* clang-format on */

const struct driver probes_bare_driver = {
	.family = "probes",
	.system = PROBE_SYSTEM,
	.fields = fields,
	.events = events,
	.state_size = sizeof(struct driver_state),
	.release = release,
};
