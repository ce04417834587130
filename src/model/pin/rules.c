#include "model/pin/rules.h"

#include <inttypes.h>

#include "base/units.h"
#include "model/core/origin.h"

const struct threshold pin_thresholds[] = {
	[PIN_LEAK_AFTER] = { "pin-leak", "when an invalidated pin has leaked", 10 * NS_PER_S,
			     false },
	[PIN_THRASH_AFTER] = { "pin-thrash", "how many evictions of one range are too many", 8,
			       true },
	{ 0 },
};

/* A cache of counts: a range that is pushed out starts again from none. */
enum { EVICTION_COUNTS = 1 << 16 };

struct eviction_count {
	uint64_t range;
	uint64_t count;
};

#define PIN_FORMAT "The pin of %s at 0x%" PRIx64
#define PIN_ARGUMENTS(pin) show_bytes((pin)->life.object.len).text, (pin)->life.object.addr

static struct claim claim_on(const struct pin *pin, enum rule rule, const char *cause,
			     const struct absence *absence)
{
	return (struct claim){ .rule = rule,
			       .cause = cause,
			       .object = &pin->life.object,
			       .evidence = &pin->life.evidence,
			       .absence = absence };
}

void pin_judge_event(struct origin *origin, const struct pin *pin, enum pin_step step,
		     const struct pin_fact *fact)
{
	static const struct {
		uint32_t least, most;
		const char *done, *expected;
	} legal[] = {
		[PIN_INSERT] = { 2, 2, "inserted", "2, the cache's and its caller's" },
		[PIN_INVALIDATE] = { 1, INT32_MAX, "invalidated",
				     "at least the cache's own, and not saturated" },
		[PIN_EVICT] = { 1, 1, "evicted", "1, the cache's own" },
		[PIN_RELEASE] = { 0, 0, "released", "0" },
	};
	uint64_t page_size = max_u64(origin_stated_page_size(origin), LEAST_PAGE_SIZE);

	if (!fact->has_refcount || step > PIN_RELEASE)
		return;

	const struct claim count = claim_on(pin, RULE_PIN_REFCOUNT, legal[step].done, NULL);
	const struct claim shape = claim_on(pin, RULE_BAD_GEOMETRY, "pin", NULL);

	if (fact->refcount < legal[step].least || fact->refcount > legal[step].most)
		claim(origin, &count,
		      PIN_FORMAT " was %s with a reference count of %u. It must be %s.",
		      PIN_ARGUMENTS(pin), legal[step].done, fact->refcount, legal[step].expected);
	if (step == PIN_INSERT && fact->habits->whole_pages &&
	    (!fact->len || (fact->addr | fact->len) % page_size))
		claim(origin, &shape, PIN_FORMAT " is not made of whole pages.",
		      PIN_ARGUMENTS(pin));
}

static uint64_t range_of(const struct pin *pin)
{
	const uint64_t parts[] = { pin->life.object.addr, pin->life.object.len, pin->owner };

	return hash_bytes(parts, sizeof(parts));
}

void pin_count_eviction(struct pin_state *model, const struct pin *pin)
{
	if (!model->evictions)
		model->evictions = xcalloc(EVICTION_COUNTS, sizeof(*model->evictions));

	struct eviction_count *entry = &model->evictions[range_of(pin) % EVICTION_COUNTS];

	*entry = (struct eviction_count){ range_of(pin),
					  entry->range == range_of(pin) ? entry->count + 1 : 1 };
}

void pin_judge_thrash(struct origin *origin, const struct pin *pin)
{
	if (!pin_in(origin)->evictions)
		return;

	const struct eviction_count *entry =
		&pin_in(origin)->evictions[range_of(pin) % EVICTION_COUNTS];
	const struct claim thrash = claim_on(pin, RULE_PIN_THRASH, "evictions", NULL);

	if (entry->range == range_of(pin) &&
	    entry->count >= origin_threshold(origin, MODEL_pin, PIN_THRASH_AFTER))
		claim(origin, &thrash, PIN_FORMAT " has been evicted and pinned again %s times.",
		      PIN_ARGUMENTS(pin), show_count(entry->count).text);
}

void pin_report_stale(struct origin *origin, const struct pin *pin, uint64_t since)
{
	const struct absence absence = { .since = since, .needs.all = SEES_PIN_INSERT };
	const struct claim stale = claim_on(pin, RULE_PIN_STALE, "stale", &absence);

	claim(origin, &stale,
	      PIN_FORMAT " was invalidated again with no insert between, so it had stayed in the "
			 "cache as a stale entry for %s.",
	      PIN_ARGUMENTS(pin), show_duration(elapsed(since, origin->now)).text);
}

void pin_report_kept_after_eviction(struct origin *origin, const struct pin *pin,
				    const struct event *next)
{
	const struct absence absence = { .since = pin->life.last_time,
					 .needs.all = SEES_PIN_RELEASE };
	struct claim kept = claim_on(pin, RULE_PIN_LEAK, "evicted", &absence);

	kept.event = next;
	claim(origin, &kept, PIN_FORMAT " was evicted, and its task went on without releasing it.",
	      PIN_ARGUMENTS(pin));
}

static const struct closing *closing_after(const struct origin *origin, uint64_t owner,
					   uint64_t time)
{
	const struct closing *closing = map_get(&pin_in(origin)->closings, owner, 0);

	return closing && closing->time >= time && closing->drained_by <= origin->now ? closing
										      : NULL;
}

bool pin_judge_leak(struct origin *origin, const struct pin *pin)
{
	const struct closing *closing =
		closing_after(origin, pin->other_owner, pin->invalidated_at)
			? closing_after(origin, pin->owner, pin->invalidated_at)
			: NULL;
	uint64_t age = elapsed(pin->invalidated_at, origin->now);
	const struct absence absence = { .since = pin->invalidated_at,
					 .needs.all = SEES_PIN_RELEASE };
	struct claim leak = claim_on(pin, RULE_PIN_LEAK, "invalidated", &absence);
	struct evidence evidence = { 0 };

	if (!closing && age < origin_threshold(origin, MODEL_pin, PIN_LEAK_AFTER))
		return false;
	evidence_append(&evidence, &pin->life.evidence);
	if (closing)
		evidence_append(&evidence, &closing->evidence);
	leak.evidence = &evidence;
	leak.blame = pin->life.object.addr;
	claim(origin, &leak,
	      PIN_FORMAT
	      " was invalidated with a reference count of %u, and never released: %s %s later.",
	      PIN_ARGUMENTS(pin), pin->refcount, closing ? "its cache closed" : "the trace ends",
	      show_duration(closing ? closing->time - pin->invalidated_at : age).text);
	evidence_free(&evidence);
	return origin->seen & SEES_PIN_RELEASE;
}
