#include "verbs/object.h"

#include "verbs/events.h"

void object_made(const struct ibv_context *verbs, const void *made, struct verbs_object object)
{
	if (!made || !trace_verbs_object_enabled())
		return;
	object.dev = verbs ? verbs->device->name : "-";
	object.id = (uintptr_t)made;
	object.context = (uintptr_t)verbs;
	object.dest_gid = object.dest_gid ? object.dest_gid : "-";
	object.stack = rdmatrace_stack();
	trace_verbs_object(&object);
}

struct call object_begin_ending(const char *name, const struct ibv_context *verbs,
				const void *object)
{
	struct call call = call_begin(name, verbs, object);

	call.began = rdmatrace_clock();
	return call;
}

int object_ended(const struct call *call, int result)
{
	if (result == 0)
		EMIT(verbs_object_end, .id = (uintptr_t)call->object, .called = call->began,
		     .stack = rdmatrace_stack());
	return call_returned(call, result, NO_ARGUMENTS);
}

/* A QP goes by its number. */
static uint64_t id_of(const struct call *call)
{
	return call->object ? (uintptr_t)call->object : call->qpn;
}

bool call_may_block(const struct call *call, struct debt debt)
{
	if (debt.taken == debt.acknowledged)
		return false;
	EMIT(verbs_blocked, .dev = call->device, .call = call->name, .object = id_of(call),
	     .qpn = call->qpn, .source = debt.source, .taken = debt.taken,
	     .acknowledged = debt.acknowledged, .stack = rdmatrace_stack());
	return true;
}

void call_unblocked(const struct call *call)
{
	EMIT(verbs_unblocked, .object = id_of(call));
}
