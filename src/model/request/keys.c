#include "model/request/keys.h"

#include <inttypes.h>

#include "base/units.h"
#include "model/completion/completion.h"
#include "model/core/origin.h"
#include "model/region/hole.h"
#include "model/region/user_keys.h"

/* One side of a request: its own buffer, or the peer's. */
struct side {
	struct origin *origin; /* of the request */
	const struct request *request;
	enum key_use use;
	uint32_t key;
	uint64_t address, length;
	uint32_t access;
	const struct qp *qp; /* that owns the memory; may be NULL if it is the request's own */
	struct origin *owner;
	struct user_region_state *regions; /* the owner's */
	uint64_t skew;
	struct user_region *region;
	/* It has the key by now, and is not what was meant; or NULL. */
	const struct user_region *successor;
	uint64_t posted, completed; /* on the owner's clock */
};

struct object request_object(const struct request *request)
{
	return (struct object){ .has = HAS_QPN | HAS_PID,
				.qpn = request->fact.qpn,
				.pid = request->fact.process,
				.device = request->fact.device };
}

bool request_needs_remote_key(const struct request *request)
{
	const struct request_fact *fact = &request->fact;

	return fact->posted && fact->operation->remote_access &&
	       (fact->reason == REQUEST_SUSPECT || fact->status == WC_REMOTE_ACCESS ||
		fact->status == WC_REMOTE_INVALID);
}

static enum key_verdict find_side(struct origin *origin, const struct request *request,
				  enum key_use use, struct side *side)
{
	const struct request_fact *fact = &request->fact;
	const struct peer *far =
		use == KEY_LOCAL ? &(struct peer){ .regions = origin } : &request->peer;

	if (use == KEY_LOCAL)
		*side = (struct side){ .key = fact->lkey,
				       .address = fact->address,
				       .length = fact->has_buffer ? fact->length : 0,
				       .access = fact->operation->local_access,
				       .qp = request->qp };
	else
		*side = (struct side){ .key = fact->rkey,
				       .address = fact->remote_address,
				       .length = fact->operation->remote_access ? fact->total_length
										: 0,
				       .access = fact->operation->remote_access,
				       .qp = request->peer.qp };
	if (!fact->posted || !side->length ||
	    (use == KEY_LOCAL &&
	     user_keys_is_null(user_region_in(origin), fact->device, fact->lkey)))
		return KEY_NOT_USED;
	if (use != KEY_LOCAL && !side->qp)
		return KEY_OUT_OF_SIGHT;
	side->origin = origin;
	side->request = request;
	side->use = use;
	side->owner = use == KEY_LOCAL ? origin : side->qp->origin;
	side->regions = user_region_in(far->regions);
	side->skew = far->clock.skew;
	side->posted = their_time(far->clock, fact->posted);
	side->completed = their_time(far->clock, request->time);
	side->region = user_keys_find(
		side->regions, use == KEY_LOCAL ? fact->device : side->qp->setup.device, use,
		side->key, fact->is_from_ring ? side->completed : side->posted);
	if (use == KEY_LOCAL && side->region && side->region->window.type)
		side->region = NULL;
	if (use == KEY_REMOTE && !side->region)
		side->region = user_keys_find_window(side->regions, side->qp->setup.device,
						     side->key, side->posted);
	return side->region ? KEY_FINE : KEY_UNKNOWN;
}

/* A message may have landed before its buffer went, and only been polled after. */
static bool is_proof(const struct side *side, const struct hole *hole)
{
	return !hole->is_lazy &&
	       hole->time <= max_u64(side->posted, side->request->fact.pending_until);
}

/*
 * Where the region was registered, and which flag it lacks. Its process is to blame instead if that
 * place is unknown, if it died with the key, or if it is the QP that lacks the flag.
 */
static uint64_t blame_of(const struct side *side, enum rule rule)
{
	const struct user_region *region = side->region;
	const struct call_stack *site = region->use.life.object.made_at;
	const struct fate *death = rule == RULE_STALE_KEY ? region->ended_with : NULL;
	uint32_t lacking = rule == RULE_ACCESS_DENIED ? side->access : 0;
	uint64_t parts[4] = { lacking };

	if (site && !death && !(lacking & region->use.access)) {
		parts[1] = site->id;
	} else {
		parts[1] = death ? death->dead_by : 0;
		parts[2] = side->owner->trace->index;
		parts[3] = (uint32_t)region->process;
	}
	return hash_bytes(parts, sizeof(parts));
}

