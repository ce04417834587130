#include "model/region/fastreg_index.h"

#include "model/connection/transport.h"
#include "model/core/origin.h"

/* Where destruction is not traced, idle regions are forgotten past this many. */
enum { MAX_IDLE = 1 << 14, MAX_TWINS = 64 };

enum shelf_name { BY_NAME, BY_KEY, BY_CALL };

static uint32_t key_index(uint32_t key)
{
	return key >> 8;
}

static bool any_exposed(const struct origin *origin)
{
	list_for_each(link, &fastreg_in(origin)->all) {
		const struct mr *mr = shelf_peek(&fastreg_in(origin)->shelf, link);

		if (mr_in_use(mr) && !mr->use.permanent &&
		    loss_none_since(&origin->loss, mr->use.life.last_time))
			return true;
	}
	return false;
}

/* A region that has been used again no longer shows it. */
static const struct life *lately_given_up(const struct origin *origin, struct stretch when,
					  uint64_t *withdrawn_at)
{
	enum { MAX_SEARCHED = 1024 };
	const struct link *all = &fastreg_in(origin)->all;
	struct link *link = all->previous;

	for (int i = 0; link != all && i < MAX_SEARCHED; i++, link = link->previous) {
		const struct mr *mr = shelf_peek(&fastreg_in(origin)->shelf, link);

		*withdrawn_at = mr->use.invalid_at;
		if (mr->given_up && *withdrawn_at && mr->use.ending == ENDING_LOCAL &&
		    *withdrawn_at >= when.start && *withdrawn_at <= when.end)
			return shelf_take(&fastreg_in(origin)->shelf, link);
	}
	return NULL;
}

static struct mr **recent_slot(struct fastreg_state *model, struct mr_name name)
{
	return &model->recent[name.id % RECENT_NAMES];
}

static OUT_OF_LINE struct mr *look_up_name(struct fastreg_state *model, struct mr_name name)
{
	if (name.by == MR_BY_KEY_ALONE)
		return NULL;
	shelf_fetch(&model->shelf, BY_NAME, name.id, name.by);
	return *recent_slot(model, name) = map_get(&model->by_name, name.id, name.by);
}

static struct mr *recently_named(struct fastreg_state *model, struct mr_name name)
{
	struct mr *mr = *recent_slot(model, name);

	return mr && mr->name.id == name.id && mr->name.by == name.by ? mr : NULL;
}

struct mr *mr_named(struct fastreg_state *model, struct mr_name name)
{
	struct mr *mr = recently_named(model, name);

	return likely(mr) ? mr : look_up_name(model, name);
}

struct mr *mr_with_key_index(struct fastreg_state *model, uint32_t key)
{
	shelf_fetch(&model->shelf, BY_KEY, key_index(key), 0);
	return map_get(&model->by_key, key_index(key), 0);
}

struct call *call_with_id(struct fastreg_state *model, uint64_t id)
{
	shelf_fetch(&model->shelf, BY_CALL, id, 0);
	return map_get(&model->calls, id, 0);
}

static void index_key(struct fastreg_state *model, struct mr *mr)
{
	struct mr *other = map_put(&model->by_key, key_index(mr->window.key), 0, mr);

	if (other)
		other->owns_key = false;
	mr->owns_key = true;
}

static void unindex_key(struct fastreg_state *model, struct mr *mr)
{
	if (mr->owns_key)
		map_remove(&model->by_key, key_index(mr->window.key), 0);
	mr->owns_key = false;
}

void mr_set_window(struct fastreg_state *model, struct mr *mr, struct mr_window window)
{
	if (unlikely(key_index(window.key) != key_index(mr->window.key)))
		unindex_key(model, mr);
	mr->window = window;
	if (likely(mr->owns_key))
		return;
	shelf_fetch(&model->shelf, BY_KEY, key_index(window.key), 0);
	index_key(model, mr);
}

static void index_name(struct fastreg_state *model, struct mr *mr)
{
	if (mr->name.by == MR_BY_KEY_ALONE)
		return;
	mr->twin = map_put(&model->by_name, mr->name.id, mr->name.by, mr);
	*recent_slot(model, mr->name) = mr;
}

static void unindex_name(struct fastreg_state *model, struct mr *mr)
{
	struct mr *first = map_get(&model->by_name, mr->name.id, mr->name.by);

	*recent_slot(model, mr->name) = NULL;
	for (struct mr *before = first; before; before = before->twin)
		if (before->twin == mr)
			before->twin = mr->twin;
	if (first == mr && mr->twin)
		map_put(&model->by_name, mr->name.id, mr->name.by, mr->twin);
	else if (first == mr)
		map_remove(&model->by_name, mr->name.id, mr->name.by);
}

void mr_forget(struct fastreg_state *model, struct mr *mr)
{
	unindex_name(model, mr);
	unindex_key(model, mr);
	mr_leave_call(model, mr);
	list_remove(&mr->in_model.place.link);
	shelf_remove(&model->shelf, &mr->in_model);
	evidence_free(&mr->use.life.evidence);
	free(mr);
}

void mr_move_to_end(struct fastreg_state *model, struct link *link)
{
	list_remove(link);
	list_append(&model->all, link);
}

static void forget_oldest_if_idle(struct fastreg_state *model)
{
	struct link *oldest = model->all.next;

	if (shelf_is_packed(oldest) || mr_in_use(shelf_take(&model->shelf, oldest)))
		mr_move_to_end(model, oldest);
	else
		mr_forget(model, shelf_take(&model->shelf, oldest));
}

