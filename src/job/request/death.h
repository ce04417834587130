/* The finding process-died, whether a failed request or the job's end shows it. */
#pragma once

#include "model/request/request.h"

/* A process that ends this soon after a failure of its own is taken to have ended of that. */
#define ENDS_WITHIN (10 * NS_PER_S)

struct death {
	const struct fate *fate;
	uint64_t time, count;
	const char *how; /* the rest of the first sentence, and more */
	bool with_host;
	const struct qp *qp;		 /* its own; may be NULL */
	const struct evidence *evidence; /* of the failure; likewise */
};

void death_report(struct process *process, const struct death *death);

/* Whether it failed only because its peer went down with the job. That cause then counts it. */
bool request_is_echo(const struct request *request);
