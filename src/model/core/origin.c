#include "model/core/origin.h"

#include "base/units.h"

void origin_hand_over(struct origin *origin, struct analysis *analysis)
{
	origin->analysis = analysis;
	origin->totals = analysis->totals;
	origin->observer = &analysis->observer;
}

struct origin *origin_new(struct analysis *analysis, struct trace *trace)
{
	struct origin *origin = xcalloc(1, sizeof(*origin));

	origin->trace = trace;
	origin_hand_over(origin, analysis);
	for_each_model(id)
		if (models[id]->state_size)
			origin->state[id] = xcalloc(1, models[id]->state_size);
	for_each_model(id)
		if (models[id]->init)
			models[id]->init(origin);
	return origin;
}

void origin_gap(struct origin *origin, const struct gap *gap)
{
	if (gap->cause == GAP_POSSIBLE) {
		*vector_push(&origin->silences) = *gap;
		return;
	}
	loss_announce(&origin->loss, gap);
	/* These lie wholly after the events so far. */
	if (gap->cause != GAP_EXCERPT && gap->cause != GAP_UNREADABLE &&
	    gap->cause != GAP_END_MISSING)
		claims_withdraw_since(&origin->claims, gap->start);
	if (origin->observer->gap)
		origin->observer->gap(origin->observer->context, gap);
}

static void note_input(const struct origin *origin, struct findings *findings)
{
	const struct trace *trace = origin->trace;
	struct buf message = { 0 };

	if (trace->is_unreadable) {
		buf_addf(&message, "%s: %s. That recording is left out.", trace->name,
			 trace->damage.items[0]);
		findings_add_note(findings, origin, RULE_NOT_VISIBLE, &message,
				  "See whether its host crashed, or its disk was full.")
			->key.is_job_wide = true;
		return;
	}
	loss_add_notes(origin, findings);
	if (trace->is_log)
		return;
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
			 "%s has no RDMA events: the program opened no device through "
			 "libibverbs or librdmacm.",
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
	for_each_model(id)
		if (models[id]->judge_open)
			models[id]->judge_open(origin);
	claims_settle(origin, findings);
	claims_free(&origin->claims);
	origin->claims = lasting;
	origin->analysis->claims_made = claims_made;
}

void origin_settle(struct origin *origin, struct findings *findings)
{
	if (!origin->is_finished) {
		for_each_model(id)
			if (models[id]->judge_due)
				models[id]->judge_due(origin);
		settle_open_lives(origin, findings);
	}
	claims_settle(origin, findings);
	note_input(origin, findings);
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

void origin_finish(struct origin *origin)
{
	if (origin->is_finished)
		return;
	origin->is_finished = true;
	origin->now = origin->trace->last_time;
	for_each_model(id)
		if (models[id]->finish)
			models[id]->finish(origin);
	for (size_t i = 0; i < origin->silences.count; i++)
		weigh_silence(origin, &origin->silences.items[i]);
}

static void release_model(struct origin *origin, enum model_id id)
{
	if (origin->state[id] && models[id]->release)
		models[id]->release(origin);
	free(origin->state[id]);
	origin->state[id] = NULL;
}

void origin_reduce(struct origin *origin)
{
	for_each_model(id) {
		if (models[id]->reduce)
			models[id]->reduce(origin);
		else
			release_model(origin, id);
	}
}

void origin_conclude(struct origin *origin)
{
	origin->now = origin->trace->last_time;
	for_each_model(id)
		if (models[id]->conclude)
			models[id]->conclude(origin);
}

void origin_free(struct origin *origin)
{
	if (!origin)
		return;
	for_each_model(id) {
		release_model(origin, id);
		free(origin->levels[id].steps.items);
	}
	holders_free(&origin->holders);
	program_free(&origin->program);
	processes_free(&origin->processes);
	free(origin->silences.items);
	claims_free(&origin->claims);
	free(origin->loss.suspected.items);
	free(origin);
}
