/* Takes each region through the table in fastreg_table.c. */
#include "model/region/fastreg.h"

#include "model/connection/transport.h"
#include "model/core/origin.h"
#include "model/region/fastreg_rules.h"

/* A call has about ten regions. The bound keeps a made-up trace from taking quadratic time. */
enum { MAX_REGIONS_OF_CALL = 512 };

static void close_use(struct origin *origin, struct mr *mr, enum life_end end)
{
	mr->use.life.end = end;
	if (end != LIFE_END_LOST)
		mr_judge_exposure(origin, mr);
	fastreg_in(origin)->unanchored +=
		mr->use.life.start_seen && !mr->posted && mr->use.ending != ENDING_NEVER_REGISTERED;
	region_retire(origin, &mr->use);
	mr_leave_call(fastreg_in(origin), mr);
}

static void take_window(struct origin *origin, struct mr *mr, const struct mr_fact *fact)
{
	struct object *object = &mr->use.life.object;

	mr_set_window(fastreg_in(origin), mr, fact->window);
	mr->window_certain = !fact->window_may_be_stale;
	object->key = fact->window.key;
	object->addr = fact->window.offset;
	object->xid = (uint32_t)(fact->window.offset >> 32);
	object->has |= HAS_KEY | HAS_ADDR | HAS_LEN |
		       (fact->offset_has_xid && !fact->permanent ? HAS_XID : 0);
}

static void open_use(struct origin *origin, struct mr *mr, const struct mr_fact *fact,
		     bool start_seen)
{
	struct region *use = &mr->use;

	mr->before.window = mr->window_certain ? mr->window : (struct mr_window){ 0 };
	mr->before.last_time = use->life.last_time;
	mr->before.unmapped = !mr_in_use(mr);
	if (mr_in_use(mr))
		close_use(origin, mr, mr->state == MR_BROKEN ? LIFE_END_UNTRACED : LIFE_END_LOST);
	life_begin(&use->life, &region_class, fact->event, start_seen);
	use->life.family = fact->family;
	use->life.is_kernels = true;
	use->life.object.mr = mr->name.id;
	use->life.object.has |= mr->name.by == MR_BY_ID	       ? HAS_MR
				: mr->name.by == MR_BY_POINTER ? HAS_MR_POINTER
							       : 0;
	use->life.object.len = fact->window.length;
	use->ending = ENDING_NONE;
	use->exposed_at = use->invalidating_at = use->invalid_at = mr->broken_at = 0;
	take_window(origin, mr, fact);
	mr->use.permanent = fact->permanent;
	mr->answered = 0;
	mr->posted = mr->given_up = mr->last_in_chain = false;
	region_count_start(origin, use);
	mr_move_to_end(fastreg_in(origin), &mr->in_model.place.link);
}

static void correct_window(struct origin *origin, struct mr *mr, const struct mr_fact *fact)
{
	region_correct_length(origin, &mr->use, fact->window.length);
	take_window(origin, mr, fact);
}

/* Where posting is not traced, a use that goes on was exposed from its map. */
static void assume_exposed(struct mr *mr)
{
	if (!mr->use.exposed_at && mr->use.life.start_seen)
		mr->use.exposed_at = mr->use.life.start_time;
}

static void end_access(struct origin *origin, struct mr *mr, enum ending ending)
{
	if (ending != ENDING_NEVER_REGISTERED)
		assume_exposed(mr);
	if (!mr->use.ending)
		mr->use.ending = ending;
	if (!mr->use.invalid_at)
		mr->use.invalid_at = origin->now;
}

static void start_local_invalidation(struct origin *origin, struct mr *mr)
{
	assume_exposed(mr);
	mr->use.invalidating_at = origin->now;
	mr->last_in_chain = true;
	if (!mr->call)
		return;
	if (mr->call->chain_end && mr->call->chain_end != mr)
		mr->call->chain_end->last_in_chain = false;
	mr->call->chain_end = mr;
}

static void end_at_unmap(struct origin *origin, struct mr *mr, bool teardown)
{
	bool sent = mr->posted || mr->answered || mr->use.exposed_at;

	if (mr->use.ending)
		return;
	if (mr->use.life.start_seen && !sent &&
	    (mr->state == MR_WITHDRAWN || origin->seen & SEES_POST)) {
		end_access(origin, mr, ENDING_NEVER_REGISTERED);
	} else if (teardown || mr->state == MR_BROKEN) {
		end_access(origin, mr, ENDING_TEARDOWN);
		if (teardown && sent && !mr->use.permanent)
			transport_cut_off(origin, &mr->use.life);
	} else {
		end_access(origin, mr, mr->use.invalidating_at ? ENDING_LOCAL : ENDING_UNSEEN);
	}
}

