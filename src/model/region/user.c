#include "model/region/user.h"

#include "base/units.h"
#include "model/call/registration.h"
#include "model/core/census.h"
#include "model/core/origin.h"
#include "model/region/caller.h"
#include "model/region/keyed.h"
#include "model/region/leak.h"
#include "model/region/user_keys.h"

enum { MAX_DEAD = 1 << 15 };

static const struct binding no_window;

/* Its part of a process. */
struct holdings {
	struct link live;
	struct map in_domain, bound_to; /* how many of the live ones are */
	uint64_t reclaimed, reclaimed_bytes;
	const char *description;
	uint64_t described_at;
};

const char *access_name(enum access access)
{
	static const char *const names[] = { "IBV_ACCESS_LOCAL_WRITE", "IBV_ACCESS_REMOTE_WRITE",
					     "IBV_ACCESS_REMOTE_READ", "IBV_ACCESS_REMOTE_ATOMIC" };

	return names[__builtin_ctz(access)];
}

static void user_region_init(struct origin *origin)
{
	struct user_region_state *model = user_region_in(origin);

	list_init(&model->dead);
	list_init(&model->kept);
	model->keeping = 1;
	user_keys_init(model);
}

static struct holdings *holdings_of(struct process *process)
{
	struct holdings *holdings = process_state(process, MODEL_user_region);

	if (!holdings->live.next)
		list_init(&holdings->live);
	return holdings;
}

static void release_holdings(void *state)
{
	struct holdings *holdings = state;

	map_free(&holdings->in_domain, free);
	map_free(&holdings->bound_to, free);
}

static uint64_t count_in(const struct map *counts, uint64_t a, uint64_t b)
{
	const uint64_t *count = map_get(counts, a, b);

	return count ? *count : 0;
}

static void change_count(struct map *counts, uint64_t a, uint64_t b, int change)
{
	uint64_t *count = map_get(counts, a, b);

	if (!count)
		map_put(counts, a, b, count = xcalloc(1, sizeof(*count)));
	*count += (uint64_t)change;
	if (!*count)
		free(map_remove(counts, a, b));
}

static void count_live(const struct user_region *region, int change)
{
	struct holdings *holdings = holdings_of(region->owner);

	if (region->window.type)
		change_count(&holdings->bound_to, region->window.region_lkey,
			     (uintptr_t)region->use.life.object.device, change);
	else
		change_count(&holdings->in_domain, region->domain.id, 0, change);
}

uint64_t user_regions_in_domain(struct process *process, uint64_t domain)
{
	return count_in(&holdings_of(process)->in_domain, domain, 0);
}

uint64_t user_bindings_to(struct process *process, const char *device, uint32_t lkey)
{
	return count_in(&holdings_of(process)->bound_to, lkey, (uintptr_t)device);
}

/* A binding whose end was lost may be ended once more. */
static void end_live(struct user_region_state *model, struct user_region *region)
{
	if (shelf_holds(&region->in_list))
		count_live(region, -1);
	user_keys_end_live(model, region);
}

static struct user_region *take(struct user_region_state *model, struct link *link)
{
	return shelf_take(&model->shelf, link);
}

static void forget(struct user_region_state *model, struct user_region *region)
{
	user_keys_remove(model, region);
	list_remove(&region->in_list.place.link);
	process_release(region->owner);
	geometry_free(region->use.geometry);
	evidence_free(&region->use.life.evidence);
	free(region);
}

static void forget_unkept(struct user_region_state *model, struct link *head)
{
	list_for_each(link, head) {
		struct user_region *region = take(model, link);

		if (region->kept_in != model->keeping)
			forget(model, region);
	}
}

void user_region_begin_keeping(struct user_region_state *model)
{
	model->keeping++;
}

void user_region_end_keeping(struct user_region_state *model)
{
	forget_unkept(model, &model->kept);
}

static void retire(struct origin *origin, struct user_region *region, enum life_end end,
		   enum ending ending)
{
	struct user_region_state *model = user_region_in(origin);