/* `hole` may be NULL. The text goes on from "An RDMA Write on QP 0x11 failed with ...: ". */
PRINTF_LIKE(5, 6)
static enum key_verdict report(const struct side *side, enum rule rule, const char *advice,
			       const struct hole *hole, const char *format, ...)
{
	const struct request *request = side->request;
	const struct life *life = &side->region->use.life;
	struct object object = life->object;
	struct evidence evidence = { 0 };
	struct buf text = { 0 };
	va_list args;

	buf_addf(&text, "%s on QP 0x%x ", request->fact.operation->name, request->fact.qpn);
	if (rule != RULE_USE_AFTER_UNMAP) {
		buf_addf(&text, "failed with %s (status %u): it ",
			 wc_status_name(request->fact.status), request->fact.status);
		request_mark_explained(request);
		if (request->qp)
			request->qp->requests.key_at_fault = true;
	}
	buf_addf(&text, "used %s 0x%x", side->use == KEY_LOCAL ? "lkey" : "rkey", side->key);
	va_start(args, format);
	buf_addv(&text, format, args);
	va_end(args);
	if (side->region->window.type == WINDOW_NEVER_BOUND)
		buf_adds(&text, ". The window was made");
	else if (side->region->is_indirect)
		buf_adds(&text, ". It is an indirect key, and was made");
	else
		buf_addf(&text,
			 side->region->window.type ? ". The window, of %s, was bound"
						   : ". The region, of %s, was registered",
			 show_bytes(object.len).text);
	if (side->owner != side->origin || side->region->process != request->fact.process)
		buf_addf(&text, " by %s%s%s", pid_name(side->owner, side->region->process).text,
			 side->owner->host.name ? " on " : "",
			 side->owner->host.name ? side->owner->host.name : "");
	call_stack_add_place(&text, object.made_at);
	if (side->successor) {
		const struct life *later = &side->successor->use.life;

		buf_addf(&text,
			 ". The device has since given the key to another region, at 0x%" PRIx64,
			 later->object.addr);
		call_stack_add_place(&text, later->object.made_at);
	}
	buf_addc(&text, '.');
	vendor_code_second(&text, request_vendor_code(&request->fact), rule);
	object.trace = side->owner->trace;
	object.has |= HAS_QPN;
	object.qpn = request->fact.qpn;
	object.key = side->key;
	object.ended_at = hole ? hole->stack : rule == RULE_STALE_KEY ? object.ended_at : NULL;
	evidence_append(&evidence, &life->evidence);
	if (hole)
		evidence_append(&evidence, &hole->evidence);
	evidence_append(&evidence, &request->evidence);
	claim(side->origin,
	      &(struct claim){ .rule = rule,
			       .level = hole && !is_proof(side, hole) ? LEVEL_WARNING : 0,
			       .cause = side->use == KEY_LOCAL ? "lkey" : "rkey",
			       .blame = blame_of(side, rule),
			       .is_job_wide = true,
			       .time = request->time,
			       .advice = advice,
			       .object = &object,
			       .evidence = &evidence },
	      "%s", buf_string(&text));
	evidence_free(&evidence);
	buf_free(&text);
	return KEY_FAULTY;
}

static uint64_t end_of(const struct user_region *region)
{
	return region->ended_with ? region->ended_with->dead_by : region->ended_at;
}

static enum key_verdict report_stale(const struct side *side, uint64_t since, bool in_flight)
{
	const struct user_region *region = side->region;
	struct buf text = { 0 };