static void advance(struct origin *origin, struct mr *mr, enum mr_step step,
		    const struct event *event, const char *meaning)
{
	life_note(&mr->use.life, event, meaning);
	mr->last_cpu = event->cpu;
	if (step == STEP_POST && !mr->posted) {
		mr->posted = true;
		mr->use.exposed_at = origin->now;
	} else if (step == STEP_LOCAL_INVALIDATE) {
		start_local_invalidation(origin, mr);
	} else if (step == STEP_INVALIDATED || step == STEP_REMOTE_INVALIDATE) {
		end_access(origin, mr, step == STEP_INVALIDATED ? ENDING_LOCAL : ENDING_REMOTE);
	} else if (step == STEP_BREAK && !mr->broken_at) {
		mr->broken_at = origin->now;
	}
}

static bool is_window_before(const struct mr *mr, struct mr_window window)
{
	return window.length && window.length == mr->before.window.length &&
	       window.key == mr->before.window.key && window.offset == mr->before.window.offset;
}

/* Whether the fact is about the use that the region is in, or was in last. */
static bool is_same_use(struct origin *origin, struct mr *mr, enum mr_step step,
			const struct mr_fact *fact)
{
	bool same_key = fact->window.key == mr->window.key;
	bool same_range = fact->window.offset == mr->window.offset &&
			  fact->window.length == mr->window.length;

	if (likely(same_key && same_range)) {
		fastreg_in(origin)->maps_are_current |= !mr->window_certain && mr_in_use(mr);
		mr->window_certain = true;
		return true;
	}
	if (!mr_in_use(mr))
		return false;
	if (!mr->window_certain || (!mr->use.life.start_seen && same_range)) {
		correct_window(origin, mr, fact);
		return true;
	}
	if (mr->state == MR_BROKEN && step == STEP_UNMAP)
		return true;
	if (!same_key && step != STEP_POST && mr->before.unmapped &&
	    is_window_before(mr, fact->window)) {
		mr_judge_wrong_key(origin, mr, fact);
		return true;
	}
	/* A call that is built again has the same range, and the next key. */
	if (!same_range || step == STEP_POST ||
	    (!mr->posted && origin->seen & SEES_POST && step != STEP_UNMAP))
		return same_key;
	mr_judge_wrong_key(origin, mr, fact);
	return true;
}

static void unmap(struct origin *origin, struct mr *mr, enum mr_verdict verdict,
		  const struct mr_fact *fact)
{
	bool teardown = transport_torn_down_by(origin, fact->event->pid,
					       verdict == MR_JOIN ? 0 : mr->use.life.start_time);

	if (verdict == MR_STILL_LIVE && !teardown && !mr->use.permanent)
		mr_judge_live_unmap(origin, mr, fact);
	advance(origin, mr, STEP_UNMAP, fact->event,
		teardown ? "DMA-unmapped at teardown" : "DMA-unmapped");
	end_at_unmap(origin, mr, teardown && verdict != MR_JOIN);
	close_use(origin, mr, LIFE_ENDED);
}

/* The table's answer, corrected for what the fact shows beyond its step. */
static struct mr_transition transition(struct origin *origin, struct mr *mr, enum mr_step step,
				       const struct mr_fact *fact)
{
	struct mr_transition move = mr_transitions[mr->state][step];

	if (step == STEP_MAP || mr->state == MR_UNKNOWN)
		return move;
	/* A use that seemed overrun goes on: two devices share both the id and the key's index. */
	if (unlikely(!mr->before.unmapped) && is_window_before(mr, fact->window))
		origin_suspect_loss(origin, mr->before.last_time);
	if (move.verdict == MR_MISSED || !is_same_use(origin, mr, step, fact)) {
		/* With no map in the whole trace, every use is met half way. */
		if (origin->seen & SEES_MAP && mr->window_certain &&
		    !((fact->window.key ^ mr->window.key) >> 8))
			origin_suspect_loss(origin, mr->use.life.last_time);
		return mr_transitions[MR_UNKNOWN][step];
	}
	/* A completion names no device: the one that seemed to end this use was another's. */
	if (move.verdict == MR_GONE && mr->state == MR_INVALID && mr->use.ending == ENDING_LOCAL &&
	    !mr->use.invalidating_at) {
		mr->use.ending = ENDING_NONE;
		mr->use.invalid_at = 0;
		return mr_transitions[MR_EXPOSED][step];
	}
	return move;
}

