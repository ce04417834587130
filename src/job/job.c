#include "job/job.h"

#include "job/connects.h"
#include "job/findings.h"
#include "job/gauges.h"
#include "job/log/judge.h"
#include "job/pair/datagrams.h"
#include "job/pair/mismatch.h"
#include "job/peers.h"
#include "job/questions.h"
#include "job/ranks/judge.h"
#include "job/request/judge.h"

struct job *job_new(const struct settings *settings, struct observer observer)
{
	struct job *job = xcalloc(1, sizeof(*job));

	analysis_init(&job->analysis, settings, observer);
	job->analysis.relieve = request_relieve;
	return job;
}

struct origin *job_add(struct job *job, struct trace *trace)
{
	trace->index = (unsigned)job->origins.count;
	return *vector_push(&job->origins) = origin_new(&job->analysis, trace);
}

static void set_clock(struct job *job)
{
	struct job_clock clock = { 0 };

	for (size_t i = 0; i < job->origins.count; i++)
		clock_meet(&clock, &job->origins.items[i]->host);
	for (size_t i = 0; i < job->origins.count; i++)
		job->origins.items[i]->trace->shift =
			clock_shift(&clock, &job->origins.items[i]->host);
	clock_free(&clock);
}

void job_settle(struct job *job)
{
	findings_free(&job->findings);
	for (size_t i = 0; i < job->origins.count; i++)
		origin_settle(job->origins.items[i], &job->findings);
	findings_fold(job);
	logs_add_findings(job->origins.items, job->origins.count, &job->findings);
	overview_add_notes(&job->overview, &job->findings);
	verdict_free(&job->verdict);
	verdict_list_unseen(&job->verdict, job);
	findings_arrange(&job->findings, job->analysis.settings.ignored_rules);
	verdict_decide(&job->verdict, job);
}

void job_join(struct job *job)
{
	set_clock(job);
	peers_find(job);
	job->questions = questions_gather(job);
}

void job_finish(struct job *job)
{
	struct roster *roster = job->roster = xcalloc(1, sizeof(*roster));

	roster_build(roster, job->origins.items, job->origins.count);

	struct team_verdict *teams = teams_examine(roster);

	requests_judge(job->origins.items, job->origins.count);
	connects_judge(job);
	for (size_t i = 0; i < job->origins.count; i++) {
		mismatches_report(job->origins.items[i]);
		datagrams_report(job->origins.items[i]);
		origin_finish(job->origins.items[i]);
		origin_conclude(job->origins.items[i]);
	}
	teams_report(roster, teams);
	overview_make(&job->overview, roster);
	traffic_gather(&job->traffic, job->origins.items, job->origins.count);
	sites_gather(&job->sites, job->origins.items, job->origins.count);
	for_each_model(id)
		if (models[id]->arrange_totals)
			models[id]->arrange_totals(job->analysis.totals[id]);
	if (job->analysis.has_several_recordings)
		gauges_add_up(job);
	job_settle(job);
}

uint64_t job_real_time(const struct job *job, const struct finding *finding)
{
	const struct origin *origin = job->origins.items[finding->trace->index];

	return origin->host.name && finding->evidence.count && !finding->line
		       ? finding->time + (uint64_t)origin->host.realtime_offset
		       : 0;
}

void job_free(struct job *job)
{
	questions_free(job->questions);
	if (job->roster)
		roster_free(job->roster);
	free(job->roster);
	for (size_t i = 0; i < job->origins.count; i++)
		origin_free(job->origins.items[i]);
	free(job->origins.items);
	findings_free(&job->findings);
	verdict_free(&job->verdict);
	overview_free(&job->overview);
	traffic_free(&job->traffic);
	sites_free(&job->sites);
	analysis_free(&job->analysis);
	free(job);
}

struct input_totals job_input_totals(const struct job *job)
{
	struct input_totals totals = { 0 };
	bool has_time = false;

	for (size_t i = 0; i < job->origins.count; i++) {
		const struct origin *origin = job->origins.items[i];
		const struct trace *trace = origin->trace;
		struct stretch time =
			job_stretch(trace, (struct stretch){ trace->first_time, trace->last_time });

		/* A log is not on the job's clock. */
		if (trace->events && !trace->is_log) {
			totals.time.start =
				has_time ? min_u64(totals.time.start, time.start) : time.start;
			has_time = true;
		}
		totals.time.end = max_u64(totals.time.end, trace->is_log ? 0 : time.end);
		totals.events += trace->events;
		totals.rdma_events += origin->rdma_events;
		totals.skipped_lines += trace->skipped_lines;
		totals.lost_events += origin->loss.events;
		totals.lost |= loss_any(&origin->loss) || trace->damage.count;
	}
	return totals;
}
