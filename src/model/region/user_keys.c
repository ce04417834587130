#include "model/region/user_keys.h"

enum { KEPT_FOR_KEY = 8 };

enum shelf_name { BY_HANDLE, BY_KEY };

static uint64_t key_name(enum key_use use, uint32_t key)
{
	return (uint64_t)use << 32 | key;
}

static void fetch_key(struct user_region_state *model, const char *device, enum key_use use,
		      uint32_t key)
{
	shelf_fetch(&model->shelf, BY_KEY, key_name(use, key), (uintptr_t)device);
}

static void file_region(void *state, void *record)
{
	struct user_region_state *model = state;
	struct user_region *region = record;

	map_put(&model->by_handle, region->handle, region->scope, region);
	for (enum key_use use = KEY_LOCAL; use <= KEY_REMOTE; use++)
		multimap_add(&model->by_key, key_name(use, region->keys[use]),
			     (uintptr_t)region->use.life.object.device, &region->with_key[use]);
}

void user_keys_add(struct user_region_state *model, struct user_region *region)
{
	shelf_add(&model->shelf, &region->in_list);
	for (enum key_use use = KEY_LOCAL; use <= KEY_REMOTE; use++)
		fetch_key(model, region->use.life.object.device, use, region->keys[use]);
	file_region(model, region);
}

struct user_region *user_keys_find_live(struct user_region_state *model, uint64_t handle,
					uint64_t scope)
{
	shelf_fetch(&model->shelf, BY_HANDLE, handle, scope);
	return map_get(&model->by_handle, handle, scope);
}

void user_keys_end_live(struct user_region_state *model, struct user_region *region)
{
	map_remove(&model->by_handle, region->handle, region->scope);
	shelf_remove(&model->shelf, &region->in_list);
}

void user_keys_remove(struct user_region_state *model, struct user_region *region)
{
	for (enum key_use use = KEY_LOCAL; use <= KEY_REMOTE; use++) {
		multimap_remove(&model->by_key, key_name(use, region->keys[use]),
				(uintptr_t)region->use.life.object.device, &region->with_key[use]);
		if (model->last_found[use] == region)
			model->last_found[use] = NULL;
	}
}

static size_t name_for_shelf(const void *record, uint32_t names[SHELF_MAX_NAMES])
{
	const struct user_region *region = record;
	size_t count = 0;

	names[count++] = hash_index_hash(BY_HANDLE, region->handle, region->scope);
	for (enum key_use use = KEY_LOCAL; use <= KEY_REMOTE; use++)
		names[count++] = hash_index_hash(BY_KEY, key_name(use, region->keys[use]),
						 (uintptr_t)region->use.life.object.device);
	return count;
}

/* Only one whose keys no other has had, since their order counts. */
static bool withdraw(void *state, void *record)
{
	struct user_region_state *model = state;
	struct user_region *region = record;

	for (enum key_use use = KEY_LOCAL; use <= KEY_REMOTE; use++)
		if (user_keys_were_reused(model, region, use) || model->last_found[use] == region)
			return false;
	if (map_get(&model->by_handle, region->handle, region->scope) != region)
		return false;
	map_remove(&model->by_handle, region->handle, region->scope);
	user_keys_remove(model, region);
	memset(region->with_key, 0, sizeof(region->with_key));
	return true;
}

void user_keys_init(struct user_region_state *model)
{
	static const struct shelf_kind kind = { sizeof(struct user_region),
						offsetof(struct user_region, in_list),
						name_for_shelf, withdraw, file_region };

	shelf_init(&model->shelf, &kind, model);
}

static struct user_region *region_with_key(struct link *link, enum key_use use)
{
	return container_of(link - use, struct user_region, with_key);
}

static struct link *key_history(const struct user_region_state *model, const char *device,
				enum key_use use, uint32_t key)
{
	return multimap_get(&model->by_key, key_name(use, key), (uintptr_t)device);
}

static bool begins_after(struct link *link, enum key_use use, uint64_t time)
{
	return region_with_key(link, use)->use.life.start_time > time;
}

/* Verdicts come in order of time, so the last answer is a good start where a key recurs often. */
struct user_region *user_keys_find(struct user_region_state *model, const char *device,
				   enum key_use use, uint32_t key, uint64_t time)
{
	fetch_key(model, device, use, key);

	struct link *head = key_history(model, device, use, key);
	struct user_region *last = model->last_found[use];

	if (!head)
		return NULL;

	struct link *link = head->previous;

	if (!begins_after(link, use, time))
		return region_with_key(link, use);
	if (last && last->keys[use] == key && last->use.life.object.device == device)
		link = &last->with_key[use];
	while (link->next != head && !begins_after(link->next, use, time))
		link = link->next;
	while (link->previous != head && begins_after(link, use, time))
		link = link->previous;
	return model->last_found[use] = region_with_key(link, use);
}

struct user_region *user_keys_find_window(struct user_region_state *model, const char *device,
					  uint32_t rkey, uint64_t time)
{
	struct user_region *found =
		user_keys_find(model, device, KEY_LOCAL, window_number(rkey), time);

	return found && found->window.type ? found : NULL;
}

struct user_region *user_keys_earlier(const struct user_region_state *model,
				      const struct user_region *region, enum key_use use)
{
	struct link *link = region->with_key[use].previous;

	return link == key_history(model, region->use.life.object.device, use, region->keys[use])
		       ? NULL
		       : region_with_key(link, use);
}

void user_keys_add_null(struct origin *origin, const char *device, uint32_t lkey)
{
	map_put(&user_region_in(origin)->null_keys, lkey, (uintptr_t)device, origin);
}

bool user_keys_is_null(const struct user_region_state *model, const char *device, uint32_t lkey)
{
	return map_get(&model->null_keys, lkey, (uintptr_t)device);
}

bool user_keys_were_reused(const struct user_region_state *model, const struct user_region *region,
			   enum key_use use)
{
	const struct link *head =
		key_history(model, region->use.life.object.device, use, region->keys[use]);

	return head->next != head->previous;
}

struct user_region *user_keys_keep(struct user_region_state *model, const char *device,
				   enum key_use use, uint32_t key, uint64_t time)
{
	struct user_region *binding =
		use == KEY_REMOTE ? user_keys_find_window(model, device, key, time) : NULL;
	struct user_region *latest = user_keys_find(model, device, use, key, time),
			   *region = latest;

	if (binding)
		binding->kept_in = model->keeping;
	for (unsigned count = 0; region && count < KEPT_FOR_KEY; count++) {
		region->kept_in = model->keeping;
		region = user_keys_earlier(model, region, use);
	}
	return latest;
}

void user_keys_keep_meant(const struct user_region_state *model, struct user_region *region,
			  enum key_use use, uint64_t address)
{
	while (region && address - region->use.life.object.addr >= region->use.life.object.len)
		region = user_keys_earlier(model, region, use);
	if (region)
		region->kept_in = model->keeping;
}
