#include "model/core/analysis.h"

#include "base/units.h"

const struct settings default_settings = {
	.long_exposure = 5 * NS_PER_S,
	.rnr_stall = 100 * NS_PER_MS,
	.timer_late = 10 * NS_PER_MS,
	.timer_lost = 100 * NS_PER_MS,
	.pin_leak = 10 * NS_PER_S,
	.pin_thrash = 8,
	.clock_skew = 500 * NS_PER_MS,
};

struct analysis *analysis_new(const struct settings *settings, struct observer observer)
{
	struct analysis *analysis = xcalloc(1, sizeof(*analysis));

	analysis->settings = *settings;
	analysis->observer = observer;
	return analysis;
}

struct origin *analysis_add_origin(struct analysis *analysis, struct trace *trace)
{
	struct origin *origin = xcalloc(1, sizeof(*origin));

	origin->analysis = analysis;
	origin->trace = trace;
	fastreg_init(&origin->fastreg);
	registry_init(&origin->registry);
	buffer_init(&origin->buffers);
	rnr_init(&origin->rnr);
	pin_init(&origin->pins);
	owned_init(&origin->owned);
	refusal_init(&origin->refusals);
	endpoint_init(&origin->endpoints);
	*vector_push(&analysis->origins) = origin;
	return origin;
}

void analysis_gap(struct analysis *analysis, const struct gap *gap)
{
	struct origin *origin = analysis->origins.items[gap->trace->index];

	if (gap->cause == GAP_POSSIBLE) {
		*vector_push(&origin->silences) = *gap;
		return;
	}
	loss_announce(&origin->loss, gap);
	/* These lie wholly after the events so far. */
	if (gap->cause != GAP_EXCERPT && gap->cause != GAP_UNREADABLE &&
	    gap->cause != GAP_END_MISSING)
		claims_withdraw_since(&origin->claims, gap->start);
	if (analysis->observer.gap)
		analysis->observer.gap(analysis->observer.context, gap);
}

static void note_input(const struct origin *origin, struct findings *findings)
{
	const struct trace *trace = origin->trace;
	struct buf message = { 0 };

	loss_add_notes(origin, findings);
	if (trace->is_untimed) {
		message = (struct buf){ 0 };
		buf_addf(&message,
			 "%s has no timestamps, so its durations mean nothing, and stalls and late "
			 "timers cannot be seen.",
			 trace->name);
		findings_add_note(findings, origin, RULE_NOT_VISIBLE, &message,
				  "Paste whole lines.");
	}
	message = (struct buf){ 0 };
	if (!origin->rdma_events && origin->watches_rdma) {
		buf_addf(&message, "%s has no RDMA events: they were on, and none fired.",
			 trace->name);
		findings_add_note(findings, origin, RULE_NOT_VISIBLE, &message,
				  "Record while the workload runs. 'rdmatrace doctor' says what "
				  "this host can trace.");
	} else if (!origin->rdma_events &&
		   (origin->program.hides_traffic || origin->program.has_untraced)) {
		return; /* Another note has the reason. */
	} else if (!origin->rdma_events && origin_is_of_program(origin)) {
		buf_addf(&message,
			 "%s has no RDMA events: the program registered no memory and made no "
			 "queue pair through libibverbs.",
			 trace->name);
		findings_add_note(findings, origin, RULE_NOT_VISIBLE, &message,
				  "If it does use RDMA, 'sudo rdmatrace record' sees it from the "
				  "kernel's side.");
	} else if (!origin->rdma_events) {
		buf_addf(&message,
			 "%s has no RDMA events that rdmatrace can check, among its %s event%s.",
			 trace->name, show_count(trace->events).text, plural(trace->events));
		findings_add_note(findings, origin, RULE_NOT_VISIBLE, &message,
				  origin->analysis->recording_advice);
	}
}

/* These claims are thrown away again: each life gets its lasting verdict when it ends. */
static void settle_open_lives(struct origin *origin, struct findings *findings)
{
	struct claims lasting = origin->claims;
	uint64_t claims_made = origin->analysis->claims_made;

	origin->claims = (struct claims){ 0 };
	fastreg_judge_open(origin);
	rnr_judge_open(origin);
	pin_judge_open(origin);
	claims_settle(origin, findings);
	claims_free(&origin->claims);
	origin->claims = lasting;
	origin->analysis->claims_made = claims_made;
}

void analysis_settle(struct analysis *analysis)
{
	findings_free(&analysis->findings);
	for (size_t i = 0; i < analysis->origins.count; i++) {
		refusal_judge(analysis->origins.items[i], false);
		if (!analysis->is_finished)
			settle_open_lives(analysis->origins.items[i], &analysis->findings);
		claims_settle(analysis->origins.items[i], &analysis->findings);
		note_input(analysis->origins.items[i], &analysis->findings);
	}
	verdict_free(&analysis->verdict);
	verdict_list_unseen(&analysis->verdict, analysis);
	findings_arrange(&analysis->findings, analysis->settings.ignored_rules);
	verdict_decide(&analysis->verdict, analysis);
}

static void weigh_silence(struct origin *origin, const struct gap *silence)
{
	uint64_t end = origin->trace->last_time;

	claims_withdraw_witness(&origin->claims, silence->cpu, silence->start);
	/* Signs of loss while this CPU is silent: the text does stop inside a gap. */
	if (silence->start < end &&
	    loss_suspected_in(&origin->loss, (struct stretch){ silence->start + 1, end })) {
		claims_withdraw_since(&origin->claims, silence->start);
		loss_suspect(&origin->loss, (struct stretch){ silence->start, end });
	}
}

static void finish_origin(struct origin *origin)
{
	connection_finish(origin);
	fastreg_finish(origin);
	registry_finish(origin);
	buffer_finish(origin);
	rnr_finish(origin);
	pin_finish(origin);
	refusal_judge(origin, true);
	owned_finish(origin);
	for (size_t i = 0; i < origin->silences.count; i++)
		weigh_silence(origin, &origin->silences.items[i]);
}

void analysis_finish(struct analysis *analysis)
{
	static void (*const stages[])(
		struct origin *) = { request_judge_causes, request_judge_effects,
				     request_judge_device_errors, finish_origin };

	for (size_t stage = 0; stage < ARRAY_SIZE(stages); stage++) {
		for (size_t i = 0; i < analysis->origins.count; i++) {
			struct origin *origin = analysis->origins.items[i];

			origin->now = origin->trace->last_time;
			stages[stage](origin);
		}
	}
	analysis->is_finished = true;
	rnr_rank(&analysis->rnr);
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
	for (size_t i = 0; i < analysis->origins.count; i++) {
		struct origin *origin = analysis->origins.items[i];

		fastreg_free(&origin->fastreg);
		connection_free(&origin->connections);
		registry_free(&origin->registry);
		buffer_free(&origin->buffers);
		rnr_free(&origin->rnr);
		pin_free(&origin->pins);
		request_free(&origin->requests);
		holders_free(&origin->holders);
		owned_free(&origin->owned);
		refusal_free(&origin->refusals);
		endpoint_free(&origin->endpoints);
		program_free(&origin->program);
		free(origin->silences.items);
		claims_free(&origin->claims);
		free(origin->loss.suspected.items);
		free(origin);
	}
	free(analysis->origins.items);
	free(analysis->rnr.qps.items);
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
