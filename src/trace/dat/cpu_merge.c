/*
 * Each feed has a lane, which always stands at its next selected event or gap. A gap takes its
 * turn in the heap at its start time, and so comes before every event that is later.
 */
#include "trace/dat/cpu_merge.h"

#include <inttypes.h>

#include "base/cache.h"

struct lane {
	struct feed *feed;
	struct page_walk walk;
	uint64_t page_offset;
	bool page_is_short;
	bool has_events;
	bool has_ended;
	bool is_usual;	    /* it stands at an event, and no loss, clock or byte order needs care */
	bool is_waiting;    /* for a live feed; it holds the others back */
	uint64_t last_time; /* of its last event, selected or not */

	bool is_losing; /* `gap` is open, and ends at the next event */
	bool has_uncounted_loss;
	uint64_t refused;

	bool at_gap;
	struct gap gap;
	struct page_record record;
	const struct type_slot *slot;
};

struct turn {
	uint64_t time;
	uint64_t rank; /* breaks ties: the CPU, then the order of the feeds */
	struct lane *lane;
};

struct cpu_merge {
	struct source *source;
	struct trace *tally;
	struct type_table *types;
	const struct page_layout *layout;
	const struct clock *clock;
	VECTOR(struct lane) lanes;
	VECTOR(struct turn) heap;
	bool has_started;
	uint64_t unknown_records;
	uint64_t first_unknown_offset;
	uint16_t first_unknown_id;
};

struct cpu_merge *cpu_merge_new(struct source *source, struct type_table *types,
				const struct page_layout *layout, const struct clock *clock)
{
	struct cpu_merge *merge = xmalloc(sizeof(*merge));

	*merge = (struct cpu_merge){ .source = source,
				     .tally = &source->trace,
				     .types = types,
				     .layout = layout,
				     .clock = clock };
	source->next_event = &source->event;
	return merge;
}

void cpu_merge_tally_in(struct cpu_merge *merge, struct trace *tally)
{
	merge->tally = tally;
}

void cpu_merge_free(struct cpu_merge *merge)
{
	if (!merge)
		return;
	free(merge->lanes.items);
	free(merge->heap.items);
	free(merge);
}

/* Opens a gap at the lane's last event, or adds to the one that is open. 0 is an unknown count. */
static void lose(struct lane *lane, enum gap_cause cause, uint64_t count)
{
	if (!lane->is_losing) {
		lane->is_losing = true;
		lane->has_uncounted_loss = false;
		lane->gap.cause = cause;
		lane->gap.count = 0;
	}
	if (cause == GAP_DAMAGED)
		lane->gap.cause = cause;
	lane->has_uncounted_loss |= !count;
	lane->gap.count += count;
}

static void stand_at_gap(struct lane *lane, uint64_t end)
{
	lane->gap.start = lane->last_time;
	lane->gap.end = max_u64(end, lane->last_time);
	if (lane->has_uncounted_loss)
		lane->gap.count = 0;
	lane->is_losing = false;
	lane->at_gap = true;
}

void cpu_merge_add_feed(struct cpu_merge *merge, struct feed *feed)
{
	struct lane *lane = vector_push(&merge->lanes);

	*lane = (struct lane){ .feed = feed,
			       .refused = feed->loss.refused,
			       .gap.cpu = (int32_t)feed->cpu };
	if (feed->loss.overwritten)
		lose(lane, GAP_OVERWRITTEN, feed->loss.overwritten);
}

void cpu_merge_add_missing(struct cpu_merge *merge, int32_t cpu, enum gap_cause cause,
			   uint64_t count)
{
	struct lane *lane = vector_push(&merge->lanes);

	*lane = (struct lane){ .has_ended = true, .gap.cpu = cpu };
	lose(lane, cause, count);
}

void cpu_merge_add_cut(struct cpu_merge *merge, enum gap_cause cause, uint64_t time)
{
	cpu_merge_add_missing(merge, -1, cause, 0);
	merge->lanes.items[merge->lanes.count - 1].last_time = time;
}

static void give_up_page(struct cpu_merge *merge, struct lane *lane)
{
	trace_damaged(merge->tally, "CPU %d has a %s page at byte %" PRIu64, lane->gap.cpu,
		      lane->page_is_short ? "short" : "corrupt", lane->page_offset);
	lose(lane, GAP_DAMAGED, 0);
	lane->walk.at = lane->walk.end;
	lane->page_is_short = false;
}

