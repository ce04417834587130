#include "model/core/analysis.h"

#include "base/units.h"
#include "model/core/origin.h"
#include "model/qp/request.h"

struct analysis *analysis_new(const struct settings *settings, struct observer observer)
{
	struct analysis *analysis = xcalloc(1, sizeof(*analysis));

	analysis->settings = *settings;
	analysis->observer = observer;
	totals_init(analysis->totals);
	return analysis;
}

struct origin *analysis_add_origin(struct analysis *analysis, struct trace *trace)
{
	analysis->has_several_recordings = analysis->origins.count;
	return *vector_push(&analysis->origins) = origin_new(analysis, trace);
}

void analysis_gap(struct analysis *analysis, const struct gap *gap)
{
	origin_gap(analysis->origins.items[gap->trace->index], gap);
}

void analysis_settle(struct analysis *analysis)
{
	findings_free(&analysis->findings);
	for (size_t i = 0; i < analysis->origins.count; i++)
		origin_settle(analysis->origins.items[i], &analysis->findings);
	verdict_free(&analysis->verdict);
	verdict_list_unseen(&analysis->verdict, analysis);
	findings_arrange(&analysis->findings, analysis->settings.ignored_rules);
	verdict_decide(&analysis->verdict, analysis);
}

void analysis_finish(struct analysis *analysis)
{
	static void (*const stages[])(
		struct origin *) = { request_judge_causes, request_judge_effects,
				     request_judge_device_errors, origin_finish };

	for (size_t stage = 0; stage < ARRAY_SIZE(stages); stage++) {
		for (size_t i = 0; i < analysis->origins.count; i++) {
			struct origin *origin = analysis->origins.items[i];

			origin->now = origin->trace->last_time;
			stages[stage](origin);
		}
	}
	for_each_model(id)
		if (models[id]->arrange_totals)
			models[id]->arrange_totals(analysis->totals[id]);
	analysis_settle(analysis);
}

uint64_t origins_skew(const struct origin *a, const struct origin *b)
{
	if (a == b || (a->host.boot_id && a->host.boot_id == b->host.boot_id))
		return 0;
	/* With no offset to real time, no order can be told at all. */
	return a->host.name && b->host.name ? max_u64(a->analysis->settings.clock_skew, 1)
					    : UINT64_MAX / 4;
}

uint64_t origin_time_for(const struct origin *origin, const struct origin *from, uint64_t time)
{
	if (!origins_skew(origin, from))
		return time;
	time += (uint64_t)from->host.realtime_offset - (uint64_t)origin->host.realtime_offset;
	return (int64_t)time < 0 ? 0 : time;
}

void analysis_free(struct analysis *analysis)
{
	for (size_t i = 0; i < analysis->origins.count; i++)
		origin_free(analysis->origins.items[i]);
	free(analysis->origins.items);
	totals_free(analysis->totals);
	findings_free(&analysis->findings);
	verdict_free(&analysis->verdict);
	map_free(&analysis->interned, free);
	call_stacks_free(&analysis->stacks);
	free(analysis);
}

const char *analysis_intern(struct analysis *analysis, struct span name)
{
	uint64_t hash = hash_bytes(name.text, name.length);
	char *copy = map_get(&analysis->interned, hash, name.length);

	if (unlikely(!copy)) {
		copy = xstrndup(name.text, name.length);
		map_put(&analysis->interned, hash, name.length, copy);
	}
	return copy;
}

struct input_totals analysis_input_totals(const struct analysis *analysis)
{
	struct input_totals totals = { 0 };

	for (size_t i = 0; i < analysis->origins.count; i++) {
		const struct origin *origin = analysis->origins.items[i];
		const struct trace *trace = origin->trace;

		if (trace->events && (!totals.events || trace->first_time < totals.time.start))
			totals.time.start = trace->first_time;
		totals.time.end = max_u64(totals.time.end, trace->last_time);
		totals.events += trace->events;
		totals.rdma_events += origin->rdma_events;
		totals.skipped_lines += trace->skipped_lines;
		totals.lost_events += origin->loss.events;
		totals.lost |= loss_any(&origin->loss) || trace->damage.count;
	}
	return totals;
}
