/* The parts of the report that are about the job as a whole. Each may be empty. */
#pragma once

#include "base/json.h"
#include "job/job.h"

/* Its ranks and hosts, and who ended badly. */
void job_json(struct json *json, const struct job *job);

/* Traffic by peer, and registrations by call stack. */
void costs_json(struct json *json, const struct job *job);

/* As a string, such as "0-3,7". Nothing for none. */
void json_ranges(struct json *json, const char *key, const struct ranges *ranges);

/* NULL if there are only notes. */
const struct finding *first_fault(const struct job *job);