static void turn_page(struct cpu_merge *merge, struct lane *lane)
{
	struct feed *feed = lane->feed;
	struct page_header header;
	struct page page;

	lane->walk = (struct page_walk){ 0 };
	lane->is_waiting = false;
	switch (feed->next_page(feed, &page)) {
	case FEED_AGAIN:
		lane->is_waiting = true;
		/* Nothing was lost until then, so a gap that comes later starts no sooner. */
		if (!lane->is_losing)
			lane->last_time = max_u64(lane->last_time, feed->complete_until);
		return;
	case FEED_END:
		lane->has_ended = true;
		return;
	case FEED_DAMAGED:
		lose(lane, GAP_DAMAGED, 0);
		return;
	case FEED_PAGE:
		break;
	}
	lane->page_offset = page.offset;
	if (!page_open(merge->layout, page.data, page.present, feed->page_size, &lane->walk,
		       &header)) {
		give_up_page(merge, lane);
		return;
	}
	lane->page_is_short = header.is_short;
	if (header.follows_loss && lane->has_events)
		lose(lane, GAP_DROPPED, header.lost);
	else if (header.follows_loss && !feed->loss.overwritten)
		lose(lane, GAP_OVERWRITTEN, header.lost);
}

/* It might have been an event that matters, so it leaves a gap. */
static void skip_unknown(struct cpu_merge *merge, struct lane *lane, uint16_t id)
{
	if (!merge->unknown_records++) {
		merge->first_unknown_id = id;
		merge->first_unknown_offset = lane->page_offset;
	}
	lose(lane, GAP_DAMAGED, 1);
}

static inline void count_later_event(struct trace *trace, struct lane *lane, uint64_t time)
{
	trace->events++;
	trace->last_time = max_u64(trace->last_time, time);
	lane->last_time = time;
}

static void count_event(struct trace *trace, struct lane *lane, uint64_t time)
{
	if (unlikely(!lane->has_events)) {
		lane->has_events = true;
		trace->first_time = trace->events ? min_u64(trace->first_time, time) : time;
	}
	count_later_event(trace, lane, time);
}

static void stand_at_refused(struct lane *lane)
{
	lose(lane, GAP_DROPPED, lane->refused);
	lane->refused = 0;
	stand_at_gap(lane, UINT64_MAX);
}

/* Whether a gap comes before the event at `time`. */
static bool find_gap(struct lane *lane, uint64_t time)
{
	if (lane->is_losing)
		stand_at_gap(lane, time);
	else if (lane->has_events && !lane->feed->loss.refused_at_end)
		stand_at_refused(lane);
	return lane->at_gap;
}

/* PAGE_RECORD if the lane now stands at an event or a gap. */
static ALWAYS_INLINE enum page_step walk_page(struct cpu_merge *merge, struct lane *lane)
{
	bool swapped = merge->layout->swapped;
	struct page_walk walk = lane->walk;

	for (;;) {
		struct page_walk before = walk;
		struct page_record record;
		enum page_step step = page_next(&walk, swapped, &record);

		if (unlikely(step != PAGE_RECORD))
			return step;

		uint16_t id = (uint16_t)load_number(record.data, 2, swapped);
		const struct type_slot *slot = types_find(merge->types, id);
		uint64_t time = clock_correct(merge->clock, (uint32_t)lane->gap.cpu, walk.time);

		if (unlikely(slot->state == TYPE_UNKNOWN)) {
			skip_unknown(merge, lane, id);
			continue;
		}
		if (unlikely(lane->is_losing || lane->refused) && find_gap(lane, time)) {
			lane->walk = before;
			return PAGE_RECORD;
		}
		count_event(merge->tally, lane, time);
		if (slot->state == TYPE_SELECTED) {
			lane->walk = walk;
			lane->record = record;
			lane->slot = slot;
			return PAGE_RECORD;
		}
	}
}

/* Moves on to the next event or gap, whose turn comes at `last_time`. False at the end. */
static bool advance(struct cpu_merge *merge, struct lane *lane)
{
	lane->at_gap = lane->is_usual = false;
	while (likely(!lane->has_ended)) {
		enum page_step step = walk_page(merge, lane);

		if (likely(step == PAGE_RECORD)) {
			lane->is_usual = !lane->at_gap && !lane->refused &&
					 !merge->layout->swapped && !clock_converts(merge->clock);
			return true;
		}
		if (step == PAGE_CORRUPT || lane->page_is_short)
			give_up_page(merge, lane);
		turn_page(merge, lane);
		if (lane->is_waiting)
			return true;
	}
	if (lane->refused)
		stand_at_refused(lane);
	else if (lane->is_losing)
		stand_at_gap(lane, UINT64_MAX);
	return lane->at_gap;
}

static inline bool is_before(const struct turn *a, const struct turn *b)
{
	return a->time != b->time ? a->time < b->time : a->rank < b->rank;
}

static inline void sift_down(struct turn *heap, size_t count, size_t at)
{
	struct turn moving = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		if (child + 1 < count && is_before(&heap[child + 1], &heap[child]))
			child++;
		if (!is_before(&heap[child], &moving))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moving;
}

