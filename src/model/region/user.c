#include "model/region/user.h"

#include "base/units.h"
#include "model/call/registration.h"
#include "model/core/origin.h"
#include "model/region/by_key.h"

enum { MAX_DEAD = 1 << 15, MAX_HOLES = 1024, KEPT_FOR_KEY = 8 };

/* Its part of a process. */
struct holdings {
	struct link live;
	VECTOR(struct hole) holes; /* a ring, once it is full */
	size_t oldest_hole;
	uint64_t reclaimed, reclaimed_bytes;
};

const char *access_name(enum access access)
{
	static const char *const names[] = { "IBV_ACCESS_LOCAL_WRITE", "IBV_ACCESS_REMOTE_WRITE",
					     "IBV_ACCESS_REMOTE_READ", "IBV_ACCESS_REMOTE_ATOMIC" };

	return names[__builtin_ctz(access)];
}

static void owned_init(struct origin *origin)
{
	struct owned_state *model = owned_in(origin);

	list_init(&model->dead);
	list_init(&model->kept);
	model->keeping = 1;
}

static uint64_t key_name(enum key_use use, uint32_t key)
{
	return (uint64_t)use << 32 | key;
}

static struct owned *owned_with_key(struct link *link, enum key_use use)
{
	return container_of(link - use, struct owned, with_key);
}

static struct link *key_history(const struct owned_state *model, const char *device,
				enum key_use use, uint32_t key)
{
	return multimap_get(&model->by_key, key_name(use, key), (uintptr_t)device);
}

struct owned *owned_find(const struct owned_state *model, const char *device, enum key_use use,
			 uint32_t key, uint64_t time)
{
	struct link *head = key_history(model, device, use, key),
		    *link = head ? head->previous : NULL;

	while (link && link->previous != head &&
	       owned_with_key(link, use)->use.life.start_time > time)
		link = link->previous;
	return link ? owned_with_key(link, use) : NULL;
}

struct owned *owned_earlier(const struct owned_state *model, const struct owned *region,
			    enum key_use use)
{
	struct link *link = region->with_key[use].previous;

	return link == key_history(model, region->use.life.object.device, use, region->keys[use])
		       ? NULL
		       : owned_with_key(link, use);
}

void owned_add_null_key(struct origin *origin, const char *device, uint32_t lkey)
{
	map_put(&owned_in(origin)->null_keys, lkey, (uintptr_t)device, origin);
}

bool owned_is_null_key(const struct owned_state *model, const char *device, uint32_t lkey)
{
	return map_get(&model->null_keys, lkey, (uintptr_t)device);
}

bool owned_key_was_reused(const struct owned_state *model, const struct owned *region,
			  enum key_use use)
{
	const struct link *head =
		key_history(model, region->use.life.object.device, use, region->keys[use]);

	return head->next != head->previous;
}

void owned_keep(struct owned_state *model, const char *device, enum key_use use, uint32_t key,
		uint64_t time)
{
	struct owned *region = owned_find(model, device, use, key, time);

	for (unsigned count = 0; region && count < KEPT_FOR_KEY; count++) {
		region->kept_in = model->keeping;
		region = owned_earlier(model, region, use);
	}
}

static void forget(struct owned_state *model, struct owned *region)
{
	for (enum key_use use = KEY_LOCAL; use <= KEY_REMOTE; use++)
		multimap_remove(&model->by_key, key_name(use, region->keys[use]),
				(uintptr_t)region->use.life.object.device, &region->with_key[use]);
	list_remove(&region->in_list);
	process_release(region->owner);
	geometry_free(region->use.geometry);
	evidence_free(&region->use.life.evidence);
	free(region);
}

static void forget_unkept(struct owned_state *model, struct link *head)
{
	list_for_each(link, head) {
		struct owned *region = container_of(link, struct owned, in_list);

		if (region->kept_in != model->keeping)
			forget(model, region);
	}
}

void owned_begin_keeping(struct owned_state *model)
{
	model->keeping++;
}

void owned_end_keeping(struct owned_state *model)
{
	forget_unkept(model, &model->kept);
}

static void retire(struct origin *origin, struct owned *region, enum life_end end,
		   enum ending ending)
{
	struct owned_state *model = owned_in(origin);

	if (model->on_end)
		model->on_end(origin, region);
	region->use.life.end = end;
	region->use.ending = ending;
	if (ending) {
		region->ended_at = origin->now;
		region->use.invalid_at = origin->now;
	}
	region_retire(origin, &region->use);
	map_remove(&model->by_handle, region->handle, region->scope);
	list_remove(&region->in_list);
	list_append(&model->dead, &region->in_list);
	if (++model->dead_count <= MAX_DEAD)
		return;

