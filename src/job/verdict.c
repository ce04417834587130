#include "job/verdict.h"

#include "job/job.h"
#include "model/region/region.h"

enum { MAX_UNSEEN = 64 };

static void add_unseen(struct verdict *verdict, struct span text)
{
	for (size_t i = 0; i < verdict->not_seen.count; i++)
		if (span_is(text, verdict->not_seen.items[i]))
			return;
	if (verdict->not_seen.count < MAX_UNSEEN)
		*vector_push(&verdict->not_seen) = xstrndup(text.text, text.length);
}

static struct span first_sentence(const char *text)
{
	const char *end = strstr(text, ". ");
	size_t length = end ? (size_t)(end - text) : strlen(text);

	return (struct span){ text, length - (!end && length && text[length - 1] == '.') };
}

void verdict_list_unseen(struct verdict *verdict, const struct job *job)
{
	for (size_t i = 0; i < job->findings.list.count; i++) {
		const struct finding *finding = &job->findings.list.items[i];

		if (finding->rule == RULE_NOT_VISIBLE || finding->rule == RULE_EVENTS_LOST)
			add_unseen(verdict, first_sentence(finding->message));
		if (finding->place_in_logs)
			verdict->doubt = DOUBT_LOG;
	}
	for (size_t i = 0; i < job->origins.count; i++) {
		const struct origin *origin = job->origins.items[i];

		if (origin_is_of_program(origin) && !origin->program.command)
			add_unseen(verdict,
				   span_of("The recording lacks the program's exit status"));
	}
}

static enum reservation doubt_about(const struct origin *origin)
{
	const struct program *program = &origin->program;

	if (origin->trace->is_log)
		return origin->trace->damage.count ? DOUBT_LOG : DOUBT_NONE;
	if (program_next_failure(program, &(size_t){ 0 }))
		return DOUBT_FAILED;
	if (program->command && !program->command_has_ended)
		return DOUBT_UNFINISHED;
	if (origin->trace->damage.count && !program->command_has_ended)
		return DOUBT_UNSEEN;
	if (origin->loss.causes & 1U << GAP_DAMAGED || program->hides_traffic ||
	    (origin_is_of_program(origin) && origin->loss.events))
		return DOUBT_UNSEEN;
	/* Silence means something only where rdmatrace itself was listening. */
	if (!origin->rdma_events && !origin->watches_rdma &&
	    (!origin_is_of_program(origin) || program->has_untraced))
		return DOUBT_UNSEEN;
	return DOUBT_NONE;
}

static void add_checked(struct verdict *verdict, struct checked checked)
{
	*vector_push(&verdict->checked) = checked;
}

static void list_checked(struct verdict *verdict, const struct job *job)
{
	const struct region_totals *totals = job->analysis.totals[MODEL_region];
	uint64_t regions = totals->uses + totals->begun_earlier, qps = 0, requests = 0;
	bool counts_requests = false; /* only `run` does */

	for (size_t i = 0; i < job->origins.count; i++) {
		const struct origin *origin = job->origins.items[i];
		const struct program *program = &origin->program;

		if (origin_is_of_program(origin))
			verdict->processes += max_u64(program->processes, program->command != NULL);
		qps += program->qps;
		requests += program->requests + program->ring_requests;
		counts_requests |= program->command && origin_is_of_program(origin);
	}

	bool is_program = verdict->processes;

	verdict->has_objects = regions || qps;
	add_checked(verdict,
		    (struct checked){ "processes", "process", verdict->processes, is_program });
	add_checked(verdict,
		    (struct checked){ "regions", "region", regions, is_program || regions });
	add_checked(verdict, (struct checked){ "qps", "QP", qps, is_program });
	if (counts_requests)
		add_checked(verdict, (struct checked){ "requests", "request", requests, true });
	for_each_model(id)
		for_each_figure(figure, id)
			if (figure->checked && figure_value(figure, job->analysis.totals[id]))
				add_checked(verdict,
					    (struct checked){
						    NULL, figure->checked,
						    figure_value(figure, job->analysis.totals[id]),
						    true });
}

void verdict_decide(struct verdict *verdict, const struct job *job)
{
	list_checked(verdict, job);
	if (job->overview.missing.list.count)
		verdict->doubt = DOUBT_UNSEEN;
	for (size_t i = 0; i < job->findings.list.count; i++)
		if (job->findings.list.items[i].lasts)
			verdict->doubt = DOUBT_LASTING;
	for (size_t i = 0; i < job->origins.count; i++) {
		enum reservation doubt = doubt_about(job->origins.items[i]);

		verdict->doubt = doubt > verdict->doubt ? doubt : verdict->doubt;
	}
	verdict->result = job->findings.at_level[LEVEL_ERROR] ? RESULT_FAULTS
			  : verdict->doubt		      ? RESULT_INCONCLUSIVE
							      : RESULT_CLEAN;
}

const char *result_name(enum result result)
{
	return result == RESULT_FAULTS	       ? "faults"
	       : result == RESULT_INCONCLUSIVE ? "inconclusive"
					       : "clean";
}

const char *verdict_advice(const struct verdict *verdict)
{
	if (verdict->result != RESULT_INCONCLUSIVE || verdict->doubt == DOUBT_LASTING)
		return NULL;
	if (verdict->doubt == DOUBT_LOG)
		return "The findings below say what the log has, and how to record the rest.";
	if (verdict->doubt == DOUBT_UNSEEN)
		return "The notes below say what is missing, and how to record it.";
	if (verdict->doubt == DOUBT_UNFINISHED)
		return "If the program is still running, report again once it has ended. If its "
		       "recorder was killed, record again, and stop the job with SIGTERM first.";
	if (!verdict->processes)
		return "Read the command's own output first, as the cause may lie outside RDMA. If "
		       "it "
		       "uses libibverbs, 'rdmatrace run -- COMMAND' shows its requests.";
	if (!verdict->has_objects)
		return "It had registered no memory and made no queue pair, so start with its own "
		       "output. If setting up RDMA is what failed, run 'rdmatrace doctor', and "
		       "record the kernel's side with 'sudo rdmatrace record -- COMMAND'.";
	return "Read the program's own output first, as the cause may lie outside RDMA. Then "
	       "record "
	       "every peer under 'rdmatrace run --all', which keeps each request, and give all the "
	       "files to 'rdmatrace report'. 'sudo rdmatrace record' adds the kernel's side.";
}

void verdict_free(struct verdict *verdict)
{
	for (size_t i = 0; i < verdict->not_seen.count; i++)
		free(verdict->not_seen.items[i]);
	free(verdict->not_seen.items);
	free(verdict->checked.items);
	*verdict = (struct verdict){ 0 };
}
