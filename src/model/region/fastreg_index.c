#include "model/region/fastreg_index.h"

#include "model/connection/transport.h"
#include "model/core/origin.h"

/* Where destruction is not traced, idle regions are forgotten past this many. */
enum { MAX_IDLE = 1 << 14, MAX_TWINS = 64 };

static uint32_t key_index(uint32_t key)
{
	return key >> 8;
}

static bool any_exposed(const struct origin *origin)
{
	list_for_each(link, &fastreg_in(origin)->all) {
		const struct mr *mr = container_of(link, struct mr, in_model);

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
		const struct mr *mr = container_of(link, struct mr, in_model);

		*withdrawn_at = mr->use.invalid_at;
		if (mr->given_up && *withdrawn_at && mr->use.ending == ENDING_LOCAL &&
		    *withdrawn_at >= when.start && *withdrawn_at <= when.end)
			return &mr->use.life;
	}
	return NULL;
}

void fastreg_init(struct origin *origin)
{
	static const struct transport_client client = { lately_given_up, any_exposed };

	list_init(&fastreg_in(origin)->all);
	transport_in(origin)->client = &client;
}

static void unindex_key(struct fastreg_state *model, const struct mr *mr)
{
	if (map_get(&model->by_key, key_index(mr->window.key), 0) == mr)
		map_remove(&model->by_key, key_index(mr->window.key), 0);
}

void mr_set_window(struct fastreg_state *model, struct mr *mr, struct mr_window window)
{
	if (unlikely(key_index(window.key) != key_index(mr->window.key)))
		unindex_key(model, mr);
	mr->window = window;
	if (unlikely(map_get(&model->by_key, key_index(window.key), 0) != mr))
		map_put(&model->by_key, key_index(window.key), 0, mr);
}

static void unindex_name(struct fastreg_state *model, struct mr *mr)
{
	struct mr *first = mr_named(model, mr->name);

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
	list_remove(&mr->in_model);
	model->count--;
	evidence_free(&mr->use.life.evidence);
	free(mr);
}

static void forget_oldest_if_idle(struct fastreg_state *model)
{
	struct mr *oldest = container_of(model->all.next, struct mr, in_model);

	if (!mr_in_use(oldest)) {
		mr_forget(model, oldest);
		return;
	}
	list_remove(&oldest->in_model);
	list_append(&model->all, &oldest->in_model);
}

struct mr *mr_obtain(struct fastreg_state *model, struct mr_name name, uint32_t key)
{
	struct mr *mr = name.by == MR_BY_KEY_ALONE ? map_get(&model->by_key, key_index(key), 0)
						   : mr_named(model, name);

	/* A pointer keeps its region through a change of key; an id does not. */
	for (unsigned twins = 1; mr; mr = mr->twin, twins++)
		if (name.by != MR_BY_ID || key_index(mr->window.key) == key_index(key) ||
		    twins == MAX_TWINS)
			return mr;
	if (model->count >= MAX_IDLE)
		forget_oldest_if_idle(model);
	mr = xcalloc(1, sizeof(*mr));
	mr->name = name;
	mr->window.key = key;
	if (name.by != MR_BY_KEY_ALONE)
		mr->twin = map_put(&model->by_name, name.id, name.by, mr);
	list_append(&model->all, &mr->in_model);
	model->count++;
	return mr;
}

const struct mr *fastreg_find_key(const struct fastreg_state *model, uint32_t key)
{
	const struct mr *mr = map_get(&model->by_key, key_index(key), 0);

	return mr && mr->window.key == key ? mr : NULL;
}

void mr_join_call(struct fastreg_state *model, struct mr *mr, uint64_t id)
{
	if (!id || (mr->call && mr->call->id == id))
		return;
	mr_leave_call(model, mr);

	struct call *call = map_get(&model->calls, id, 0);

	if (!call) {
		call = model->spare_calls ? model->spare_calls : xcalloc(1, sizeof(*call));
		model->spare_calls = call->next_spare;
		*call = (struct call){ .id = id };
		list_init(&call->regions);
		map_put(&model->calls, id, 0, call);
	}
	mr->call = call;
	mr->client = id >> 32;
	list_append(&call->regions, &mr->in_call);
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

void fastreg_free(struct origin *origin)
{
	struct fastreg_state *model = fastreg_in(origin);

	list_for_each(link, &model->all)
		mr_forget(model, container_of(link, struct mr, in_model));
	for (struct call *call = model->spare_calls, *next; call; call = next) {
		next = call->next_spare;
		free(call);
	}
	map_free(&model->by_name, NULL);
	map_free(&model->by_key, NULL);
	map_free(&model->calls, NULL);
}
