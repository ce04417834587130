#include "model/qp/open_key.h"

#include "base/units.h"
#include "model/qp/peer.h"
#include "model/region/hole.h"

/* From a free to the deregistration that follows it. */
static const uint64_t BRIEFLY = 5 * NS_PER_MS;

/* These hear of each unmap, give the key to no one after it, and deregister when it suits them. */
static bool is_in_a_cache(const struct user_region *region)
{
	static const char *const caches[] = { "libucs.", "libfabric.", "libopen-pal.",
					      "mca_rcache_" };

	for (size_t i = 0; i < ARRAY_SIZE(caches); i++)
		if (call_stack_passes_through(region->use.life.object.made_at, caches[i]))
			return true;
	return false;
}

/* A peer's RDMA succeeds on the old pages, and leaves nothing in the trace. */
void open_key_check(struct origin *origin, struct user_region *region)
{
	const struct life *life = &region->use.life;

	if (!region->use.exposed_at || region->use.memory != MEMORY_HOST ||
	    region->reported_unmapped)
		return;

	const struct hole *hole =
		hole_find(region, region->use.user_address, life->object.len, origin->now);

	if (!hole || hole->is_shared || elapsed(hole->time, origin->now) < BRIEFLY ||
	    is_in_a_cache(region))
		return;

	uint64_t open_for = qp_time_facing_out(origin, region->process, hole->time, BRIEFLY);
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
