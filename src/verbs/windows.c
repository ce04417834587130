#include "verbs/windows.h"

#include "verbs/events.h"
#include "verbs/object.h"

atomic_bool has_windows;

struct ibv_mw *traced_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	struct call call = call_begin_making("ibv_alloc_mw", pd->context, "mw");
	struct ibv_mw *window =
		call_made(&call, context_of(pd->context)->ops.alloc_mw(pd, type), "type=%u", type);

	if (!window)
		return NULL;
	has_windows = true;
	object_made(pd->context, window,
		    (struct verbs_object){ .kind = OBJECT_WINDOW,
					   .parent = domain_of(pd).id,
					   .rkey = window->rkey });
	return window;
}

int traced_dealloc_mw(struct ibv_mw *window)
{
	struct call call = object_begin_ending("ibv_dealloc_mw", window->context, window);

	return object_ended(&call, context_of(window->context)->ops.dealloc_mw(window));
}

void window_invalidated(const struct device *device, uint32_t qpn, uint32_t rkey)
{
	EMIT(verbs_window, .dev = device->name, .step = WINDOW_INVALIDATED, .qpn = qpn,
	     .rkey = rkey);
}
