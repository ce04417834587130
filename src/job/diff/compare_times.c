/* Durations. A busy machine moves them most of all, so only a large and steady slowdown counts. */
#include "job/diff/compare.h"
#include "model/qp/traffic.h"

enum { LEAST_TIMED = 20, SLOWDOWN_FACTOR = 8, GAP_FACTOR = 4, VAST_FACTOR = 100 };

#define LEAST_LOST NS_PER_S
#define LEAST_LOST_IF_VAST (50 * NS_PER_MS)
#define LEAST_LONGER (10 * NS_PER_S)

struct flow_times {
	struct spread latency;
	uint64_t busy, messages, span;
};

/* `busy` is the time with any of the bad run's under way, since they overlap; 0 if unknown. */
static bool is_slower(const struct spread *good, const struct spread *bad, uint64_t busy)
{
	uint64_t factor = bad->median / max_u64(good->median, 1);
	uint64_t least = factor >= VAST_FACTOR ? LEAST_LOST_IF_VAST : LEAST_LOST;

	return good->count >= LEAST_TIMED && bad->count >= LEAST_TIMED &&
	       factor >= SLOWDOWN_FACTOR && bad->low / GAP_FACTOR >= good->high &&
	       (!busy || busy >= least) &&
	       (double)(bad->median - good->median) * (double)bad->count >= (double)least;
}

/* Of the flows that fold into one change, the values are those of the one that slowed most. */
static void add_slowdown(struct diff *diff, enum attribute attribute, const struct sample *sample,
			 uint64_t good, uint64_t bad)
{
	struct change *change = changes_obtain(
		&diff->changes, &(struct change){ attribute, .subject = sample->name },
		sample->site);
	double factor = (double)bad / (double)max_u64(good, 1);

	if (factor > change->weight) {
		change->weight = factor;
		change->values[GOOD] = good;
		change->values[BAD] = bad;
	}
	change_involve(change, sample);
}

static struct flow_times times_of(struct batch batch, enum diff_side side)
{
	struct latencies sum = { 0 };
	struct flow_times times = { 0 };

	for_each_sample(sample, batch) {
		if (sample->side != side)
			continue;
		latencies_add(&sum, sample->flow.latencies);
		times.messages += sample->flow.messages;
		times.span = max_u64(times.span, sample->flow.span);
	}
	times.busy = sum.busy;
	times.latency =
		(struct spread){ latencies_count(&sum), latencies_percentile(&sum, 10),
				 latencies_percentile(&sum, 50), latencies_percentile(&sum, 90) };
	return times;
}

/* This also shows where latencies are not seen, as on ConnectX's direct path. */
static bool has_slower_pace(const struct flow_times *good, const struct flow_times *bad)
{
	return good->messages >= LEAST_TIMED && bad->messages >= LEAST_TIMED &&
	       elapsed(good->span, bad->span) >= LEAST_LONGER &&
	       bad->span / bad->messages / SLOWDOWN_FACTOR >= good->span / good->messages;
}

void compare_flow_times(struct diff *diff)
{
	struct batch all = batch_of(&diff->samples[TOPIC_FLOW]);

	for_each_batch(batch, all, SAME_PEER) {
		const struct flow_times good = times_of(batch, GOOD), bad = times_of(batch, BAD);
		const struct sample *sample = batch_add_up(batch, BAD).largest;

		if (is_slower(&good.latency, &bad.latency, bad.busy))
			add_slowdown(diff, ATTRIBUTE_LATENCY, sample, good.latency.median,
				     bad.latency.median);
		else if (has_slower_pace(&good, &bad))
			add_slowdown(diff, ATTRIBUTE_INTERVAL, sample, good.span / good.messages,
				     bad.span / bad.messages);
	}
}

static void compare_timing(struct diff *diff, const struct sample *good, const struct sample *bad)
{
	if (good->side == GOOD && bad->side == BAD &&
	    good->timing.attribute == bad->timing.attribute &&
	    is_slower(good->timing.spread, bad->timing.spread, 0))
		add_slowdown(diff, bad->timing.attribute, bad, good->timing.spread->median,
			     bad->timing.spread->median);
}

void compare_timings(struct diff *diff)
{
	struct batch all = batch_of(&diff->samples[TOPIC_TIMING]);

	for_each_batch(batch, all, SAME_NAME)
		for_each_sample(good, batch)
			for_each_sample(bad, batch)
				compare_timing(diff, good, bad);
}
