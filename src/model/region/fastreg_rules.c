#include "model/region/fastreg_rules.h"

#include "base/units.h"
#include "model/connection/transport.h"
#include "model/core/origin.h"
#include "model/io/io.h"

enum { SEES_ANY_DONE = SEES_LINK_DONE | SEES_LAST_DONE | SEES_UNANSWERED_DONE };

uint32_t mr_completion_sight(const struct mr *mr)
{
	if (!mr->last_in_chain)
		return SEES_LINK_DONE;
	return mr->answered ? SEES_LAST_DONE : SEES_UNANSWERED_DONE;
}

static struct claim claim_on(const struct mr *mr, enum rule rule, const char *cause,
			     const struct event *event, const struct absence *absence)
{
	return (struct claim){ .rule = rule,
			       .cause = cause,
			       .object = &mr->use.life.object,
			       .evidence = &mr->use.life.evidence,
			       .event = event,
			       .absence = absence };
}

static bool lacks_several_steps(const struct origin *origin, const struct mr *mr)
{
	if (mr->state == MR_INVALIDATING)
		return origin->seen & SEES_ANY_DONE;
	return origin->seen & (SEES_REMOTE_INVALIDATION | SEES_LOCAL_INVALIDATION);
}

static void judge_reuse(struct origin *origin, const struct mr *mr, enum mr_verdict verdict,
			const struct mr_fact *fact)
{
	const struct life *life = &mr->use.life;
	struct absence absence = { .since = life->last_time,
				   .needs.all = SEES_UNMAP,
				   .has_witness = true,
				   .witness_cpu = mr->last_cpu,
				   .witness_time = life->last_time };

	if (verdict == MR_OVERRUN && origin->trace->unaccounted &&
	    lacks_several_steps(origin, mr)) {
		origin_suspect_loss(origin, life->last_time);
		return;
	}
	/* Old kernels discard a region at a disconnect, or on recovery, with no unmap. */
	if (mr->name.by != MR_BY_ID && transport_in(origin)->last_disconnect >= life->start_time)
		return;

	const struct claim reuse =
		claim_on(mr, RULE_REUSE_WITHOUT_RELEASE, "reuse", fact->event, &absence);

	claim(origin, &reuse,
	      "The region with key 0x%x (%s) was never DMA-unmapped: %s after its last event it "
	      "was mapped again, with key 0x%x.",
	      mr->window.key, show_bytes(mr->window.length).text,
	      show_duration(elapsed(life->last_time, origin->now)).text, fact->window.key);
}

void mr_judge_map(struct origin *origin, const struct mr *mr, enum mr_verdict verdict,
		  const struct mr_fact *fact)
{
	uint64_t last_time = mr->use.life.last_time;
	bool comparable = mr->window_certain && !fact->window_may_be_stale;
	uint8_t turns = (uint8_t)(fact->window.key - mr->window.key);

	/* A new index in the key is a new region at an old address. */
	if (mr->state == MR_UNKNOWN || mr->state == MR_BROKEN ||
	    (comparable && (fact->window.key ^ mr->window.key) >> 8))
		return;
	if (!comparable || turns == 1) {
		if (verdict != MR_LEGAL)
			judge_reuse(origin, mr, verdict, fact);
		return;
	}
	if (mr->name.by != MR_BY_ID && transport_in(origin)->last_disconnect >= last_time)
		return;
	if (turns || verdict != MR_LEGAL || !mr->use.life.start_seen ||
	    (fact->call && fact->call >> 32 != mr->last_call >> 32)) {
		origin_suspect_loss(origin, last_time);
		return;
	}
	if (mr->use.ending == ENDING_TEARDOWN || transport_in(origin)->last_disconnect >= last_time)
		return;

	const struct absence absence = { .since = last_time };
	const struct claim unchanged =
		claim_on(mr, RULE_STALE_KEY, "not rotated", fact->event, &absence);

	claim(origin, &unchanged,
	      "The region was mapped again with the key of its last use, 0x%x, so a peer that kept "
	      "that key can reach the new pages.",
	      mr->window.key);
}

static void judge_unmap_before_completion(struct origin *origin, const struct mr *mr,
					  const struct mr_fact *fact)
{
	const struct absence absence = { .since = mr->use.invalidating_at,
					 .needs.all = mr_completion_sight(mr) };
	struct claim early =
		claim_on(mr, RULE_UNMAP_WHILE_REGISTERED, "not completed", fact->event, &absence);

	/* Kernels that name regions by pointer may log a completion late, or never. */
	if (mr->name.by != MR_BY_ID)
		return;
	if (!mr->posted)
		early.level = LEVEL_WARNING;
	claim(origin, &early,
	      "The region with key 0x%x (%s) was DMA-unmapped %s after its local invalidation was "
	      "posted, before that had completed.",
	      mr->window.key, show_bytes(mr->window.length).text,
	      show_duration(elapsed(mr->use.invalidating_at, origin->now)).text);
}

