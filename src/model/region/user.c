#include "model/region/user.h"

#include "base/units.h"
#include "model/core/analysis.h"

enum { MAX_DEAD = 1 << 15, MAX_HOLES = 1024, KEPT_FOR_KEY = 8 };

/* From a free to the deregistration that follows it. */
static const uint64_t BRIEFLY = 5 * NS_PER_MS;

struct process {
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

void owned_init(struct owned_model *model)
{
	list_init(&model->dead);
	list_init(&model->kept);
}

static uint64_t key_name(enum key_use use, uint32_t key)
{
	return (uint64_t)use << 32 | key;
}

static struct owned *owned_with_key(struct link *link, enum key_use use)
{
	return container_of(link - use, struct owned, with_key);
}

static struct link *key_history(const struct owned_model *model, const char *device,
				enum key_use use, uint32_t key)
{
	return multimap_get(&model->by_key, key_name(use, key), (uintptr_t)device);
}

struct owned *owned_find(const struct owned_model *model, const char *device, enum key_use use,
			 uint32_t key, uint64_t time)
{
	struct link *head = key_history(model, device, use, key),
		    *link = head ? head->previous : NULL;

	while (link && link->previous != head &&
	       owned_with_key(link, use)->use.life.start_time > time)
		link = link->previous;
	return link ? owned_with_key(link, use) : NULL;
}

struct owned *owned_earlier(const struct owned_model *model, const struct owned *region,
			    enum key_use use)
{
	struct link *link = region->with_key[use].previous;

	return link == key_history(model, region->use.life.object.device, use, region->keys[use])
		       ? NULL
		       : owned_with_key(link, use);
}

void owned_add_null_key(struct origin *origin, const char *device, uint32_t lkey)
{
	map_put(&origin->owned.null_keys, lkey, (uintptr_t)device, origin);
}

bool owned_is_null_key(const struct owned_model *model, const char *device, uint32_t lkey)
{
	return map_get(&model->null_keys, lkey, (uintptr_t)device);
}

bool owned_key_was_reused(const struct owned_model *model, const struct owned *region,
			  enum key_use use)
{
	const struct link *head =
		key_history(model, region->use.life.object.device, use, region->keys[use]);

	return head->next != head->previous;
}

void owned_keep(struct owned_model *model, const char *device, enum key_use use, uint32_t key)
{
	struct link *head = key_history(model, device, use, key);
	unsigned count = 0;

	for (struct link *link = head ? head->previous : NULL;
	     link != head && count++ < KEPT_FOR_KEY; link = link->previous)
		owned_with_key(link, use)->kept = true;
}

static void forget(struct owned_model *model, struct owned *region)
{
	for (enum key_use use = KEY_LOCAL; use <= KEY_REMOTE; use++)
		multimap_remove(&model->by_key, key_name(use, region->keys[use]),
				(uintptr_t)region->use.life.object.device, &region->with_key[use]);
	list_remove(&region->in_list);
	geometry_free(region->use.geometry);
	evidence_free(&region->use.life.evidence);
	free(region);
}

/* These hear of each unmap, give the key to no one after it, and deregister when it suits them. */
static bool is_in_a_cache(const struct owned *region)
{
	static const char *const caches[] = { "libucs.", "libfabric.", "libopen-pal.",
					      "mca_rcache_" };

	for (size_t i = 0; i < ARRAY_SIZE(caches); i++)
		if (call_stack_passes_through(region->use.life.object.made_at, caches[i]))
			return true;
	return false;
}

/* A peer's RDMA succeeds on the old pages, and leaves nothing in the trace. */
static void note_open_hole(struct origin *origin, const struct owned *region)
{
	const struct life *life = &region->use.life;

	if (!region->use.exposed_at || region->use.memory != MEMORY_HOST ||
	    region->reported_unmapped)
		return;

	const struct hole *hole = owned_find_hole(&origin->owned, region, region->use.user_address,
						  life->object.len, origin->now);

	if (!hole || hole->is_shared || elapsed(hole->time, origin->now) < BRIEFLY ||
	    is_in_a_cache(region))
		return;

	uint64_t open_for =
		endpoint_time_facing_out(&origin->endpoints, region->process, hole->time, BRIEFLY);
	struct buf place = { 0 };

	if (!open_for)
		return;
	call_stack_add_place(&place, hole->stack);
	claim(origin,
	      &(struct claim){ .rule = RULE_NOT_VISIBLE,
			       .cause = "open hole",
			       .object = &life->object,
			       .evidence = &hole->evidence,
			       .advice = "If data goes missing, deregister before freeing. Such a "
					 "request is checked only where both ends run on one "
					 "host under 'rdmatrace run --all'." },
	      "Key 0x%x stayed open to other processes for %s after %s had unmapped its memory%s. "
	      "A peer's read or write there would succeed on the old pages.",
	      life->object.key, show_duration(open_for).text, hole->how, buf_string(&place));
	buf_free(&place);
}

static void retire(struct origin *origin, struct owned *region, enum life_end end,
		   enum ending ending)
{
	struct owned_model *model = &origin->owned;

