/*
 * Several caches may hold the same range, and a kernel's events name none of them. So each range
 * has a list of pins, and an event goes to the one that fits it best.
 */
#include "model/pin/pin.h"

#include "model/core/origin.h"
#include "model/pin/display.h"
#include "model/pin/rules.h"

/* Where releases are not traced, only the latest pins are kept. */
enum { MAX_ENDLESS = 1 << 16, MAX_ALIKE = 1024 };

/* A driver announces a close first, and then waits for the sends that still hold pins. */
static const uint64_t DRAIN_TIME = 100 * NS_PER_MS;

struct pin_task {
	bool search_is_due; /* that of the insert just before */
	uint64_t inserted_addr;
	struct pin *evicted; /* whose release must come next */
};

/* How well a pin in each state fits a step: 0 not at all, and more is better. */
/* clang-format off */
static const unsigned fitness[PIN_REMOVE + 1][PIN_EVICTED + 1] = {
	/*                   cached  invalidated  evicted */
	[PIN_INVALIDATE] = { 4,      0,           0 },
	[PIN_EVICT]      = { 4,      0,           0 },
	[PIN_RELEASE]    = { 4,      8,           16 },
	[PIN_REMOVE]     = { 4,      8,           0 },
};
/* clang-format on */

static void pin_init(struct origin *origin)
{
	list_init(&pin_in(origin)->all);
}

static uint64_t owner_of(const struct event *event, uint64_t cache)
{
	return cache ? cache | UINT64_C(1) << 63 : (uint32_t)event->pid;
}

static uint64_t range_key(uint64_t len, uint64_t cache)
{
	return len + cache * UINT64_C(0x9e3779b97f4a7c15);
}

static struct pin *first_alike(const struct pin_state *model, const struct pin_fact *fact)
{
	return map_get(&model->by_range, fact->addr, range_key(fact->len, fact->cache));
}

static void count_bytes(struct origin *origin, struct pin *pin, bool pinned)
{
	if (pin->counted == pinned)
		return;

	struct holder *holder = holder_of(origin, &pin->life);

	holder->registrations += pinned;
	holder->live += pinned ? 1 : UINT64_MAX;
	holder->live_bytes += pinned ? pin->life.object.len : -pin->life.object.len;
	pin->counted = pinned;
	origin_move_gauge(origin, MODEL_pin, &pin_totals(origin)->bytes,
			  pinned ? pin->life.object.len : -pin->life.object.len);
}

static void forget(struct pin_state *model, struct pin *pin)
{
	uint64_t addr = pin->life.object.addr, range = range_key(pin->life.object.len, pin->cache);
	struct pin *first = map_get(&model->by_range, addr, range);
	struct pin_task *task = map_get(&model->tasks, (uint32_t)pin->evictor, 0);

	for (struct pin *before = first; before; before = before->next_alike)
		if (before->next_alike == pin)
			before->next_alike = pin->next_alike;
	if (first == pin && pin->next_alike)
		map_put(&model->by_range, addr, range, pin->next_alike);
	else if (first == pin)
		map_remove(&model->by_range, addr, range);
	if (task && task->evicted == pin)
		task->evicted = NULL;
	list_remove(&pin->in_model);
	model->count--;
	evidence_free(&pin->life.evidence);
	free(pin);
}

static void retire(struct origin *origin, struct pin *pin, enum life_end end, const char *outcome)
{
	pin->life.end = end;
	pin->life.outcome = outcome;
	origin_retire(origin, &pin->life);
	forget(pin_in(origin), pin);
}

static const char *state_name(const struct pin *pin)
{
	return pin->state == PIN_CACHED	   ? "cached"
	       : pin->state == PIN_EVICTED ? "evicted"
					   : "invalidated";
}

static void retire_unseen(struct origin *origin, struct pin *pin)
{
	count_bytes(origin, pin, false);
	retire(origin, pin,
	       pin->has_refcount && origin->seen & SEES_PIN_RELEASE ? LIFE_END_LOST
								    : LIFE_END_UNTRACED,
	       state_name(pin));
}

static struct pin *add(struct origin *origin, const struct pin_fact *fact, bool start_seen)
{
	struct pin_state *model = pin_in(origin);
	struct pin *pin = xcalloc(1, sizeof(*pin)), *last;
	unsigned alike = 0;