void mr_judge_live_unmap(struct origin *origin, const struct mr *mr, const struct mr_fact *fact)
{
	struct absence absence = {
		.since = mr->posted ? mr->use.exposed_at : mr->use.life.start_time,
		.needs = { SEES_REMOTE_INVALIDATION, SEES_LOCAL_INVALIDATION | SEES_ANY_DONE },
	};
	struct claim live =
		claim_on(mr, RULE_UNMAP_WHILE_REGISTERED, "not invalidated", fact->event, &absence);

	if (mr->state == MR_INVALIDATING) {
		judge_unmap_before_completion(origin, mr, fact);
		return;
	}
	bool call_ended = mr->answered || mr->given_up;

	if (!mr->posted && !call_ended)
		return;
	if (!call_ended && origin->trace->unaccounted && origin->seen & SEES_REPLY) {
		origin_suspect_loss(origin, mr->use.life.last_time);
		return;
	}
	/* A local invalidation completes later, so it cannot hide inside the reply's handler. */
	if (fact->inside_reply)
		absence.needs.any |= SEES_REPLY_END;
	/* With no reply, this looks like teardown but for the disconnect. */
	if (!call_ended && origin->seen & SEES_REPLY)
		absence.needs.all |= SEES_DISCONNECT;
	if (!mr->posted)
		live.level = LEVEL_WARNING;
	claim(origin, &live,
	      "The region with key 0x%x (%s) was DMA-unmapped %s after it was %s, and nothing had "
	      "invalidated its key.",
	      mr->window.key, show_bytes(mr->window.length).text,
	      show_duration(elapsed(absence.since, origin->now)).text,
	      mr->posted ? "registered" : "mapped");
}

void mr_judge_dead_key(struct origin *origin, const struct mr *mr, const struct mr_fact *fact)
{
	const struct absence absence = { .since = mr->use.life.start_time };
	const struct claim again = claim_on(mr, RULE_STALE_KEY, "dead", fact->event, &absence);

	if (mr->use.life.start_seen && mr->window_certain)
		claim(origin, &again, "Key 0x%x was invalidated %s.", mr->window.key,
		      mr->state == MR_IDLE ? "after its use had ended" : "twice in one use");
}

void mr_judge_wrong_key(struct origin *origin, const struct mr *mr, const struct mr_fact *fact)
{
	const struct absence absence = { .since = mr->use.life.start_time };
	const struct claim wrong = claim_on(mr, RULE_STALE_KEY, "wrong", fact->event, &absence);

	claim(origin, &wrong,
	      "The region's current key is 0x%x, but the last event below carries 0x%x.",
	      mr->window.key, fact->window.key);
}

void mr_judge_exposure(struct origin *origin, const struct mr *mr)
{
	const struct region *use = &mr->use;
	uint64_t end = use->invalid_at;

	if (mr->broken_at && (!end || mr->broken_at < end))
		end = mr->broken_at;

	uint64_t exposure = elapsed(use->exposed_at, end ? end : origin->now);

	if (likely(exposure < origin_threshold(origin, MODEL_fastreg, LONG_EXPOSURE)) ||
	    !use->exposed_at || mr->use.permanent)
		return;

	uint64_t awaited = mr->answered ? elapsed(use->exposed_at, mr->answered) : exposure;
	bool is_clients = mr->answered && awaited < exposure / 2;
	const struct absence absence = { .since = use->exposed_at,
					 .needs.all = end ? 0 : SEES_UNMAP };
	struct claim exposed =
		claim_on(mr, RULE_LONG_EXPOSURE, end ? "ended" : "open", NULL, &absence);

	/* A key must stay valid until its call is answered. */
	if (!is_clients && io_tells_of_wait(origin, awaited))
		return;
	if (is_clients)
		exposed.advice =
			"The delay is the client's: look at what kept it from invalidating "
			"the key, such as a CPU that was stuck.";
	claim(origin, &exposed, "The region with key 0x%x (%s) was open to the peer for %s%s. %s",
	      mr->window.key, show_bytes(mr->window.length).text, show_duration(exposure).text,
	      end ? "" : ", and still is where the trace ends",
	      is_clients ? "Its reply is in the evidence, and came early in that time."
	      : mr->answered
		      ? "Most of that time it waited for the reply, which is in the evidence."
		      : "The trace has no reply to its call.");
}
