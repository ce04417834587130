/* The start and the end of an object, and a destroy that has to wait. All of it keeps errno. */
#pragma once

#include "verbs/call.h"
#include "verbs/emit.h"

/* Takes the kind, and what else that has, from `object`. Does nothing if `made` is NULL. */
void object_made(const struct ibv_context *verbs, const void *made, struct verbs_object object);

struct call object_begin_ending(const char *name, const struct ibv_context *verbs,
				const void *object);
/* Records the end or the refusal, and returns `result`. */
int object_ended(const struct call *call, int result);

/* The libraries destroy nothing until each of its events that was taken is acknowledged. */
struct debt {
	enum event_source source;
	uint32_t taken, acknowledged;
};

/* Before such a call. If this is true, call_unblocked() must follow it. */
bool call_may_block(const struct call *call, struct debt debt);
void call_unblocked(const struct call *call);

/* A count that the library keeps under a lock of its own. */
#define ACKNOWLEDGED(count) __atomic_load_n(&(count), __ATOMIC_RELAXED)