	/* Only the failure has a time. */
	if (side->request->fact.is_from_ring) {
		since = side->completed;
		in_flight = true;
	}
	if (region->ended_with) {
		buf_addf(&text, "its owner, %s, ", pid_name(side->owner, region->process).text);
		fate_describe(&text, region->ended_with);
	} else {
		buf_addf(&text, "%s %s", side->use == KEY_LOCAL ? "the program" : "the peer",
			 region->window.ending		     ? region->window.ending
			 : region->use.ending == ENDING_EXIT ? "had ended"
							     : "deregistered this key");
	}
	if (end_of(region) < since)
		buf_addf(&text, " %s %s", show_duration(since - end_of(region)).text,
			 in_flight ? "before the failure was seen" : "earlier");
	else
		buf_adds(&text, " at about that time");
	call_stack_add_place(&text, region->use.life.object.ended_at);
	report(side, RULE_STALE_KEY,
	       region->ended_with || side->owner == side->request->former
		       ? "Exchange keys again on each new connection."
	       : region->window.type
		       ? "Give the peer the new key after each bind, and invalidate a window only "
			 "once the peer is done with it."
		       : "Keep the region registered until every request that names it "
			 "has completed, and tell the peer before a key goes.",
	       NULL, ", but %s%s", buf_string(&text),
	       in_flight && !side->request->fact.is_from_ring ? ", with the request in flight"
							      : "");
	buf_free(&text);
	return KEY_FAULTY;
}

static bool holds(const struct user_region *region, uint64_t address, uint64_t length)
{
	const struct object *object = &region->use.life.object;
	uint64_t distance = address - object->addr;

	return address >= object->addr && distance <= object->len &&
	       length <= object->len - distance;
}

/* A shared receive queue has a domain of its own. */
static bool goes_by_shared_queue(const struct side *side)
{
	return side->qp->setup.shared_queue && side->request->fact.operation->is_receive;
}

static const struct domain *domain_of(const struct side *side)
{
	const struct qp_setup *setup = &side->qp->setup;

	return goes_by_shared_queue(side) ? &setup->shared_domain : &setup->domain;
}

static enum likeness compare_domains(const struct side *side, const struct user_region *region)
{
	return side->qp ? domains_compare(&region->domain, domain_of(side)) : DOMAINS_SAME;
}

static unsigned fit(const struct side *side, const struct user_region *region, uint64_t length)
{
	return holds(region, side->address, length) *
	       (1U + (compare_domains(side, region) == DOMAINS_SAME));
}

/*
 * mlx5 and hns give a freed key, unchanged, to the next region. A request that does not even start
 * in that one, and fits an earlier one exactly, was meant for the earlier.
 */
static void choose_region(struct side *side)
{
	const struct user_region *latest = side->region;
	unsigned best = fit(side, latest, 1);

	for (struct user_region *region = side->region;
	     best < 2 && (region = user_keys_earlier(side->regions, region, side->use));) {
		if (region->ended_at && fit(side, region, side->length) > best) {
			best = fit(side, region, side->length);
			side->region = region;
			side->successor = latest;
		}
	}
}

static const char *noun_of(const struct side *side)
{
	return side->region->window.type ? "window" : "region";
}

static enum key_verdict check_range(const struct side *side)
{
	const struct object *object = &side->region->use.life.object;
	uint64_t distance = side->address - object->addr;
	bool before = side->address < object->addr;

	if (holds(side->region, side->address, side->length))
		return KEY_FINE;

	uint64_t miss =
		before ? object->addr - side->address : distance + side->length - object->len;

	return report(side, RULE_OUT_OF_RANGE, NULL, NULL,
		      " for %" PRIu64 " bytes at 0x%" PRIx64 ", which %s %" PRIu64
		      " byte%s %s of its %s, 0x%" PRIx64 " to 0x%" PRIx64,
		      side->length, side->address, before ? "starts" : "ends", miss, plural(miss),
		      before ? "before the start" : "past the end", noun_of(side), object->addr,
		      object->addr + object->len);
}

/* The faults that need no clock. */
static enum key_verdict check_shape(const struct side *side)
{
	const struct user_region *region = side->region;
	const struct qp_setup *setup = side->qp ? &side->qp->setup : NULL;
	enum likeness domains = compare_domains(side, region);

