/* The findings and totals of a finished job. */
#pragma once

#include "base/json.h"
#include "base/output.h"
#include "job/job.h"

/* A job of many recordings is cut down to two screens, except in the second. */
enum report_form { REPORT_TEXT, REPORT_FULL_TEXT, REPORT_JSON };

static inline bool is_told_briefly(const struct job *job)
{
	return overview_is_of_ranks(&job->overview) || job->origins.count > FEW_RECORDINGS;
}

void report_write(struct output *out, const struct job *job, enum report_form form);

/* The parts of the text, in its order. */
void report_verdict_in_full(struct output *out, const struct job *job);
void report_inputs(struct output *out, const struct job *job, bool is_brief);
void report_advice(struct output *out, const struct job *job); /* if it is inconclusive */
void report_finding(struct output *out, const struct job *job, const struct finding *finding);

/* One short line: without what was checked and not seen, or a program's good end. */
void report_verdict(struct output *out, const struct job *job);

void report_json(struct json *json, const struct job *job);

/* The same without what grows with the job: its files, ranks, traffic and later findings. */
void report_json_brief(struct json *json, const char *key, const struct job *job,
		       size_t most_findings);