	if (model->count >= MAX_ENDLESS && !(origin->seen & SEES_PIN_RELEASE))
		retire_unseen(origin, container_of(model->all.next, struct pin, in_model));
	for (last = first_alike(model, fact); last && last->next_alike; last = last->next_alike)
		alike++;
	if (last)
		last->next_alike = pin;
	else
		map_put(&model->by_range, fact->addr, range_key(fact->len, fact->cache), pin);
	life_begin(&pin->life, &pin_class, fact->event, start_seen);
	pin->life.family = fact->habits->family;
	pin->life.object.has |= HAS_ADDR | HAS_LEN;
	pin->life.object.addr = fact->addr;
	pin->life.object.len = fact->len;
	pin->cache = fact->cache;
	pin->owner = pin->other_owner = owner_of(fact->event, fact->cache);
	list_append(&model->all, &pin->in_model);
	origin_check_limit(origin, LIMIT_REGIONS, ++model->count);
	if (alike >= MAX_ALIKE)
		retire_unseen(origin, first_alike(model, fact));
	return pin;
}

static void note(struct origin *origin, struct pin *pin, enum pin_step step,
		 const struct pin_fact *fact, const char *meaning)
{
	life_note(&pin->life, fact->event, meaning);
	pin->has_refcount = fact->has_refcount;
	pin->refcount = fact->refcount;
	pin->last_pid = fact->event->pid;
	pin_judge_event(origin, pin, step, fact);
}

static unsigned fit(const struct origin *origin, const struct pin *pin, enum pin_step step,
		    const struct pin_fact *fact)
{
	unsigned score = fitness[step][pin->state];
	bool own = pin->owner == owner_of(fact->event, fact->cache);

	if (!score)
		return 0;
	/* Where a worker releases what was invalidated, a release by the owner is a close. */
	if (step == PIN_RELEASE && own && pin->state == PIN_CACHED && fact->habits->worker_releases)
		return 12;
	/* Its release may be in the gap, and it must not take that of a later pin. */
	if (pin->state != PIN_CACHED && !loss_none_since(&origin->loss, pin->life.last_time))
		return 7;
	/* A pin that was idle when it was invalidated is released at once. */
	return score + 2U * own + (pin->state == PIN_INVALIDATED && pin->refcount == 1);
}

/* The best fit, or else a pin from before the trace. `*rival` is another owner's that fits as well.
 */
static struct pin *choose(struct origin *origin, enum pin_step step, const struct pin_fact *fact,
			  struct pin **rival)
{
	struct pin *best = NULL;
	unsigned best_score = 0;

	*rival = NULL;
	for (struct pin *pin = first_alike(pin_in(origin), fact); pin; pin = pin->next_alike) {
		unsigned score = fit(origin, pin, step, fact);

		if (score > best_score) {
			best = pin;
			best_score = score;
			*rival = NULL;
		} else if (best && score == best_score && pin->owner != best->owner) {
			*rival = pin;
		}
	}
	if (*rival)
		(*rival)->other_owner = best->owner;
	return best ? best : add(origin, fact, false);
}

static void insert(struct origin *origin, const struct pin_fact *fact)
{
	uint64_t owner = owner_of(fact->event, fact->cache);
	bool refused = false;
	uint32_t twins = 0;

	/* A cache holds a range once: the old pin has gone unseen, or the new one is refused. */
	for (struct pin *old = first_alike(pin_in(origin), fact), *next; old; old = next) {
		bool held = old->owner == owner && old->state == PIN_CACHED;
		bool gone = fact->has_refcount
				    ? held && !loss_none_since(&origin->loss, old->life.last_time)
				    : held || old->state != PIN_CACHED;

		next = old->next_alike;
		twins += held ? old->twins + 1 : 0;
		refused |= held && !gone;
		if (gone)
			retire_unseen(origin, old);
	}

	struct pin *pin = add(origin, fact, true);

	pin->twins = twins;
	note(origin, pin, PIN_INSERT, fact,
	     refused ? "pinned, but its cache already holds the range"
		     : "pinned, and put in the cache");
	if (refused) {
		retire(origin, pin, LIFE_ENDED, "refused");
		return;
	}
	count_bytes(origin, pin, true);
	pin_judge_thrash(origin, pin);
}

/* Old kernels leave a busy pin in the cache, where the next change of the mapping finds it again.
 */