static OUT_OF_LINE struct mr *add_region(struct origin *origin, struct mr_name name, uint32_t key)
{
	struct fastreg_state *model = fastreg_in(origin);
	struct mr *mr = xcalloc(1, sizeof(*mr));

	if (shelf_count(&model->shelf) >= MAX_IDLE)
		forget_oldest_if_idle(model);
	mr->name = name;
	mr->window.key = key;
	index_name(model, mr);
	list_append(&model->all, &mr->in_model.place.link);
	shelf_add(&model->shelf, &mr->in_model);
	origin_check_limit(origin, LIMIT_REGIONS, shelf_count(&model->shelf));
	return mr;
}

static OUT_OF_LINE struct mr *find_or_add(struct origin *origin, struct mr_name name, uint32_t key)
{
	struct fastreg_state *model = fastreg_in(origin);
	struct mr *mr =
		name.by == MR_BY_KEY_ALONE ? mr_with_key_index(model, key) : mr_named(model, name);

	/* A pointer keeps its region through a change of key; an id does not. */
	for (unsigned twins = 1; mr; mr = mr->twin, twins++)
		if (name.by != MR_BY_ID || key_index(mr->window.key) == key_index(key) ||
		    twins == MAX_TWINS)
			return mr;
	return add_region(origin, name, key);
}

struct mr *mr_obtain(struct origin *origin, struct mr_name name, uint32_t key)
{
	struct mr *mr = recently_named(fastreg_in(origin), name);

	return likely(mr && key_index(mr->window.key) == key_index(key))
		       ? mr
		       : find_or_add(origin, name, key);
}

const struct mr *fastreg_find_key(struct fastreg_state *model, uint32_t key)
{
	const struct mr *mr = mr_with_key_index(model, key);

	return mr && mr->window.key == key ? mr : NULL;
}

static struct call *add_call(struct fastreg_state *model, uint64_t id)
{
	struct call *call = model->spare_calls ? model->spare_calls : xcalloc(1, sizeof(*call));

	model->spare_calls = call->next_spare;
	*call = (struct call){ .id = id };
	list_init(&call->regions);
	map_put(&model->calls, id, 0, call);
	return call;
}

static void enter_call(struct mr *mr, struct call *call)
{
	mr->call = call;
	mr->last_call = call->id;
	list_append(&call->regions, &mr->in_call);
}

static OUT_OF_LINE void change_call(struct fastreg_state *model, struct mr *mr, uint64_t id)
{
	mr_leave_call(model, mr);

	struct call *call = call_with_id(model, id);

	enter_call(mr, call ? call : add_call(model, id));
}

void mr_join_call(struct fastreg_state *model, struct mr *mr, uint64_t id)
{
	if (id && !(mr->call && mr->last_call == id))
		change_call(model, mr, id);
}

void mr_leave_call(struct fastreg_state *model, struct mr *mr)
{
	struct call *call = mr->call;

	if (!call)
		return;
	mr->call = NULL;
	list_remove(&mr->in_call);
	if (call->chain_end == mr)
		call->chain_end = NULL;
	if (!list_empty(&call->regions))
		return;
	map_remove(&model->calls, call->id, 0);
	call->next_spare = model->spare_calls;
	model->spare_calls = call;
}

static size_t name_for_shelf(const void *record, uint32_t names[SHELF_MAX_NAMES])
{
	const struct mr *mr = record;
	size_t count = 0;

	names[count++] = hash_index_hash(BY_KEY, key_index(mr->window.key), 0);
	if (mr->name.by != MR_BY_KEY_ALONE)
		names[count++] = hash_index_hash(BY_NAME, mr->name.id, mr->name.by);
	if (mr->rejoins_call)
		names[count++] = hash_index_hash(BY_CALL, mr->last_call, 0);
	return count;
}

/* Only one that shares nothing, since the order among those that share counts. */
static bool withdraw(void *state, void *record)
{
	struct fastreg_state *model = state;
	struct mr *mr = record;
	const struct mr *first = map_get(&model->by_name, mr->name.id, mr->name.by);

	if (!mr_in_use(mr) || !mr->owns_key || (first && first->twin) ||
	    (mr->call && (mr->in_call.next != mr->in_call.previous || mr->call->chain_end)))
		return false;
	mr->rejoins_call = mr->call;
	unindex_name(model, mr);
	unindex_key(model, mr);
	mr_leave_call(model, mr);
	mr->in_call = (struct link){ 0 };
	return true;
}

static void restore(void *model, void *record)
{
	struct mr *mr = record;

	index_name(model, mr);
	index_key(model, mr);
	if (mr->rejoins_call)
		enter_call(mr, add_call(model, mr->last_call));
}

void fastreg_init(struct origin *origin)
{
	static const struct transport_client client = { lately_given_up, any_exposed };
	static const struct shelf_kind kind = { sizeof(struct mr), offsetof(struct mr, in_model),
						name_for_shelf, withdraw, restore };
	struct fastreg_state *model = fastreg_in(origin);

	list_init(&model->all);
	shelf_init(&model->shelf, &kind, model);
	transport_in(origin)->client = &client;
}

void fastreg_free(struct origin *origin)
{
	struct fastreg_state *model = fastreg_in(origin);

	shelf_forget_names(&model->shelf);
	list_for_each(link, &model->all)
		mr_forget(model, shelf_take(&model->shelf, link));
	shelf_free(&model->shelf);
	for (struct call *call = model->spare_calls, *next; call; call = next) {
		next = call->next_spare;
		free(call);
	}
	map_free(&model->by_name, NULL);
	map_free(&model->by_key, NULL);
	map_free(&model->calls, NULL);
}
