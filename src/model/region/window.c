#include "model/region/window.h"

#include <inttypes.h>

#include "model/region/user_keys.h"

void window_made(struct origin *origin, const struct window_fact *fact, uint64_t id, uint64_t pd)
{
	user_binding_begin(origin,
			   &(struct user_region_fact){ .event = fact->event,
						       .family = "verbs",
						       .device = fact->device,
						       .process = fact->process,
						       .handle = id,
						       .domain = { pd, .process = fact->process },
						       .rkey = fact->rkey,
						       .stack = fact->stack },
			   (struct binding){ .type = WINDOW_NEVER_BOUND }, "the window is made");
}

static struct user_region *last_binding(struct origin *origin, const struct window_fact *fact)
{
	return user_keys_find_window(user_region_in(origin), fact->device, fact->rkey, UINT64_MAX);
}

static void end(struct origin *origin, struct user_region *binding, const struct window_fact *fact,
		const char *ending)
{
	if (!binding || binding->ended_at)
		return;
	binding->window.ending = ending;
	binding->use.life.object.ended_at = fact->stack;
	life_note(&binding->use.life, fact->event, "its key goes");
	user_binding_end(origin, binding, fact->posted ? fact->posted : origin->now);
}

void window_freed(struct origin *origin, const struct window_fact *fact, uint64_t id)
{
	struct user_region *binding = last_binding(origin, fact);

	if (binding && binding->handle == id)
		end(origin, binding, fact, "freed this key's memory window");
}

static bool is_bound(const struct user_region *binding)
{
	return binding && !binding->ended_at && binding->window.region_lkey;
}

/* Adds the end of a sentence if the region is at fault. */
static enum rule doubt_region(struct buf *out, const struct user_region *region,
			      const struct window_fact *fact, const struct domain *qp_domain)
{
	const struct object *object = &region->use.life.object;
	uint64_t offset = fact->address - object->addr;

	if (domains_compare(&region->domain, qp_domain) == DOMAINS_DIFFER) {
		buf_adds(out, "is in another protection domain than the QP");
		return RULE_WRONG_PD;
	}
	if (!(fact->access & ACCESS_ZERO_BASED) &&
	    (offset > object->len || fact->length > object->len - offset)) {
		buf_addf(out,
			 "has %" PRIu64 " bytes at 0x%" PRIx64
			 ", and does not hold the window's %" PRIu64 " at 0x%" PRIx64,
			 object->len, object->addr, fact->length, fact->address);
		return RULE_OUT_OF_RANGE;
	}
	if (!(region->use.access & ACCESS_WINDOW_BIND))
		buf_adds(out, "lacks IBV_ACCESS_MW_BIND");
	else if (fact->access & (ACCESS_REMOTE_WRITE | ACCESS_REMOTE_ATOMIC) &&
		 !(region->use.access & ACCESS_LOCAL_WRITE))
		buf_adds(out,
			 "lacks IBV_ACCESS_LOCAL_WRITE, which a window that can be written needs");
	return RULE_ACCESS_DENIED;
}

static void doubt_bind(struct window_doubt *doubt, struct origin *origin,
		       const struct user_region *last, const struct window_fact *fact,
		       const struct domain *qp_domain)
{
	const struct user_region *region = user_keys_find(user_region_in(origin), fact->device,
							  KEY_LOCAL, fact->region_lkey, UINT64_MAX);
	struct buf fault = { 0 }, *out = &doubt->text;

	if (region && !region->ended_at && !region->window.type && fact->length)
		doubt->rule = doubt_region(&fault, region, fact, qp_domain);
	if (region && fault.length) {
		doubt->key = fact->region_lkey;
		buf_addf(out, " Its region, with key 0x%x, %s. That was registered",
			 fact->region_lkey, buf_string(&fault));
		call_stack_add_place(out, region->use.life.object.made_at);
		buf_addc(out, '.');
	} else if (domains_compare(&last->domain, qp_domain) == DOMAINS_DIFFER) {
		doubt->rule = RULE_WRONG_PD;
		buf_adds(out, " The window is in another protection domain than the QP.");
	} else if (fact->type == 2 && is_bound(last)) {
		doubt->rule = RULE_COMPLETION_ERROR;
		buf_addf(out,
			 " The window was still bound, with key 0x%x, and one of type 2 must be "
			 "invalidated first.",
			 last->keys[KEY_REMOTE]);
	}
	buf_free(&fault);
}

void window_bound(struct origin *origin, const struct window_fact *fact,
		  const struct domain *qp_domain, struct window_doubt *doubt)
{
	struct user_region *last = last_binding(origin, fact);

	if (!last)
		return;
	doubt_bind(doubt, origin, last, fact, qp_domain);
	/* The peer may have invalidated it in a send whose completion is yet to be polled. */
	if (doubt->text.length && doubt->rule != RULE_COMPLETION_ERROR)
		return;

	bool binds = fact->length && fact->region_lkey;
	struct user_region_fact next = { .event = fact->event,
					 .family = "verbs",
					 .device = fact->device,
					 .process = fact->process,
					 .handle = last->handle,
					 .domain = last->domain,
					 .rkey = fact->rkey,
					 .address = fact->address,
					 .iova = fact->access & ACCESS_ZERO_BASED ? 0
										  : fact->address,
					 .length = fact->length,
					 .access = fact->access,
					 .stack = fact->stack };

	end(origin, last, fact,
	    binds ? "bound this key's memory window anew" : "unbound this key's memory window");
	user_binding_begin(origin, &next,
			   (struct binding){ .type = fact->type == 2 ? WINDOW_OF_QP : WINDOW_OF_PD,
					     .qpn = fact->qpn,
					     .region_lkey = binds ? fact->region_lkey : 0 },
			   "the window is bound");
}

void window_invalidated(struct origin *origin, const struct window_fact *fact, const char *ending,
			struct window_doubt *doubt)
{
	struct user_region *last = last_binding(origin, fact);
	const struct user_region *region = user_keys_find(user_region_in(origin), fact->device,
							  KEY_REMOTE, fact->rkey, UINT64_MAX);

	doubt->rule = RULE_COMPLETION_ERROR;
	if (region && !region->window.type && !region->ended_at)
		buf_addf(&doubt->text,
			 " Key 0x%x is a registered region's, and only a window's can be "
			 "invalidated.",
			 fact->rkey);
	else if (is_bound(last) && last->keys[KEY_REMOTE] != fact->rkey)
		buf_addf(&doubt->text, " It names key 0x%x, and the window's is 0x%x.", fact->rkey,
			 last->keys[KEY_REMOTE]);
	else if (is_bound(last) && last->window.type == WINDOW_OF_PD)
		buf_addf(&doubt->text,
			 " Key 0x%x is of a window of type 1, which cannot be invalidated.",
			 fact->rkey);
	else if (is_bound(last))
		end(origin, last, fact, ending);
}
