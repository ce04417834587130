/* Which host the time-outs of a job's logs point at. */
#pragma once

#include "job/log/cases.h"

struct incidents {
	VECTOR(const struct incident *) list;
};

/* Makes cases of them, or counts them as effects of another case. The other cases come first. */
void timeouts_blame(struct log_cases *cases, const struct incidents *timeouts);

/* Sentences on where a case's time-outs point, and on those that follow from it. */
void timeouts_describe(struct buf *out, const struct log_cases *cases, const struct log_case *own);