static void start(struct cpu_merge *merge)
{
	merge->has_started = true;
	for (size_t i = 0; i < merge->lanes.count; i++) {
		struct lane *lane = &merge->lanes.items[i];
		uint64_t rank = (uint64_t)(lane->gap.cpu + 1) << 32 | i;

		lane->gap.trace = &merge->source->trace;
		if (advance(merge, lane))
			*vector_push(&merge->heap) = (struct turn){ lane->last_time, rank, lane };
	}
	for (size_t i = merge->heap.count / 2; i--;)
		sift_down(merge->heap.items, merge->heap.count, i);
}

static enum source_status finish(struct cpu_merge *merge)
{
	if (merge->unknown_records)
		trace_damaged(merge->tally,
			      "records with no usable format were left out: %" PRIu64
			      ", the first with id %u in the page at byte %" PRIu64,
			      merge->unknown_records, merge->first_unknown_id,
			      merge->first_unknown_offset);
	merge->unknown_records = 0;
	return SOURCE_END;
}

static void advance_first(struct cpu_merge *merge)
{
	struct turn *top = merge->heap.items;

	if (likely(advance(merge, top->lane)))
		top->time = top->lane->last_time;
	else
		*top = top[--merge->heap.count];
	sift_down(top, merge->heap.count, 0);
}

/* False if the earliest lane has to wait on. */
static bool resume_waiting(struct cpu_merge *merge)
{
	while (merge->heap.count && merge->heap.items[0].lane->is_waiting) {
		struct turn before = merge->heap.items[0];

		advance_first(merge);
		if (before.lane->is_waiting && before.lane->last_time == before.time)
			return false;
	}
	return true;
}

static ALWAYS_INLINE enum source_status give_event(struct cpu_merge *merge, const struct lane *lane,
						   bool swapped)
{
	struct event *event = merge->source->next_event;

	event->time = lane->last_time;
	event->type = lane->slot->type;
	event->data = lane->record.data;
	event->size = lane->record.size;
	event->cpu = lane->gap.cpu;
	event->pid = -1;
	if (likely(lane->slot->pid_at <= event->size - 4))
		event->pid = (int32_t)load_number(event->data + lane->slot->pid_at, 4, swapped);
	return SOURCE_EVENT;
}

static OUT_OF_LINE enum source_status give_first(struct cpu_merge *merge)
{
	if (unlikely(merge->heap.count && merge->heap.items[0].lane->is_waiting) &&
	    !resume_waiting(merge))
		return SOURCE_AGAIN;
	if (unlikely(!merge->heap.count))
		return finish(merge);

	const struct lane *lane = merge->heap.items[0].lane;

	if (unlikely(lane->at_gap)) {
		merge->source->gap = lane->gap;
		return SOURCE_GAP;
	}
	return give_event(merge, lane, merge->layout->swapped);
}

static OUT_OF_LINE enum source_status give_next(struct cpu_merge *merge)
{
	if (!merge->has_started)
		start(merge);
	else if (merge->heap.count)
		advance_first(merge);
	return give_first(merge);
}

static OUT_OF_LINE enum source_status change_lanes(struct cpu_merge *merge)
{
	sift_down(merge->heap.items, merge->heap.count, 0);

	const struct lane *lane = merge->heap.items[0].lane;

	return likely(lane->is_usual) ? give_event(merge, lane, false) : give_first(merge);
}

/* As advance(), for short records of known types. False at anything else, which it leaves. */
static ALWAYS_INLINE bool advance_as_usual(struct cpu_merge *merge, struct lane *lane)
{
	struct page_walk walk = lane->walk;
	struct page_record record;

	cache_will_read_past(walk.at);
	while (likely(page_next_short(&walk, false, &record))) {
		const struct type_slot *slot =
			types_slot(merge->types, (uint16_t)load_number(record.data, 2, false));

		if (unlikely(slot->state != TYPE_SELECTED && slot->state != TYPE_SKIPPED))
			break;
		lane->walk.at = walk.at;
		lane->walk.time = walk.time;
		count_later_event(merge->tally, lane, walk.time + merge->clock->offset);
		if (slot->state == TYPE_SELECTED) {
			lane->record = record;
			lane->slot = slot;
			return true;
		}
	}
	return false;
}

/* The lane that gave the last event moves only now, so that the event's bytes lasted. */
enum source_status cpu_merge_next(struct cpu_merge *merge)
{
	struct turn *top = merge->heap.items;
	size_t count = merge->heap.count;

	if (unlikely(!count || !top->lane->is_usual || !advance_as_usual(merge, top->lane)))
		return give_next(merge);

	const struct lane *lane = top->lane;

	top->time = lane->last_time;
	if ((count > 1 && top[1].time <= top->time) || (count > 2 && top[2].time <= top->time))
		return change_lanes(merge);
	return give_event(merge, lane, false);
}