	if (model->on_end && user_region_has_memory(region))
		model->on_end(origin, region);
	region->use.life.end = end;
	region->use.ending = ending;
	if (ending) {
		region->ended_at = origin->now;
		region->use.invalid_at = origin->now;
	}
	if (user_region_has_memory(region))
		region_retire(origin, &region->use);
	end_live(model, region);
	list_remove(&region->in_list.place.link);
	list_append(&model->dead, &region->in_list.place.link);
	/* A peer's last use of the key is written late, and is checked against the holes. */
	if (!region->ended_with && region->kept_in != model->keeping &&
	    !(region->use.exposed_at && region->owner->state[MODEL_hole])) {
		process_release(region->owner);
		region->owner = NULL;
	}
	if (++model->dead_count <= MAX_DEAD)
		return;

	struct user_region *oldest = take(model, model->dead.next);

	model->dead_count--;
	if (oldest->kept_in == model->keeping) {
		list_remove(&oldest->in_list.place.link);
		list_append(&model->kept, &oldest->in_list.place.link);
	} else {
		forget(model, oldest);
	}
}

struct link *user_regions_of(struct process *process)
{
	return &holdings_of(process)->live;
}

const char *user_regions_describe(struct origin *origin, int32_t process)
{
	struct holdings *holdings = holdings_of(process_obtain(origin, process));
	struct census census = { 0 };
	struct buf text = { 0 };

	if (holdings->description && elapsed(holdings->described_at, origin->now) < NS_PER_S)
		return holdings->description;
	list_for_each(link, &holdings->live) {
		const struct user_region *region = user_region_peek(origin, link);

		if (user_region_has_memory(region) && region->use.memory != MEMORY_ON_DEMAND)
			census_add(&census, region->use.life.object.made_at,
				   region->use.life.object.len);
	}
	census_describe(&census, "region", &text);
	holdings->description = analysis_intern(origin->analysis, buf_span(&text));
	holdings->described_at = origin->now;
	census_free(&census);
	buf_free(&text);
	return holdings->description;
}

static uint64_t scope_of(const struct user_region_fact *fact)
{
	return fact->handle_is_id ? (uintptr_t)fact->device : (uint32_t)fact->process;
}

static struct user_region *find_live(struct user_region_state *model,
				     const struct user_region_fact *fact)
{
	return user_keys_find_live(model, fact->handle, scope_of(fact));
}

