#include "model/region/kernel.h"

#include "model/core/origin.h"
#include "model/region/keyed.h"

/* Apart from the keys that drivers name their regions by. */
static const uint64_t BY_ID = UINT64_C(1) << 62;

static struct keyed_region *describe_last_use(struct origin *origin,
					      const struct kernel_region_fact *fact)
{
	struct keyed_region *last = keyed_find(keyed_in(origin), fact->device, BY_ID | fact->id);

	/* After a gap, these may be the values of a later use. */
	if (!last || !loss_none_since(&origin->loss, last->use.life.start_time))
		return last;

	struct object *object = &last->use.life.object;

	object->has |= HAS_LEN;
	object->key = fact->key;
	object->len = fact->length;
	if (fact->has_iova) {
		object->has |= HAS_ADDR;
		object->addr = fact->iova;
	}
	return last;
}

void kernel_region_listed(struct origin *origin, const struct kernel_region_fact *fact)
{
	describe_last_use(origin, fact);
}

void kernel_region_mapping(struct origin *origin, const struct kernel_region_fact *fact)
{
	describe_last_use(origin, fact);

	struct keyed_region *new = keyed_open(
		origin, (struct keyed_name){ fact->owner, fact->device, BY_ID | fact->id },
		fact->event, true);
	struct life *life = &new->use.life;

	new->is_outline = true;
	new->use.type = REGION_FAST_REG;
	new->use.key_may_lag = true;
	life->is_kernels = true;
	life->object.has |= HAS_KEY | HAS_MR;
	life->object.key = fact->key;
	life->object.mr = fact->id;
	life_note(life, fact->event, "a map begins; the event shows the use before");
}

void kernel_region_destroyed(struct origin *origin, const struct kernel_region_fact *fact)
{
	struct keyed_region *last = describe_last_use(origin, fact);

	if (!last)
		last = keyed_find(keyed_in(origin), fact->device, fact->key >> 8);
	if (last)
		keyed_deregistered(origin, last, fact->event);
}