	struct owned *oldest = container_of(model->dead.next, struct owned, in_list);

	model->dead_count--;
	if (oldest->kept_in == model->keeping) {
		list_remove(&oldest->in_list);
		list_append(&model->kept, &oldest->in_list);
	} else {
		forget(model, oldest);
	}
}

static struct holdings *holdings_of(struct process *process)
{
	struct holdings *holdings = process_state(process, MODEL_owned);

	if (!holdings->live.next)
		list_init(&holdings->live);
	return holdings;
}

static uint64_t scope_of(const struct owned_fact *fact)
{
	return fact->handle_is_id ? (uintptr_t)fact->device : (uint32_t)fact->process;
}

static struct owned *find_live(const struct owned_state *model, const struct owned_fact *fact)
{
	return map_get(&model->by_handle, fact->handle, scope_of(fact));
}

static struct owned *begin(struct origin *origin, const struct owned_fact *fact, bool start_seen)
{
	struct owned_state *model = owned_in(origin);
	struct owned *region = xcalloc(1, sizeof(*region));

	*region = (struct owned){
		.use = { .type = REGION_USER,
			 .user_address = fact->address,
			 .memory = fact->memory,
			 .has_access = !fact->lacks_access,
			 .access = fact->access,
			 .lkey = fact->lkey,
			 .pinned = fact->pinned,
			 .registration_took = fact->duration },
		.handle = fact->handle,
		.scope = scope_of(fact),
		.domain = fact->domain,
		.keys = { fact->lkey, fact->rkey },
		.process = fact->process,
		.owner = process_hold(process_obtain(origin, fact->process)),
		.alive_at = origin->now,
	};

	struct life *life = &region->use.life;

	life_begin(life, &region_class, fact->event, start_seen);
	life->is_vouched = !start_seen;
	life->family = fact->family;
	life->object =
		(struct object){ .has = HAS_KEY | HAS_LEN | (fact->lacks_iova ? 0 : HAS_ADDR) |
					(fact->handle_is_id ? HAS_MR : 0),
				 .key = fact->rkey ? fact->rkey : fact->lkey,
				 .mr = fact->handle_is_id ? fact->handle : 0,
				 .addr = fact->iova,
				 .len = fact->length,
				 .device = fact->device,
				 .trace = origin->trace,
				 .made_at = fact->stack };
	object_set_owner(origin, &life->object, fact->process);
	map_put(&model->by_handle, region->handle, region->scope, region);
	list_append(&holdings_of(region->owner)->live, &region->in_list);
	for (enum key_use use = KEY_LOCAL; use <= KEY_REMOTE; use++)
		multimap_add(&model->by_key, key_name(use, region->keys[use]),
			     (uintptr_t)fact->device, &region->with_key[use]);
	return region;
}

/* A list is dated from before it was read, so it may hold a region that is yet to be registered. */
static void make_way(struct origin *origin, struct owned *old, const struct owned_fact *fact)
{
	if (old->use.life.start_seen || old->keys[KEY_LOCAL] != fact->lkey) {
		retire(origin, old, LIFE_END_LOST, ENDING_NONE);
		return;
	}
	region_uncount(origin, &old->use);
	map_remove(&owned_in(origin)->by_handle, old->handle, old->scope);
	forget(owned_in(origin), old);
}

void owned_registered(struct origin *origin, const struct owned_fact *fact)
{
	struct owned *region = find_live(owned_in(origin), fact);

	if (region)
		make_way(origin, region, fact);
	region = begin(origin, fact, true);
	registry_absorb_user(origin, &region->use, fact->event);
	life_note(&region->use.life, fact->event, "registered");
	if (fact->access & (ACCESS_REMOTE_WRITE | ACCESS_REMOTE_READ | ACCESS_REMOTE_ATOMIC))
		region->use.exposed_at = origin->now;
	region_count_start(origin, &region->use);
	refusal_retried(origin, &(struct refusal_fact){ .process = fact->process,
							.address = fact->address,
							.iova = fact->iova,
							.length = fact->length,
							.memory = fact->memory });
}

/* NULL for `meaning` leaves the event out of the evidence. */
static struct owned *obtain(struct origin *origin, const struct owned_fact *fact,
			    const char *meaning)
{
	struct owned *region = find_live(owned_in(origin), fact);

	if (region)
		return region;
	region = begin(origin, fact, false);
	if (meaning)
		life_note(&region->use.life, fact->event, meaning);
	region_count_start(origin, &region->use);
	return region;
}

void owned_found(struct origin *origin, const struct owned_fact *fact, const char *meaning)
{
	obtain(origin, fact, meaning)->alive_at = origin->now;
}