static struct user_region *begin(struct origin *origin, const struct user_region_fact *fact,
				 bool start_seen, struct binding window)
{
	struct user_region_state *model = user_region_in(origin);
	struct user_region *region = xcalloc(1, sizeof(*region));

	*region = (struct user_region){
		.use = { .type = REGION_USER,
			 .user_address = fact->address,
			 .memory = fact->memory,
			 .has_access = !fact->lacks_access,
			 .access = fact->access,
			 .lkey = fact->lkey,
			 .pinned = fact->pinned,
			 .registration_took = fact->duration },
		.window = window,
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
	list_append(&holdings_of(region->owner)->live, &region->in_list.place.link);
	user_keys_add(model, region);
	count_live(region, 1);
	origin_check_limit(origin, LIMIT_REGIONS, shelf_count(&model->shelf));
	return region;
}

/* A list is dated from before it was read, so it may hold a region that is yet to be registered. */
static void make_way(struct origin *origin, struct user_region *old,
		     const struct user_region_fact *fact)
{
	if (old->use.life.start_seen || old->keys[KEY_LOCAL] != fact->lkey) {
		retire(origin, old, LIFE_END_LOST, ENDING_NONE);
		return;
	}
	region_uncount(origin, &old->use);
	end_live(user_region_in(origin), old);
	forget(user_region_in(origin), old);
}

void user_region_registered(struct origin *origin, const struct user_region_fact *fact)
{
	struct user_region *region = find_live(user_region_in(origin), fact);

	if (region)
		make_way(origin, region, fact);
	region = begin(origin, fact, true, no_window);
	keyed_absorb_user(origin, &region->use, fact->event);
	life_note(&region->use.life, fact->event, "registered");
	if (fact->access & (ACCESS_REMOTE_WRITE | ACCESS_REMOTE_READ | ACCESS_REMOTE_ATOMIC))
		region->use.exposed_at = origin->now;
	region_count_start(origin, &region->use);
	caller_registered(origin, fact->process, fact->stack, fact->length, fact->duration);
	refusal_retried(origin, &(struct refusal_fact){ .process = fact->process,
							.address = fact->address,
							.iova = fact->iova,
							.length = fact->length,
							.memory = fact->memory });
}

/* UCX starts such a key up to 2 GiB before the region that it stands for. */
static void narrow(struct user_region_fact *fact, const struct object *over, uint64_t over_address)
{
	uint64_t start = elapsed(over_address, over->addr);
	uint64_t end = min_u64(fact->length, elapsed(over_address, over->addr + over->len));

	if (start >= end)
		return;
	fact->iova += start;
	fact->length = end - start;
}

void user_indirect_key_made(struct origin *origin, struct user_region_fact fact, uint32_t over_lkey,
			    uint64_t over_address)
{
	struct user_region_state *model = user_region_in(origin);
	struct user_region *region = find_live(model, &fact);

	if (region)
		retire(origin, region, LIFE_END_LOST, ENDING_NONE);
	region = user_keys_find(model, fact.device, KEY_LOCAL, over_lkey, UINT64_MAX);
	if (over_lkey && region && !region->ended_at)
		narrow(&fact, &region->use.life.object, over_address);
	/* It has no pages that could be unmapped. */
	fact.memory = MEMORY_ON_DEMAND;
	region = begin(origin, &fact, true, no_window);
	region->is_indirect = true;
	life_note(&region->use.life, fact.event, "made");
}

void user_binding_begin(struct origin *origin, const struct user_region_fact *fact,
			struct binding binding, const char *meaning)
{
	struct user_region *region = find_live(user_region_in(origin), fact);
	struct user_region_fact filed = *fact;

	if (region)
		retire(origin, region, LIFE_END_LOST, ENDING_NONE);
	filed.lkey = window_number(fact->rkey);
	region = begin(origin, &filed, true, binding);
	life_note(&region->use.life, fact->event, meaning);
}

void user_binding_end(struct origin *origin, struct user_region *binding, uint64_t time)
{
	uint64_t now = origin->now;

	origin->now = max_u64(min_u64(time, now), 1);
	retire(origin, binding, LIFE_ENDED, ENDING_DEREGISTERED);
	origin->now = now;
}

/* NULL for `meaning` leaves the event out of the evidence. */
static struct user_region *obtain(struct origin *origin, const struct user_region_fact *fact,
				  const char *meaning)
{
	struct user_region *region = find_live(user_region_in(origin), fact);

	if (region)
		return region;
	region = begin(origin, fact, false, no_window);
	if (meaning)
		life_note(&region->use.life, fact->event, meaning);
	region_count_start(origin, &region->use);
	return region;
}

void user_region_found(struct origin *origin, const struct user_region_fact *fact,
		       const char *meaning)
{
	obtain(origin, fact, meaning)->alive_at = origin->now;
}

bool user_region_has_ended(struct user_region_state *model, const struct user_region_fact *fact)
{
	const struct user_region *last =
		user_keys_find(model, fact->device, KEY_LOCAL, fact->lkey, UINT64_MAX);

	return last && last->ended_at && last->handle == fact->handle;
}

/* The kernel has its last word on a region, which may be the first on its owner and its iova. */
static struct user_region *note_end(struct origin *origin, const struct user_region_fact *fact,
				    const char *meaning)
{
	struct user_region *region = obtain(origin, fact, NULL);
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
static void end_by_id(struct origin *origin, struct user_region *region, enum ending ending)
{
	struct holdings *holdings = holdings_of(region->owner);

	if (holdings->live.next == holdings->live.previous)
		holdings->reclaimed = holdings->reclaimed_bytes = 0;
	retire(origin, region, LIFE_ENDED, ending);
}

void user_region_deregistered(struct origin *origin, const struct user_region_fact *fact)
{
	if (fact->handle_is_id)
		end_by_id(origin, note_end(origin, fact, "deregistered"), ENDING_DEREGISTERED);
	else if (find_live(user_region_in(origin), fact))
		retire(origin, note_end(origin, fact, "deregistered"), LIFE_ENDED,
		       ENDING_DEREGISTERED);
}

void user_region_torn_down(struct origin *origin, const struct user_region_fact *fact)
{
	if (find_live(user_region_in(origin), fact))
		end_by_id(origin, note_end(origin, fact, "the kernel takes it away"),
			  ENDING_TEARDOWN);
}

void user_region_unlisted(struct origin *origin, const struct user_region_fact *fact)
{
	struct user_region *region = find_live(user_region_in(origin), fact);

	if (!region)
		return;
	life_note(&region->use.life, fact->event, "the kernel no longer lists it");
	retire(origin, region, LIFE_END_UNTRACED, ENDING_NONE);
}

void user_region_reclaimed(struct origin *origin, const struct user_region_fact *fact,
			   enum process_end how)
{
	struct user_region *region = note_end(origin, fact, "the kernel frees it, unasked");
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
	      "%s %s with %s region%s of %s in all that it never deregistered. The last "
	      "that the kernel freed has key 0x%x.",
	      pid_title(origin, fact->process).text,
	      how == PROCESS_KILLED ? "was killed" : "exited, or closed its device,",
	      show_count(holdings->reclaimed).text, plural(holdings->reclaimed),
	      show_bytes(holdings->reclaimed_bytes).text, life->object.key);
	end_by_id(origin, region, ENDING_EXIT);
}

static enum life_end end_of_open(const struct origin *origin, const struct user_region *region)
{
	return loss_none_since(&origin->loss, region->alive_at) ? LIFE_OPEN : LIFE_END_LOST;
}

static void process_ended(struct origin *origin, struct process *process, const struct event *event)
{
	struct holdings *holdings = holdings_of(process);

	if (process->fate.how != PROCESS_REPLACED)
		leaks_report(origin, &holdings->live, event, process->fate.how);
	list_for_each(link, &holdings->live) {
		struct user_region *region = take(user_region_in(origin), link);

		life_note(&region->use.life, event, "its process ends");
		region->ended_with = &process->fate;
		retire(origin, region, end_of_open(origin, region), ENDING_EXIT);
	}
	release_holdings(holdings);
}

static void user_region_finish(struct origin *origin)
{
	struct process *process;

	shelf_forget_names(&user_region_in(origin)->shelf);
	map_for_each(process, &origin->processes.by_pid) {
		list_for_each(link, &holdings_of(process)->live) {
			struct user_region *region = take(user_region_in(origin), link);

			retire(origin, region, end_of_open(origin, region), ENDING_NONE);
		}
	}
}

static void user_region_reduce(struct origin *origin)
{
	struct user_region_state *model = user_region_in(origin);

	forget_unkept(model, &model->dead);
	map_free(&model->by_handle, NULL);
	if (!model->by_key.count)
		map_free(&model->by_key, NULL);
}

static void forget_all(struct user_region_state *model, struct link *head)
{
	list_for_each(link, head)
		forget(model, take(model, link));
}

static void user_region_free(struct origin *origin)
{
	struct user_region_state *model = user_region_in(origin);

	struct process *process;

	shelf_forget_names(&user_region_in(origin)->shelf);
	map_for_each(process, &origin->processes.by_pid) {
		list_for_each(link, &holdings_of(process)->live) {
			struct user_region *region = take(model, link);

			user_keys_end_live(model, region);
			forget(model, region);
		}
	}
	forget_all(model, &model->dead);
	forget_all(model, &model->kept);
	shelf_free(&model->shelf);
	map_free(&model->by_handle, NULL);
	map_free(&model->by_key, free);
	map_free(&model->null_keys, NULL);
}

const struct model user_region_model = {
	.state_size = sizeof(struct user_region_state),
	.init = user_region_init,
	.finish = user_region_finish,
	.reduce = user_region_reduce,
	.release = user_region_free,
	.process_size = sizeof(struct holdings),
	.process_ended = process_ended,
	.release_process = release_holdings,
};