static bool is_stale_entry(struct origin *origin, const struct pin_fact *fact)
{
	struct pin *stale = NULL;

	for (struct pin *pin = first_alike(pin_in(origin), fact); pin; pin = pin->next_alike) {
		if (pin->state == PIN_CACHED)
			return false;
		stale = pin->last_pid == fact->event->pid ? pin : stale;
	}
	if (!stale)
		return false;

	uint64_t since = stale->life.start_time, invalidated_at = stale->life.last_time;

	note(origin, stale, PIN_INVALIDATE, fact, "invalidated again");
	/* A task with two caches sees the range invalidated once in each. */
	if (stale->twins)
		stale->twins--;
	else if (stale->life.start_seen && loss_none_since(&origin->loss, since))
		pin_report_stale(origin, stale, invalidated_at);
	return true;
}

static void invalidate(struct origin *origin, const struct pin_fact *fact)
{
	struct pin *pin, *rival;

	if (!fact->has_refcount && is_stale_entry(origin, fact))
		return;
	pin = choose(origin, PIN_INVALIDATE, fact, &rival);
	if (rival)
		pin->other_owner = rival->owner;
	pin->state = PIN_INVALIDATED;
	pin->invalidated_at = origin->now;
	note(origin, pin, PIN_INVALIDATE, fact,
	     fact->refcount > 1 ? "its memory changes while it is in use: invalidated"
				: "its memory changes: invalidated");
	if (!fact->has_refcount)
		count_bytes(origin, pin, false);
}

static void free_closing(void *closing)
{
	evidence_free(&((struct closing *)closing)->evidence);
	free(closing);
}

/* Whatever was invalidated before it has leaked by its age alone. */
static bool is_old_closing(const void *closing, const void *context)
{
	const struct origin *origin = context;

	return elapsed(((const struct closing *)closing)->time, origin->now) >
	       origin_threshold(origin, MODEL_pin, PIN_LEAK_AFTER);
}

static void note_closing(struct origin *origin, uint64_t owner, const struct event *event,
			 uint64_t grace)
{
	struct closing *closing = map_get(&pin_in(origin)->closings, owner, 0);

	if (!closing) {
		map_prune(&pin_in(origin)->closings, is_old_closing, origin, free_closing);
		closing = xcalloc(1, sizeof(*closing));
		map_put(&pin_in(origin)->closings, owner, 0, closing);
	}
	closing->time = origin->now;
	closing->drained_by = origin->now + grace;
	evidence_clear(&closing->evidence);
	evidence_add(&closing->evidence, event, "the cache closes");
}

void pin_cache_closed(struct origin *origin, const struct event *event, uint64_t cache)
{
	note_closing(origin, owner_of(event, cache), event, cache ? 0 : DRAIN_TIME);
}

static void release(struct origin *origin, enum pin_step step, const struct pin_fact *fact)
{
	struct pin *rival, *pin = choose(origin, step, fact, &rival);
	/* Caches that are told apart say when they close. For others a release shows it, if it
	 * comes with no eviction or invalidation before it, unless that was lost or came before the
	 * trace. */
	bool closes = step == PIN_RELEASE && pin->state == PIN_CACHED &&
		      loss_none_since(&origin->loss, pin->life.last_time) && !fact->cache;

	note(origin, pin, step, fact,
	     closes && pin->life.start_seen ? "released as its cache closes"
					    : "released: its pages are unpinned");
	if (closes && !rival)
		note_closing(origin, pin->owner, fact->event, 0);
	if (closes)
		note_closing(origin, owner_of(fact->event, fact->cache), fact->event, 0);
	if (pin->state == PIN_INVALIDATED)
		histogram_add(&pin_totals(origin)->release_delay,
			      elapsed(pin->invalidated_at, origin->now));
	count_bytes(origin, pin, false);
	retire(origin, pin, LIFE_ENDED,
	       pin->state != PIN_CACHED		? state_name(pin)
	       : closes && pin->life.start_seen ? "closed"
						: "released");
}

static bool has_nothing_due(const void *value, const void *context)
{
	const struct pin_task *task = value;

	(void)context;
	return !task->search_is_due && !task->evicted;
}

static struct pin_task *task_state(struct pin_state *model, int32_t pid)
{
	struct pin_task *task = map_get(&model->tasks, (uint32_t)pid, 0);

	if (!task) {
		map_prune(&model->tasks, has_nothing_due, NULL, free);
		task = xcalloc(1, sizeof(*task));
		map_put(&model->tasks, (uint32_t)pid, 0, task);
	}
	return task;
}