void fastreg_step(struct origin *origin, enum mr_step step, const struct mr_fact *fact)
{
	static const struct {
		uint32_t sight;
		const char *meaning;
	} steps[MR_STEP_COUNT] = {
		[STEP_MAP] = { SEES_MAP, "mapped for DMA, with a new key" },
		[STEP_POST] = { SEES_POST, "registration posted: the peer may use the key" },
		[STEP_LOCAL_INVALIDATE] = { SEES_LOCAL_INVALIDATION, "local invalidation posted" },
		[STEP_REMOTE_INVALIDATE] = { SEES_REMOTE_INVALIDATION, "invalidated by the peer" },
		[STEP_UNMAP] = { SEES_UNMAP, NULL },
	};
	struct mr *mr = mr_obtain(origin, fact->name, fact->window.key);
	struct mr_transition move = transition(origin, mr, step, fact);

	origin->seen |= steps[step].sight;
	if (move.verdict == MR_GONE)
		mr_judge_dead_key(origin, mr, fact);
	if (move.verdict == MR_IGNORE || move.verdict == MR_GONE) {
		mr->state = move.next;
		return;
	}
	if (step == STEP_MAP)
		mr_judge_map(origin, mr, move.verdict, fact);
	if (step == STEP_MAP || move.verdict == MR_JOIN)
		open_use(origin, mr, fact, step == STEP_MAP);
	mr_join_call(fastreg_in(origin), mr, fact->call);
	if (step == STEP_UNMAP)
		unmap(origin, mr, move.verdict, fact);
	else
		advance(origin, mr, step, fact->event, steps[step].meaning);
	mr->state = move.next;
}

void fastreg_advertised(struct origin *origin, const struct mr_fact *fact)
{
	static const char meaning[] = "key placed in the call";
	struct fastreg_state *model = fastreg_in(origin);
	struct mr *mr = fact->name.by == MR_BY_KEY_ALONE
				? mr_with_key_index(model, fact->window.key)
				: mr_named(model, fact->name);
	bool just_mapped = mr && mr->state == MR_MAPPED && mr->use.life.evidence.count == 1;

	if (fact->window_may_be_stale) {
		/* In kernels whose maps lag behind, or are not traced, this is the true window. */
		struct mr_fact exact = *fact;

		exact.window_may_be_stale = false;
		if (!just_mapped || mr->window_certain) {
			fastreg_step(origin, STEP_MAP, &exact);
			mr = mr_obtain(origin, fact->name, fact->window.key);
		}
		correct_window(origin, mr, &exact);
	} else if (just_mapped && mr->window.key == fact->window.key) {
		model->maps_are_current = mr->window_certain = true;
		mr->use.life.object.has |= HAS_XID;
	} else {
		return;
	}
	mr_join_call(model, mr, fact->call);
	life_note(&mr->use.life, fact->event, meaning);
}

static void step_without_window(struct origin *origin, struct mr *mr, enum mr_step step,
				const struct event *event, const char *meaning)
{
	struct mr_transition move = mr_transitions[mr->state][step];

	if (move.verdict != MR_IGNORE)
		advance(origin, mr, step, event, meaning);
	mr->state = move.next;
}

const struct mr *fastreg_named_step(struct origin *origin, enum mr_step step, struct mr_name name,
				    const struct event *event, const char *meaning)
{
	struct mr *first = mr_named(fastreg_in(origin), name), *found = NULL;
	unsigned best = 0, ties = 0;

	/* Among twins, the one that waits for a completion fits best, then one that is in use. */
	for (struct mr *mr = first; mr; mr = mr->twin) {
		unsigned fit = 1U + mr_in_use(mr) +
			       (step == STEP_INVALIDATED && mr->state == MR_INVALIDATING);

		ties = fit > best ? 1 : ties + (fit == best);
		found = fit > best ? mr : found;
		best = fit > best ? fit : best;
	}
	if (ties > 1) {
		enum mr_state fitting = found->state;

		for (struct mr *mr = first; mr; mr = mr->twin)
			if (step == STEP_BREAK || mr->state == fitting)
				step_without_window(
					origin, mr,
					mr->state == MR_INVALIDATING ? step : STEP_BREAK, event,
					"an event for this id, which two devices share");
		return NULL;
	}
	if (!found)
		return NULL;
	if (step == STEP_INVALIDATED)
		origin->seen |= mr_completion_sight(found);
	step_without_window(origin, found, step, event, meaning);
	return mr_in_use(found) ? found : NULL;
}

void fastreg_call(struct origin *origin, uint64_t call, enum call_news news,
		  const struct event *event)
{
	struct call *found = call_with_id(fastreg_in(origin), call);
	unsigned visited = 0;

	if (news == CALL_ANSWERED)
		origin->seen |= SEES_REPLY;
	if (!found)
		return;
	list_for_each(link, &found->regions) {
		struct mr *mr = container_of(link, struct mr, in_call);

		if (++visited > MAX_REGIONS_OF_CALL)
			break;
		if (news == CALL_NOT_BUILT) {
			step_without_window(origin, mr, STEP_WITHDRAW, event,
					    "its call could not be built");
		} else if (news == CALL_NOT_POSTED) {
			step_without_window(origin, mr, STEP_BREAK, event,
					    "the driver refused the post");
		} else {
			mr->answered = news == CALL_ANSWERED ? max_u64(origin->now, 1) : 0;
			mr->given_up = news == CALL_ABANDONED;
			mr->last_cpu = event->cpu;
			life_note(&mr->use.life, event,
				  mr->answered ? "the reply arrived" : "its call was given up");
		}
	}
}