	if (domains == DOMAINS_DIFFER)
		return report(side, RULE_WRONG_PD, NULL, NULL,
			      ", whose region is in protection domain 0x%" PRIx64
			      " of process %d, while %sQP 0x%x is in 0x%" PRIx64 " of process %d",
			      region->domain.id, region->process,
			      goes_by_shared_queue(side) ? "the SRQ of " : "", setup->own.qpn,
			      domain_of(side)->id, setup->process);
	if (check_range(side) == KEY_FAULTY)
		return KEY_FAULTY;
	if (side->access & ~region->use.access)
		return report(side, RULE_ACCESS_DENIED, NULL, NULL,
			      ", whose %s lacks %s (its flags are 0x%x)", noun_of(side),
			      access_name(side->access), region->use.access);
	if (region->window.type == WINDOW_OF_QP && setup && region->window.qpn != setup->own.qpn)
		return report(
			side, RULE_ACCESS_DENIED,
			"Bind a window of type 2 through the QP that the peer uses.", NULL,
			", whose window of type 2 serves only QP 0x%x, and it came in on QP 0x%x",
			region->window.qpn, setup->own.qpn);
	if (side->use == KEY_REMOTE && setup && side->access & ~setup->access)
		return report(
			side, RULE_ACCESS_DENIED,
			"Set that flag in qp_access_flags when the peer moves its QP to INIT.",
			NULL,
			", whose region allows it, but the peer's QP 0x%x lacks %s in its "
			"qp_access_flags",
			setup->own.qpn, access_name(side->access));
	return domains == DOMAINS_UNSURE && region->process != setup->process ? KEY_FOREIGN
									      : KEY_FINE;
}

/* They may be from two readings of one recording. */
static bool fates_match(const struct fate *a, const struct fate *b)
{
	return a && b && a->pid == b->pid && a->dead_by == b->dead_by;
}

/* Its successor may connect before the recorder has seen a killed process go. */
static bool was_restarted(const struct side *side)
{
	const struct fate *fate = side->region->ended_with;

	return fate && fate->alive_until && side->qp && fate->alive_until < side->qp->ready_at &&
	       compare_domains(side, side->region) != DOMAINS_SAME;
}

/* A key that its window did not have, or had only before its first bind. */
static enum key_verdict report_unbound(struct side *side)
{
	struct user_region *binding = user_keys_find_window(side->regions, side->qp->setup.device,
							    side->key, side->posted);

	side->region = binding ? binding : side->region;
	if (side->region->window.region_lkey && !side->region->ended_at)
		return report(side, RULE_STALE_KEY,
			      "Give the peer the key of the last bind. For a window of type 2, the "
			      "program has to note that itself.",
			      NULL, ", but its memory window was bound with the key 0x%x",
			      side->region->keys[KEY_REMOTE]);
	return report(
		side, RULE_STALE_KEY,
		"Bind the window, and wait for that completion, before the peer gets its key.",
		NULL, ", which is of a memory window that was %s",
		side->region->window.type == WINDOW_NEVER_BOUND ? "never bound"
								: "not bound with that key");
}

static bool names_no_binding(const struct side *side)
{
	const struct user_region *region = side->region;

	return region->window.type &&
	       (!region->window.region_lkey || region->keys[KEY_REMOTE] != side->key);
}

/* The peer's recording has no region for the request, and an earlier one of its host has. */
static bool choose_former(struct side *side)
{
	const struct request *request = side->request;
	struct user_region *former =
		side->use == KEY_REMOTE && request->former
			? user_keys_find(user_region_in(request->former_regions),
					 side->qp->setup.device, KEY_REMOTE, side->key, UINT64_MAX)
			: NULL;

	if (!former || !holds(former, side->address, side->length) ||
	    (side->region && holds(side->region, side->address, 1)) ||
	    !loss_none_since(&side->owner->loss, 0))
		return false;
	side->successor = side->region;
	side->region = former;
	side->owner = request->former;
	return true;
}

enum key_verdict request_check_key(struct origin *origin, const struct request *request,
				   enum key_use use, const struct user_region **region)
{
	struct side side;
	enum key_verdict verdict = find_side(origin, request, use, &side);