	note_open_hole(origin, region);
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
	if (oldest->kept) {
		list_remove(&oldest->in_list);
		list_append(&model->kept, &oldest->in_list);
	} else {
		forget(model, oldest);
	}
}

static struct process *obtain_process(struct owned_model *model, int32_t id)
{
	struct process *process = map_get(&model->processes, (uint32_t)id, 0);

	if (!process) {
		process = xcalloc(1, sizeof(*process));
		list_init(&process->live);
		map_put(&model->processes, (uint32_t)id, 0, process);
	}
	return process;
}

static uint64_t scope_of(const struct owned_fact *fact)
{
	return fact->handle_is_id ? (uintptr_t)fact->device : (uint32_t)fact->process;
}

static struct owned *find_live(const struct owned_model *model, const struct owned_fact *fact)
{
	return map_get(&model->by_handle, fact->handle, scope_of(fact));
}

static struct owned *begin(struct origin *origin, const struct owned_fact *fact, bool start_seen)
{
	struct owned_model *model = &origin->owned;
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
		.alive_at = origin->now,
	};

	struct life *life = &region->use.life;

	life_begin(life, fact->event, start_seen);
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
	list_append(&obtain_process(model, fact->process)->live, &region->in_list);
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
	map_remove(&origin->owned.by_handle, old->handle, old->scope);
	forget(&origin->owned, old);
}

void owned_registered(struct origin *origin, const struct owned_fact *fact)
{
	struct owned *region = find_live(&origin->owned, fact);

	if (region)
		make_way(origin, region, fact);
	region = begin(origin, fact, true);
	registry_absorb_user(origin, &region->use, fact->event);
	life_note(&region->use.life, fact->event, "registered");
	if (fact->access & (ACCESS_REMOTE_WRITE | ACCESS_REMOTE_READ | ACCESS_REMOTE_ATOMIC))
		region->use.exposed_at = origin->now;
	region_count_start(origin, &region->use);
	refusal_retried(origin, fact);
}

