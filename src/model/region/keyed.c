#include "model/region/keyed.h"

#include "model/core/origin.h"

/* Nothing says when most of these regions end, so only the latest are kept. */
enum { MAX_KEPT = 1 << 15 };

static void keyed_init(struct origin *origin)
{
	list_init(&keyed_in(origin)->all);
}

struct keyed_region *keyed_find(const struct keyed_state *model, const char *device,
				uint64_t identity)
{
	return map_get(&model->by_identity, identity, (uintptr_t)device);
}

struct keyed_region *keyed_last_of_task(const struct keyed_state *model, const struct event *event)
{
	return map_get(&model->by_task, task_of(event), 0);
}

static void forget(struct keyed_state *model, struct keyed_region *region)
{
	const struct object *object = &region->use.life.object;

	map_remove(&model->by_identity, region->identity, (uintptr_t)object->device);
	if (map_get(&model->by_task, region->task, 0) == region)
		map_remove(&model->by_task, region->task, 0);
	if (map_get(&model->by_id, object->mr, 0) == region)
		map_remove(&model->by_id, object->mr, 0);
	list_remove(&region->in_model);
	model->count--;
	geometry_free(region->use.geometry);
	evidence_free(&region->use.life.evidence);
	free(region);
}

void keyed_count(struct origin *origin, struct keyed_region *region)
{
	if (!region->counted)
		region_count_start(origin, &region->use);
	region->counted = true;
}

void keyed_retire(struct origin *origin, struct keyed_region *region, enum life_end end)
{
	keyed_count(origin, region);
	region->use.life.end = end;
	region_retire(origin, &region->use);
	forget(keyed_in(origin), region);
}

static void replace_outline(struct keyed_state *model, struct keyed_region *new,
			    struct keyed_name name, const struct event *event)
{
	struct keyed_region *last = keyed_last_of_task(model, event);

	if (!last || !last->is_outline || last->use.life.object.device != name.device ||
	    last->use.life.object.key >> 8 != name.identity)
		return;
	new->use.life.object.has |= HAS_MR;
	new->use.life.object.mr = last->use.life.object.mr;
	forget(model, last);
}

struct keyed_region *keyed_open(struct origin *origin, struct keyed_name name,
				const struct event *event, bool start_seen)
{
	struct keyed_state *model = keyed_in(origin);
	struct keyed_region *old = keyed_find(model, name.device, name.identity);

	if (!old && model->count == MAX_KEPT)
		old = container_of(model->all.next, struct keyed_region, in_model);
	if (old)
		keyed_retire(origin, old, LIFE_END_UNTRACED);

	struct keyed_region *new = xcalloc(1, sizeof(*new));

	life_begin(&new->use.life, &region_class, event, start_seen);
	replace_outline(model, new, name, event);
	new->use.life.family = name.family;
	new->use.life.object.device = name.device;
	new->use.endless = true;
	new->use.geometry = xcalloc(1, sizeof(*new->use.geometry));
	new->identity = name.identity;
	new->task = task_of(event);
	map_put(&model->by_identity, name.identity, (uintptr_t)name.device, new);
	map_put(&model->by_task, new->task, 0, new);
	list_append(&model->all, &new->in_model);
	model->count++;
	return new;
}

static void take_over(struct origin *origin, struct region *use, struct keyed_region *pages)
{
	if (pages->counted)
		region_uncount(origin, &pages->use);
	use->geometry = pages->use.geometry;
	pages->use.geometry = NULL;
	forget(keyed_in(origin), pages);
}

void keyed_absorb_user(struct origin *origin, struct region *use, const struct event *event)
{
	struct keyed_region *built = keyed_last_of_task(keyed_in(origin), event);

	if (!built || built->use.type != REGION_USER)
		return;

	const struct life *life = &built->use.life;

	if (life->object.has & HAS_KEY && life->object.key != use->lkey)
		return;
	use->life.family = life->family;
	use->has_pd = built->use.has_pd;
	use->pd = built->use.pd;
	evidence_append(&use->life.evidence, &life->evidence);
	take_over(origin, use, built);
}