void pin_step(struct origin *origin, enum pin_step step, const struct pin_fact *fact)
{
	struct pin_totals *totals = pin_totals(origin);
	struct pin_task *task = task_state(pin_in(origin), fact->event->pid);
	bool own_search = task->search_is_due && task->inserted_addr == fact->addr;
	struct pin *rival;

	if (task->evicted && (step != PIN_RELEASE || fact->addr != task->evicted->life.object.addr))
		pin_report_kept_after_eviction(origin, task->evicted, fact->event);
	*task = (struct pin_task){ step == PIN_INSERT && fact->habits->insert_searches, fact->addr,
				   NULL };
	pin_in(origin)->lacks_releases |= step != PIN_SEARCH && !fact->has_refcount;
	if (step == PIN_SEARCH) {
		totals->lookups += !own_search;
	} else if (step == PIN_INSERT) {
		origin->seen |= SEES_PIN_INSERT;
		totals->inserts++;
		insert(origin, fact);
	} else if (step == PIN_INVALIDATE) {
		totals->invalidations++;
		invalidate(origin, fact);
	} else if (step == PIN_EVICT) {
		struct pin *pin = choose(origin, step, fact, &rival);

		totals->evictions++;
		pin->state = PIN_EVICTED;
		pin->evictor = fact->event->pid;
		note(origin, pin, step, fact, "evicted to make room");
		pin_count_eviction(pin_in(origin), pin);
		if (fact->habits->worker_releases && fact->event->pid > 0)
			task->evicted = pin;
	} else {
		origin->seen |= step == PIN_RELEASE ? SEES_PIN_RELEASE : 0;
		totals->releases++;
		release(origin, step, fact);
	}
}

static void pin_judge_open(struct origin *origin)
{
	list_for_each(link, &pin_in(origin)->all) {
		const struct pin *pin = container_of(link, struct pin, in_model);

		/* Its release may be only a moment behind the closing of its cache. */
		if (pin->has_refcount && pin->state == PIN_INVALIDATED &&
		    elapsed(pin->invalidated_at, origin->now) >= NS_PER_S)
			pin_judge_leak(origin, pin);
	}
}

static void pin_finish(struct origin *origin)
{
	struct pin_totals *totals = pin_totals(origin);

	list_for_each(link, &pin_in(origin)->all) {
		struct pin *pin = container_of(link, struct pin, in_model);
		bool leaked = pin->has_refcount && pin->state == PIN_INVALIDATED &&
			      pin_judge_leak(origin, pin);

		if (!pin->has_refcount) {
			retire(origin, pin, LIFE_END_UNTRACED, state_name(pin));
		} else if (!loss_none_since(&origin->loss, pin->life.last_time)) {
			retire(origin, pin, LIFE_END_LOST, state_name(pin));
		} else {
			totals->live_at_end += pin->life.start_seen;
			retire(origin, pin, LIFE_OPEN, leaked ? "leaked" : state_name(pin));
		}
	}
	if (pin_in(origin)->lacks_releases)
		claim(origin,
		      &(struct claim){ .rule = RULE_NOT_VISIBLE,
				       .cause = "no releases",
				       .advice = "Linux 6.5 and later trace them." },
		      "This kernel traces neither the release nor the reference count of a pin. "
		      "Leaks cannot be seen, and the pinned bytes include pins that were evicted.");
}

static void pin_free(struct origin *origin)
{
	struct pin_state *model = pin_in(origin);

	list_for_each(link, &model->all)
		forget(model, container_of(link, struct pin, in_model));
	map_free(&model->by_range, NULL);
	map_free(&model->tasks, free);
	map_free(&model->closings, free_closing);
	free(model->evictions);
}

static void add_totals(void *sum, const void *other)
{
	struct pin_totals *totals = sum;
	const struct pin_totals *more = other;

	totals->inserts += more->inserts;
	totals->lookups += more->lookups;
	totals->invalidations += more->invalidations;
	totals->evictions += more->evictions;
	totals->releases += more->releases;
	totals->live_at_end += more->live_at_end;
	histogram_add_all(&totals->release_delay, &more->release_delay);
}

const struct model pin_model = {
	.state_size = sizeof(struct pin_state),
	.init = pin_init,
	.judge_open = pin_judge_open,
	.finish = pin_finish,
	.release = pin_free,
	.totals_size = sizeof(struct pin_totals),
	.add_totals = add_totals,
	.life = &pin_class,
	.thresholds = pin_thresholds,
	.figures = pin_figures,
	.gauge = &(const struct gauge_kind){ "pinned", offsetof(struct pin_totals, bytes) },
	.heading = "Pin cache",
	.summarise = pin_summarise,
};
