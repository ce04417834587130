/* The life of each verbs object that is neither a region nor a QP. Users know them as objects. */
#pragma once

#include "base/list.h"
#include "model/core/origin.h"
#include "schema/enums.h"

struct resource_fact {
	enum object_kind kind;
	const char *device; /* NULL for an id that is not bound yet */
	int32_t process;
	uint64_t id, context;
	uint64_t parent; /* its PD; a CQ's channel; the id that listened. 0 for none */
	uint32_t size;	 /* of a CQ or an SRQ */
	uint32_t rkey;	 /* of a window, as it was made */
	uint32_t dest_lid;
	const char *dest_gid; /* of an address handle; may be NULL */
	const struct call_stack *stack;
};

/* The longest receive that a queue was given. */
struct room {
	const struct call_stack *stack;
	uint64_t bytes;
	bool is_known; /* one was posted */
};

struct resource {
	struct life life;
	struct resource_fact made;
	const struct origin *origin;

	struct {
		struct room room;
		uint32_t limit;	   /* its low-water mark; 0 if none was set */
		uint64_t dry_at;   /* when it last ran dry, or 0 */
		uint32_t taken_by; /* the QP that then took its last receive, */
		uint64_t posted;   /* of this many */
	} srq;
	struct {
		const char *local, *peer; /* NULL until it has them */
		const char *state;
		const struct call_stack *last_call;
		bool has_address, has_route;
	} cm;

	unsigned holds; /* the model has one while it lives */
	struct link in_process;
};

static inline const struct resource *resource_of(const struct life *life)
{
	return container_of(life, const struct resource, life);
}

struct resource_state {
	struct map by_id; /* and process */
};

void resource_made(struct origin *origin, const struct event *event,
		   const struct resource_fact *fact);

/* The one that has the id now, or NULL. */
struct resource *resource_find(const struct origin *origin, int32_t process, uint64_t id);
void resource_destroyed(struct origin *origin, struct resource *resource, const struct event *event,
			const struct call_stack *stack);

/* The live ones, the oldest first, linked by `in_process`. */
struct link *resources_of(struct process *process);

/* Such as "CQ". */
const char *resource_noun(enum object_kind kind);

/* Both take NULL too. */
struct resource *resource_hold(struct resource *resource);
void resource_release(struct resource *resource);

extern const struct life_class resource_class;
