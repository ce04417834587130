#include "model/region/by_key.h"

#include "model/core/origin.h"

/* Nothing says when most of these regions end, so only the latest are kept. */
enum { MAX_KEPT = 1 << 15 };

static void registry_init(struct origin *origin)
{
	list_init(&registry_in(origin)->all);
}

struct registration *registry_find(const struct registry_state *registry, const char *device,
				   uint64_t identity)
{
	return map_get(&registry->by_identity, identity, (uintptr_t)device);
}

struct registration *registry_last_of_task(const struct registry_state *registry,
					   const struct event *event)
{
	return map_get(&registry->by_task, task_of(event), 0);
}

static void forget(struct registry_state *registry, struct registration *registration)
{
	const struct object *object = &registration->use.life.object;

	map_remove(&registry->by_identity, registration->identity, (uintptr_t)object->device);
	if (map_get(&registry->by_task, registration->task, 0) == registration)
		map_remove(&registry->by_task, registration->task, 0);
	if (map_get(&registry->by_id, object->mr, 0) == registration)
		map_remove(&registry->by_id, object->mr, 0);
	list_remove(&registration->in_model);
	registry->count--;
	geometry_free(registration->use.geometry);
	evidence_free(&registration->use.life.evidence);
	free(registration);
}

void registry_count(struct origin *origin, struct registration *registration)
{
	if (!registration->counted)
		region_count_start(origin, &registration->use);
	registration->counted = true;
}

void registry_retire(struct origin *origin, struct registration *registration, enum life_end end)
{
	registry_count(origin, registration);
	registration->use.life.end = end;
	region_retire(origin, &registration->use);
	forget(registry_in(origin), registration);
}

static void replace_outline(struct registry_state *registry, struct registration *new,
			    struct registration_name name, const struct event *event)
{
	struct registration *last = registry_last_of_task(registry, event);

	if (!last || !last->is_outline || last->use.life.object.device != name.device ||
	    last->use.life.object.key >> 8 != name.identity)
		return;
	new->use.life.object.has |= HAS_MR;
	new->use.life.object.mr = last->use.life.object.mr;
	forget(registry, last);
}

struct registration *registry_open(struct origin *origin, struct registration_name name,
				   const struct event *event, bool start_seen)
{
	struct registry_state *registry = registry_in(origin);
	struct registration *old = registry_find(registry, name.device, name.identity);

	if (!old && registry->count == MAX_KEPT)
		old = container_of(registry->all.next, struct registration, in_model);
	if (old)
		registry_retire(origin, old, LIFE_END_UNTRACED);

	struct registration *new = xcalloc(1, sizeof(*new));

	life_begin(&new->use.life, &region_class, event, start_seen);
	replace_outline(registry, new, name, event);
	new->use.life.family = name.family;
	new->use.life.object.device = name.device;
	new->use.endless = true;
	new->use.geometry = xcalloc(1, sizeof(*new->use.geometry));
	new->identity = name.identity;
	new->task = task_of(event);
	map_put(&registry->by_identity, name.identity, (uintptr_t)name.device, new);
	map_put(&registry->by_task, new->task, 0, new);
	list_append(&registry->all, &new->in_model);
	registry->count++;
	return new;
}

static void take_over(struct origin *origin, struct region *use, struct registration *pages)
{
	if (pages->counted)
		region_uncount(origin, &pages->use);
	use->geometry = pages->use.geometry;
	pages->use.geometry = NULL;
	forget(registry_in(origin), pages);
}

void registry_absorb_user(struct origin *origin, struct region *use, const struct event *event)
{
	struct registration *built = registry_last_of_task(registry_in(origin), event);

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

void registry_absorb(struct origin *origin, struct region *use)
{
	const struct object *object = &use->life.object;
	struct registration *pages =
		map_get(&registry_in(origin)->by_task,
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

void registry_identify(struct origin *origin, uint32_t id, const struct event *event)
{
	struct registration *last = registry_last_of_task(registry_in(origin), event);

	/* Another device has handed out the same id, which then identifies neither. */
	if (map_remove(&registry_in(origin)->by_id, id, 0))
		return;
	if (!last || last->use.type != REGION_FAST_REG || last->use.geometry->table.runs ||
	    last->use.life.object.has & HAS_MR)
		return;
	last->use.life.object.has |= HAS_MR;
	last->use.life.object.mr = id;
	life_note(&last->use.life, event, "given its id");
	map_put(&registry_in(origin)->by_id, id, 0, last);
}

void registry_deregistered(struct origin *origin, struct registration *registration,
			   const struct event *event)
{
	life_note(&registration->use.life, event, "deregistered");
	registration->use.ending = ENDING_DEREGISTERED;
	registry_retire(origin, registration, LIFE_ENDED);
}

void registry_destroyed(struct origin *origin, uint32_t id, const struct event *event)
{
	struct registration *registration = map_get(&registry_in(origin)->by_id, id, 0);

	if (registration)
		registry_deregistered(origin, registration, event);
}

void registry_condemn(struct origin *origin, struct registration *registration,
		      const struct event *event, uint64_t since, const char *cause,
		      const char *format, ...)
{
	const struct life *life = &registration->use.life;
	const struct absence absence = { .since = since };
	struct buf why = { 0 };
	va_list args;

	if (registration->cursor.condemned || (since && !loss_none_since(&origin->loss, since)))
		return;
	registration->cursor.condemned = true;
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

static void registry_finish(struct origin *origin)
{
	list_for_each(link, &registry_in(origin)->all)
		registry_retire(origin, container_of(link, struct registration, in_model),
				LIFE_END_UNTRACED);
}

static void registry_free(struct origin *origin)
{
	struct registry_state *registry = registry_in(origin);

	list_for_each(link, &registry->all)
		forget(registry, container_of(link, struct registration, in_model));
	map_free(&registry->by_identity, NULL);
	map_free(&registry->by_task, NULL);
	map_free(&registry->by_id, NULL);
}

const struct model registry_model = {
	.state_size = sizeof(struct registry_state),
	.init = registry_init,
	.finish = registry_finish,
	.release = registry_free,
};