void fastreg_destroyed(struct origin *origin, struct mr_name name, const struct event *event)
{
	struct mr *mr = mr_named(fastreg_in(origin), name);

	/* The event names no device, so it may be about a region that was never seen. */
	if (!mr || mr->twin) {
		while (mr && mr_in_use(mr))
			mr = mr->twin;
	} else if (mr_in_use(mr)) {
		if (!transport_torn_down_by(origin, event->pid, mr->use.life.start_time))
			return;
		if (!(origin->seen & SEES_POST))
			claim(origin,
			      &(struct claim){
				      .rule = RULE_NOT_VISIBLE,
				      .cause = "destroyed while mapped",
				      .object = &mr->use.life.object,
				      .evidence = &mr->use.life.evidence,
				      .event = event,
				      .absence =
					      &(struct absence){ .since = mr->use.life.start_time,
								 .needs.all = SEES_UNMAP },
				      .advice = "Linux 5.13 and later unmap such regions." },
			      "This kernel destroys mapped regions at a disconnect with no DMA "
			      "unmap, so their mappings may leak.");
		life_note(&mr->use.life, event, "destroyed at teardown");
		end_at_unmap(origin, mr, true);
		close_use(origin, mr, LIFE_ENDED);
	}
	if (mr)
		mr_forget(fastreg_in(origin), mr);
}

static enum life_end end_of_open_use(const struct origin *origin, const struct mr *mr)
{
	uint64_t last_time = mr->use.life.last_time;

	if (!loss_none_since(&origin->loss, last_time))
		return LIFE_END_LOST;
	/* Kernels that do not trace posting may discard a region with no unmap. */
	if (!(origin->seen & SEES_POST) && mr->state == MR_BROKEN)
		return LIFE_END_UNTRACED;
	/* They may also drop a mapped region at a disconnect. */
	if (!(origin->seen & SEES_POST) &&
	    transport_in(origin)->last_disconnect >= mr->use.life.start_time)
		return LIFE_END_LOST;
	return LIFE_OPEN;
}

static void fastreg_judge_open(struct origin *origin)
{
	list_for_each(link, &fastreg_in(origin)->all) {
		const struct mr *mr = shelf_peek(&fastreg_in(origin)->shelf, link);

		if (mr_in_use(mr) && end_of_open_use(origin, mr) == LIFE_OPEN)
			mr_judge_exposure(origin, mr);
	}
}

static void fastreg_finish(struct origin *origin)
{
	struct fastreg_state *model = fastreg_in(origin);
	bool has_regions = !list_empty(&model->all);

	shelf_forget_names(&model->shelf);
	list_for_each(link, &model->all) {
		struct mr *mr = shelf_take(&model->shelf, link);

		if (!mr_in_use(mr))
			continue;
		if (mr->answered || (mr->call && !(origin->seen & SEES_POST)))
			assume_exposed(mr);
		close_use(origin, mr, end_of_open_use(origin, mr));
		mr_forget(model, mr);
	}
	if (model->unanchored && !(origin->seen & SEES_POST))
		claim(origin,
		      &(struct claim){ .rule = RULE_NOT_VISIBLE,
				       .cause = "no posting",
				       .advice = "Linux 5.13 and later trace it; record all of the "
						 "family's events there." },
		      "The trace does not show when registrations are posted. Exposure is counted "
		      "from the map, and an unmap with no invalidation can be suspected but not "
		      "proven.");
	if (has_regions && !(origin->seen & SEES_MAP))
		claim(origin,
		      &(struct claim){ .rule = RULE_NOT_VISIBLE,
				       .cause = "no maps",
				       .advice = origin->analysis->recording_advice },
		      "The trace shows how uses of regions end, but not how any begins, so their "
		      "bytes and exposure are unknown.");
}

static const struct threshold thresholds[] = {
	[LONG_EXPOSURE] = { "long-exposure", "when a region is open too long", 5 * NS_PER_S,
			    false },
	{ 0 },
};

const struct model fastreg_model = {
	.state_size = sizeof(struct fastreg_state),
	.init = fastreg_init,
	.judge_open = fastreg_judge_open,
	.finish = fastreg_finish,
	.release = fastreg_free,
	.thresholds = thresholds,
};
