#include "model/qp/open_key.h"

#include "base/units.h"
#include "model/qp/peer.h"
#include "model/region/hole.h"

/* From a free to the deregistration that follows it. */
static const uint64_t BRIEFLY = 5 * NS_PER_MS;

/* These hear of each unmap, give the key to no one after it, and deregister when it suits them. */
static bool is_in_a_cache(const struct call_stack *stack)
{
	static const char *const caches[] = { "libucs.", "libfabric.", "libopen-pal.",
					      "mca_rcache_" };

	for (size_t i = 0; i < ARRAY_SIZE(caches); i++)
		if (call_stack_passes_through(stack, caches[i]))
			return true;
	return false;
}

/* A cache keeps the keys of freed memory all the time, so this is no more than a reservation. */
static void note_unchecked_rings(struct origin *origin, const struct user_region *region,
				 const struct hole *hole)
{
	claim(origin,
	      &(struct claim){
		      .rule = RULE_NOT_VISIBLE,
		      .cause = "hole beside rings",
		      .is_job_wide = true,
		      .object = &region->use.life.object,
		      .evidence = &hole->evidence,
		      .advice = "Nothing, unless data goes missing. Then run once with "
				"UCX_TLS=rc_v,ud_v,sm,self, where such requests are checked." },
	      "On ConnectX's direct path, requests are not checked for memory that was unmapped "
	      "while its key lived. A registration cache kept key 0x%x so, which is usual.",
	      region->use.life.object.key);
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

	if (!hole || hole->is_shared || elapsed(hole->time, origin->now) < BRIEFLY)
		return;
	if (is_in_a_cache(life->object.made_at)) {
		/* The library's own buffers go the same way when it shuts down. */
		if (region->owner->has_rings && !is_in_a_cache(hole->stack))
			note_unchecked_rings(origin, region, hole);
		return;
	}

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