bool owned_has_ended(const struct owned_state *model, const struct owned_fact *fact)
{
	const struct owned *last =
		owned_find(model, fact->device, KEY_LOCAL, fact->lkey, UINT64_MAX);

	return last && last->ended_at && last->handle == fact->handle;
}

/* The kernel has its last word on a region, which may be the first on its owner and its iova. */
static struct owned *note_end(struct origin *origin, const struct owned_fact *fact,
			      const char *meaning)
{
	struct owned *region = obtain(origin, fact, NULL);
	struct object *object = &region->use.life.object;

	if (!(object->has & HAS_ADDR) && fact->iova) {
		object->has |= HAS_ADDR;
		object->addr = fact->iova;
	}
	if (fact->handle_is_id)
		object_set_owner(origin, object, fact->process);
	object->ended_at = fact->stack;
	life_note(&region->use.life, fact->event, meaning);
	return region;
}

/* No event tells of a process's end here, so the count starts anew once it holds nothing. */
static void end_by_id(struct origin *origin, struct owned *region, enum ending ending)
{
	struct holdings *holdings = holdings_of(region->owner);

	if (holdings->live.next == holdings->live.previous)
		holdings->reclaimed = holdings->reclaimed_bytes = 0;
	retire(origin, region, LIFE_ENDED, ending);
}

void owned_deregistered(struct origin *origin, const struct owned_fact *fact)
{
	if (fact->handle_is_id)
		end_by_id(origin, note_end(origin, fact, "deregistered"), ENDING_DEREGISTERED);
	else if (find_live(owned_in(origin), fact))
		retire(origin, note_end(origin, fact, "deregistered"), LIFE_ENDED,
		       ENDING_DEREGISTERED);
}

void owned_torn_down(struct origin *origin, const struct owned_fact *fact)
{
	if (find_live(owned_in(origin), fact))
		end_by_id(origin, note_end(origin, fact, "the kernel takes it away"),
			  ENDING_TEARDOWN);
}

void owned_reclaimed(struct origin *origin, const struct owned_fact *fact, enum process_end how)
{
	struct owned *region = note_end(origin, fact, "the kernel frees it, unasked");
	struct holdings *holdings = holdings_of(region->owner);
	const struct life *life = &region->use.life;

	holdings->reclaimed++;
	holdings->reclaimed_bytes += life->object.len;
	claim(origin,
	      &(struct claim){ .rule = RULE_REGION_LEAK,
			       .level = how == PROCESS_KILLED ? LEVEL_NOTE : 0,
			       .cause = how == PROCESS_KILLED ? "killed" : "reclaimed",
			       .blame = (uint32_t)fact->process,
			       .count = holdings->reclaimed,
			       .amends = holdings->reclaimed > 1,
			       .object = &life->object,
			       .evidence = &life->evidence },
	      "Process %d %s with %s region%s of %s in all that it never deregistered. The last "
	      "that the kernel freed has key 0x%x.",
	      fact->process, how == PROCESS_KILLED ? "was killed" : "exited, or closed its device,",
	      show_count(holdings->reclaimed).text, plural(holdings->reclaimed),
	      show_bytes(holdings->reclaimed_bytes).text, life->object.key);
	end_by_id(origin, region, ENDING_EXIT);
}

void owned_unmapped(struct origin *origin, const struct event *event, int32_t id,
		    const struct hole *hole)
{
	struct holdings *holdings = holdings_of(process_obtain(origin, id));
	struct hole *slot;

	if (holdings->holes.count < MAX_HOLES) {
		slot = vector_push(&holdings->holes);
	} else {
		slot = &holdings->holes.items[holdings->oldest_hole];
		holdings->oldest_hole = (holdings->oldest_hole + 1) % MAX_HOLES;
		evidence_free(&slot->evidence);
	}
	owned_in(origin)->has_had_holes = true;
	*slot = *hole;
	slot->time = origin->now;
	evidence_add(&slot->evidence, event, "its memory is unmapped");
}

const struct hole *owned_find_hole(const struct owned *region, uint64_t address, uint64_t length,
				   uint64_t before)
{
	const struct holdings *holdings = holdings_of(region->owner);
	const struct hole *first = NULL;

	for (size_t age = holdings->holes.count; age--;) {
		const struct hole *hole =
			&holdings->holes.items[(holdings->oldest_hole + age) % MAX_HOLES];

		if (hole->time < region->use.life.start_time)
			break;
		if (hole->time <= before &&
		    (address - hole->address < hole->length || hole->address - address < length))
			first = hole;
	}
	return first;
}

struct leak {
	const struct owned *first;
	uint64_t count, bytes;
};