/* NULL for `meaning` leaves the event out of the evidence. */
static struct owned *obtain(struct origin *origin, const struct owned_fact *fact,
			    const char *meaning)
{
	struct owned *region = find_live(&origin->owned, fact);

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

bool owned_has_ended(const struct owned_model *model, const struct owned_fact *fact)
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

/* No event tells of a process's end here, so it is forgotten once it holds nothing. */
static void end_by_id(struct origin *origin, struct owned *region, enum ending ending)
{
	int32_t id = region->process;
	struct process *process = obtain_process(&origin->owned, id);

	retire(origin, region, LIFE_ENDED, ending);
	if (list_empty(&process->live) && !process->holes.count)
		free(map_remove(&origin->owned.processes, (uint32_t)id, 0));
}

void owned_deregistered(struct origin *origin, const struct owned_fact *fact)
{
	if (fact->handle_is_id)
		end_by_id(origin, note_end(origin, fact, "deregistered"), ENDING_DEREGISTERED);
	else if (find_live(&origin->owned, fact))
		retire(origin, note_end(origin, fact, "deregistered"), LIFE_ENDED,
		       ENDING_DEREGISTERED);
}

void owned_torn_down(struct origin *origin, const struct owned_fact *fact)
{
	if (find_live(&origin->owned, fact))
		end_by_id(origin, note_end(origin, fact, "the kernel takes it away"),
			  ENDING_TEARDOWN);
}

void owned_reclaimed(struct origin *origin, const struct owned_fact *fact, enum process_end how)
{
	struct owned *region = note_end(origin, fact, "the kernel frees it, unasked");
	struct process *process = obtain_process(&origin->owned, region->process);
	const struct life *life = &region->use.life;

	process->reclaimed++;
	process->reclaimed_bytes += life->object.len;
	claim(origin,
	      &(struct claim){ .rule = RULE_REGION_LEAK,
			       .level = how == PROCESS_KILLED ? LEVEL_NOTE : 0,
			       .cause = how == PROCESS_KILLED ? "killed" : "reclaimed",
			       .fold = (uint32_t)fact->process,
			       .count = process->reclaimed,
			       .amends = process->reclaimed > 1,
			       .object = &life->object,
			       .evidence = &life->evidence },
	      "Process %d %s with %s region%s of %s in all that it never deregistered. The last "
	      "that the kernel freed has key 0x%x.",
	      fact->process, how == PROCESS_KILLED ? "was killed" : "exited, or closed its device,",
	      show_count(process->reclaimed).text, plural(process->reclaimed),
	      show_bytes(process->reclaimed_bytes).text, life->object.key);
	end_by_id(origin, region, ENDING_EXIT);
}

void owned_unmapped(struct origin *origin, const struct event *event, int32_t id,
		    const struct hole *hole)
{
	struct process *process = obtain_process(&origin->owned, id);
	struct hole *slot;

	if (process->holes.count < MAX_HOLES) {
		slot = vector_push(&process->holes);
	} else {
		slot = &process->holes.items[process->oldest_hole];
		process->oldest_hole = (process->oldest_hole + 1) % MAX_HOLES;
		evidence_free(&slot->evidence);
	}
	*slot = *hole;
	slot->time = origin->now;
	evidence_add(&slot->evidence, event, "its memory is unmapped");
}

const struct hole *owned_find_hole(const struct owned_model *model, const struct owned *region,
				   uint64_t address, uint64_t length, uint64_t before)
{
	const struct process *process = map_get(&model->processes, (uint32_t)region->process, 0);
	const struct hole *first = NULL;

	for (size_t age = process ? process->holes.count : 0; age--;) {
		const struct hole *hole =
			&process->holes.items[(process->oldest_hole + age) % MAX_HOLES];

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
			       .fold = stack ? stack->id : (uint32_t)leak->first->process,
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
static void report_leaks(struct origin *origin, const struct process *process,
			 const struct event *event, enum process_end how)
{
	struct map by_stack = { 0 };
	struct leak *leak;

	list_for_each(link, &process->live) {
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

static void free_process(void *context)
{
	struct process *process = context;

	for (size_t i = 0; i < process->holes.count; i++)
		evidence_free(&process->holes.items[i].evidence);
	free(process->holes.items);
	free(process);
}

static enum life_end end_of_open(const struct origin *origin, const struct owned *region)
{
	return loss_none_since(&origin->loss, region->alive_at) ? LIFE_OPEN : LIFE_END_LOST;
}

void owned_process_ended(struct origin *origin, const struct event *event, struct fate *fate)
{
	int32_t id = fate->pid;
	enum process_end how = fate->how;
	struct process *process = map_get(&origin->owned.processes, (uint32_t)id, 0);

	if (!process)
		return;
	process_facts_of(origin, id)->has_ended = how != PROCESS_REPLACED;
	if (how != PROCESS_REPLACED)
		report_leaks(origin, process, event, how);
	list_for_each(link, &process->live) {
		struct owned *region = container_of(link, struct owned, in_list);

		life_note(&region->use.life, event, "its process ends");
		region->ended_with = fate;
		fate->is_kept = true;
		retire(origin, region, end_of_open(origin, region), ENDING_EXIT);
	}
	free_process(map_remove(&origin->owned.processes, (uint32_t)id, 0));
}

void owned_finish(struct origin *origin)
{
	struct process *process;

	map_for_each(process, &origin->owned.processes) {
		list_for_each(link, &process->live) {
			struct owned *region = container_of(link, struct owned, in_list);

			retire(origin, region, end_of_open(origin, region), ENDING_NONE);
		}
	}
}

static void forget_all(struct owned_model *model, struct link *head)
{
	list_for_each(link, head)
		forget(model, container_of(link, struct owned, in_list));
}

void owned_free(struct owned_model *model)
{
	struct process *process;

	map_for_each(process, &model->processes)
		forget_all(model, &process->live);
	forget_all(model, &model->dead);
	forget_all(model, &model->kept);
	map_free(&model->processes, free_process);
	map_free(&model->by_handle, NULL);
	map_free(&model->by_key, free);
	map_free(&model->null_keys, NULL);
}
