#include "model/resource/resource.h"

#include "model/core/deed.h"

/* Its part of a process. */
struct process_resources {
	struct link live;
};

static struct resource_state *resource_in(const struct origin *origin)
{
	return origin->state[MODEL_resource];
}

struct link *resources_of(struct process *process)
{
	struct process_resources *resources = process_state(process, MODEL_resource);

	if (!resources->live.next)
		list_init(&resources->live);
	return &resources->live;
}

struct resource *resource_find(const struct origin *origin, int32_t process, uint64_t id)
{
	return map_get(&resource_in(origin)->by_id, id, (uint32_t)process);
}

struct resource *resource_hold(struct resource *resource)
{
	if (resource)
		resource->holds++;
	return resource;
}

void resource_release(struct resource *resource)
{
	if (!resource || --resource->holds)
		return;
	evidence_free(&resource->life.evidence);
	free(resource);
}

static void forget(struct origin *origin, struct resource *resource)
{
	map_remove(&resource_in(origin)->by_id, resource->made.id,
		   (uint32_t)resource->made.process);
	list_remove(&resource->in_process);
	resource_release(resource);
}

static void retire(struct origin *origin, struct resource *resource, enum life_end end,
		   const char *outcome)
{
	resource->life.end = end;
	resource->life.outcome = outcome;
	origin_retire(origin, &resource->life);
	forget(origin, resource);
}

void resource_made(struct origin *origin, const struct event *event,
		   const struct resource_fact *fact)
{
	struct resource *resource = resource_find(origin, fact->process, fact->id);

	/* Another thread's destroy has yet to return, or its event was lost. */
	if (resource)
		retire(origin, resource, LIFE_END_LOST, "unknown");
	resource = resource_hold(xcalloc(1, sizeof(*resource)));
	resource->made = *fact;
	resource->origin = origin;

	struct life *life = &resource->life;

	life_begin(life, &resource_class, event, true);
	life->family = "verbs";
	life->object.has |= HAS_ADDR | (fact->kind == OBJECT_WINDOW ? HAS_KEY : 0);
	life->object.key = fact->rkey;
	life->object.addr = fact->id;
	life->object.device = fact->device;
	life->object.peer = fact->dest_gid;
	life->object.created_at = fact->stack;
	object_set_owner(origin, &life->object, fact->process);
	life_note(life, event, "made");
	if (fact->kind == OBJECT_CQ || fact->kind == OBJECT_SRQ)
		deed_done(origin, &life->object, fact->kind == OBJECT_CQ ? DEED_CQ : DEED_SRQ,
			  fact->size);
	map_put(&resource_in(origin)->by_id, fact->id, (uint32_t)fact->process, resource);
	list_append(resources_of(process_obtain(origin, fact->process)), &resource->in_process);
}

/* The kernel frees what a context still has. An id is librdmacm's, and outlives it. */
static void close_context(struct origin *origin, const struct resource *context,
			  const struct event *event)
{
	struct link *live = resources_of(process_obtain(origin, context->made.process));

	list_for_each(link, live) {
		struct resource *resource = container_of(link, struct resource, in_process);

		if (resource == context || resource->made.context != context->made.id ||
		    resource->made.kind == OBJECT_CM_ID)
			continue;
		life_note(&resource->life, event, "its device is closed");
		retire(origin, resource, LIFE_ENDED, "device-closed");
	}
}

void resource_destroyed(struct origin *origin, struct resource *resource, const struct event *event,
			const struct call_stack *stack)
{
	if (resource->made.kind == OBJECT_DEVICE)
		close_context(origin, resource, event);
	resource->life.object.ended_at = stack;
	life_note(&resource->life, event, "destroyed");
	retire(origin, resource, LIFE_ENDED, "destroyed");
}

static void process_ended(struct origin *origin, struct process *process, const struct event *event)
{
	struct link *live = resources_of(process);

	list_for_each(link, live) {
		struct resource *resource = container_of(link, struct resource, in_process);

		life_note(&resource->life, event, "its process ends");
		retire(origin, resource, LIFE_ENDED, "process-ended");
	}
}

static void retire_unended(struct origin *origin, struct link *live)
{
	list_for_each(link, live) {
		struct resource *resource = container_of(link, struct resource, in_process);
		bool is_live = loss_none_since(&origin->loss, resource->life.last_time);

		retire(origin, resource, is_live ? LIFE_OPEN : LIFE_END_LOST,
		       is_live ? "live" : "unknown");
	}
}

static void finish(struct origin *origin)
{
	struct process *process;

	map_for_each(process, &origin->processes.by_pid)
		if (process->state[MODEL_resource])
			retire_unended(origin, resources_of(process));
}

static void release_one(void *resource)
{
	resource_release(resource);
}

static void release(struct origin *origin)
{
	map_free(&resource_in(origin)->by_id, release_one);
}

const struct model resource_model = {
	.state_size = sizeof(struct resource_state),
	.process_size = sizeof(struct process_resources),
	.process_ended = process_ended,
	.finish = finish,
	.release = release,
	.life = &resource_class,
};