void keyed_absorb(struct origin *origin, struct region *use)
{
	const struct object *object = &use->life.object;
	struct keyed_region *pages =
		map_get(&keyed_in(origin)->by_task,
			object->has & HAS_PID ? (uint32_t)object->pid : UINT32_MAX, 0);

	if (!pages || use->type == REGION_USER || pages->use.type != REGION_FAST_REG ||
	    !pages->use.geometry->table.runs)
		return;

	struct life *life = &pages->use.life;

	/* Before 5.0 a first map shows no key, and before 5.3 a page shows none. */
	if (life->object.has & HAS_KEY && object->key && (life->object.key ^ object->key) >> 8)
		return;
	use->life.object.device = life->object.device;
	pages->use.geometry->evidence = life->evidence;
	life->evidence = (struct evidence){ 0 };
	take_over(origin, use, pages);
}

void keyed_identify(struct origin *origin, uint32_t id, const struct event *event)
{
	struct keyed_region *last = keyed_last_of_task(keyed_in(origin), event);

	/* Another device has handed out the same id, which then identifies neither. */
	if (map_remove(&keyed_in(origin)->by_id, id, 0))
		return;
	if (!last || last->use.type != REGION_FAST_REG || last->use.geometry->table.runs ||
	    last->use.life.object.has & HAS_MR)
		return;
	last->use.life.object.has |= HAS_MR;
	last->use.life.object.mr = id;
	life_note(&last->use.life, event, "given its id");
	map_put(&keyed_in(origin)->by_id, id, 0, last);
}

void keyed_deregistered(struct origin *origin, struct keyed_region *region,
			const struct event *event)
{
	life_note(&region->use.life, event, "deregistered");
	region->use.ending = ENDING_DEREGISTERED;
	keyed_retire(origin, region, LIFE_ENDED);
}

void keyed_destroyed(struct origin *origin, uint32_t id, const struct event *event)
{
	struct keyed_region *region = map_get(&keyed_in(origin)->by_id, id, 0);

	if (region)
		keyed_deregistered(origin, region, event);
}

void keyed_condemn(struct origin *origin, struct keyed_region *region, const struct event *event,
		   uint64_t since, const char *cause, const char *format, ...)
{
	const struct life *life = &region->use.life;
	const struct absence absence = { .since = since };
	struct buf why = { 0 };
	va_list args;

	if (region->cursor.condemned || (since && !loss_none_since(&origin->loss, since)))
		return;
	region->cursor.condemned = true;
	if (life->object.has & HAS_KEY)
		buf_addf(&why, "The region with key 0x%x ", life->object.key);
	else
		buf_adds(&why, "A region ");
	va_start(args, format);
	buf_addv(&why, format, args);
	va_end(args);
	claim(origin,
	      &(struct claim){ .rule = RULE_BAD_GEOMETRY,
			       .cause = cause,
			       .object = &life->object,
			       .evidence = &life->evidence,
			       .event = event,
			       .absence = since ? &absence : NULL },
	      "%s.", buf_string(&why));
	buf_free(&why);
}

static void keyed_finish(struct origin *origin)
{
	list_for_each(link, &keyed_in(origin)->all)
		keyed_retire(origin, container_of(link, struct keyed_region, in_model),
			     LIFE_END_UNTRACED);
}

static void keyed_free(struct origin *origin)
{
	struct keyed_state *model = keyed_in(origin);

	list_for_each(link, &model->all)
		forget(model, container_of(link, struct keyed_region, in_model));
	map_free(&model->by_identity, NULL);
	map_free(&model->by_task, NULL);
	map_free(&model->by_id, NULL);
}

const struct model keyed_model = {
	.state_size = sizeof(struct keyed_state),
	.init = keyed_init,
	.finish = keyed_finish,
	.release = keyed_free,
};