	*region = side.region;
	if ((verdict == KEY_FINE || verdict == KEY_UNKNOWN) && choose_former(&side))
		return report_stale(&side, side.posted, false);
	if (verdict != KEY_FINE)
		return verdict;

	uint64_t skew = side.skew, born = side.region->use.life.start_time,
		 ended = end_of(side.region);
	bool reused = user_keys_were_reused(side.regions, side.region, use);

	/* In a gap, the key may have gone to another region. */
	if (!loss_none_since(&side.owner->loss, born) &&
	    side.owner->loss.extent.start <= side.completed + skew)
		return KEY_OUT_OF_SIGHT;
	if (skew != SKEW_UNKNOWN && born > side.completed)
		return born > side.completed + skew ? KEY_UNKNOWN : KEY_TOO_CLOSE;
	if (skew && reused &&
	    (born + skew > side.posted ||
	     (ended && ended < side.completed + skew && ended + skew > side.posted)))
		return KEY_TOO_CLOSE;
	if (names_no_binding(&side))
		return skew && born + skew > side.posted ? KEY_TOO_CLOSE : report_unbound(&side);
	choose_region(&side);
	/* With no time of its post, a region that has gone since may have been there for it. */
	if (side.successor && request->fact.is_from_ring && end_of(side.region) > side.posted &&
	    check_shape(&side) == KEY_FAULTY)
		return KEY_FAULTY;
	if (side.successor)
		return report_stale(&side, side.posted, false);
	/* It went with the QP at the other end, and then that death is the cause. */
	if (side.qp && fates_match(side.region->ended_with, side.qp->ended_with))
		return check_shape(&side);
	if ((ended && ended + skew < side.posted) || was_restarted(&side))
		return report_stale(&side, side.posted, false);
	verdict = check_shape(&side);
	if (verdict != KEY_FINE)
		return verdict;
	/* To deregister and then flush is ordinary teardown. */
	if (ended && (!skew || request->fact.is_from_ring) && ended + skew < side.completed &&
	    request->fact.status != WC_FLUSH)
		return report_stale(&side, side.completed, true);
	if (ended && ended < side.completed + skew)
		return KEY_TOO_CLOSE;
	if (request->fact.is_from_ring && reused && born > side.posted)
		return KEY_REUSED;
	return side.region->is_indirect ? KEY_INDIRECT : KEY_FINE;
}

bool request_check_unmapped(struct origin *origin, const struct request *request, enum key_use use)
{
	struct side side;

	if (find_side(origin, request, use, &side) != KEY_FINE || side.skew == SKEW_UNKNOWN ||
	    names_no_binding(&side))
		return false;

	struct user_region *region = side.region;
	const struct life *life = &region->use.life;

	if ((region->ended_at && region->ended_at <= side.completed + side.skew) ||
	    region->use.memory != MEMORY_HOST ||
	    !loss_none_since(&side.owner->loss, life->start_time))
		return false;

	const struct hole *hole = hole_find(
		region, region->use.user_address + (side.address - life->object.addr), side.length,
		request->fact.operation->is_receive ? side.completed
						    : elapsed(side.skew, side.posted));
	struct buf place = { 0 };

	/* Only the tracer can tell that the process has no other mapping of them. */
	if (hole && hole->is_shared && request->fact.reason != REQUEST_UNMAPPED)
		return false;
	if (!hole || region->reported_unmapped)
		return hole;

	bool was_posted = hole->time > side.posted;

	region->reported_unmapped = true;
	call_stack_add_place(&place, hole->stack);
	report(&side, RULE_USE_AFTER_UNMAP, NULL, hole,
	       " for memory at 0x%" PRIx64
	       " that %s had unmapped %s %s%s%s. The NIC still uses the old pages, so the "
	       "request can succeed with the wrong data",
	       side.address, hole->how,
	       show_duration(elapsed(hole->time, was_posted ? side.completed : side.posted)).text,
	       was_posted ? "before its completion" : "earlier", buf_string(&place),
	       was_posted ? ", with the receive posted" : "");
	evidence_append(&region->use.life.evidence, &hole->evidence);
	evidence_append(&region->use.life.evidence, &request->evidence);
	buf_free(&place);
	return true;
}