static void report_leak(struct origin *origin, const struct leak *leak, const struct event *event,
			enum process_end how)
{
	const struct life *life = &leak->first->use.life;
	const struct call_stack *stack = life->object.made_at;
	struct buf place = { 0 };

	call_stack_add_place(&place, stack);
	claim(origin,
	      &(struct claim){ .rule = RULE_REGION_LEAK,
			       .level = how == PROCESS_KILLED ? LEVEL_NOTE : 0,
			       .cause = "exit",
			       .blame = stack ? stack->id : (uint32_t)leak->first->process,
			       .is_job_wide = stack,
			       .count = leak->count,
			       .object = &life->object,
			       .evidence = &life->evidence,
			       .event = event,
			       .absence = &(struct absence){ .since = life->start_time } },
	      "Process %d %s with %s region%s of %s in all that it had registered%s, and never "
	      "deregistered. The first has key 0x%x.",
	      leak->first->process, how == PROCESS_KILLED ? "was killed" : "exited",
	      show_count(leak->count).text, plural(leak->count), show_bytes(leak->bytes).text,
	      buf_string(&place), life->object.key);
	buf_free(&place);
}

/* One claim for each call stack. */
static void report_leaks(struct origin *origin, const struct holdings *holdings,
			 const struct event *event, enum process_end how)
{
	struct map by_stack = { 0 };
	struct leak *leak;

	list_for_each(link, &holdings->live) {
		const struct owned *region = container_of(link, struct owned, in_list);
		uintptr_t stack = (uintptr_t)region->use.life.object.made_at;

		if (!loss_none_since(&origin->loss, region->use.life.start_time))
			continue;
		leak = map_get(&by_stack, stack, 0);
		if (!leak) {
			leak = xcalloc(1, sizeof(*leak));
			leak->first = region;
			map_put(&by_stack, stack, 0, leak);
		}
		leak->count++;
		leak->bytes += region->use.life.object.len;
	}
	map_for_each(leak, &by_stack)
		report_leak(origin, leak, event, how);
	map_free(&by_stack, free);
}

static void release_holdings(void *context)
{
	struct holdings *holdings = context;

	for (size_t i = 0; i < holdings->holes.count; i++)
		evidence_free(&holdings->holes.items[i].evidence);
	free(holdings->holes.items);
	memset(&holdings->holes, 0, sizeof(holdings->holes));
}

static enum life_end end_of_open(const struct origin *origin, const struct owned *region)
{
	return loss_none_since(&origin->loss, region->alive_at) ? LIFE_OPEN : LIFE_END_LOST;
}

static void process_ended(struct origin *origin, struct process *process, const struct event *event)
{
	struct holdings *holdings = holdings_of(process);

	if (process->fate.how != PROCESS_REPLACED)
		report_leaks(origin, holdings, event, process->fate.how);
	list_for_each(link, &holdings->live) {
		struct owned *region = container_of(link, struct owned, in_list);

		life_note(&region->use.life, event, "its process ends");
		region->ended_with = &process->fate;
		retire(origin, region, end_of_open(origin, region), ENDING_EXIT);
	}
}

static void owned_finish(struct origin *origin)
{
	struct process *process;

	map_for_each(process, &origin->processes.by_pid) {
		list_for_each(link, &holdings_of(process)->live) {
			struct owned *region = container_of(link, struct owned, in_list);

			retire(origin, region, end_of_open(origin, region), ENDING_NONE);
		}
	}
}

static void owned_reduce(struct origin *origin)
{
	struct owned_state *model = owned_in(origin);
	struct process *process;

	forget_unkept(model, &model->dead);
	map_free(&model->by_handle, NULL);
	if (!model->by_key.count)
		map_free(&model->by_key, NULL);
	map_for_each(process, &origin->processes.by_pid)
		release_holdings(holdings_of(process));
}

static void forget_all(struct owned_state *model, struct link *head)
{
	list_for_each(link, head)
		forget(model, container_of(link, struct owned, in_list));
}

static void owned_free(struct origin *origin)
{
	struct owned_state *model = owned_in(origin);

	struct process *process;

	map_for_each(process, &origin->processes.by_pid)
		forget_all(model, &holdings_of(process)->live);
	forget_all(model, &model->dead);
	forget_all(model, &model->kept);
	map_free(&model->by_handle, NULL);
	map_free(&model->by_key, free);
	map_free(&model->null_keys, NULL);
}

const struct model owned_model = {
	.state_size = sizeof(struct owned_state),
	.init = owned_init,
	.finish = owned_finish,
	.reduce = owned_reduce,
	.release = owned_free,
	.process_size = sizeof(struct holdings),
	.process_ended = process_ended,
	.release_process = release_holdings,
};
