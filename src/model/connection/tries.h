/* The rule connect-failed, for the tries that the kernel traced and that ended no outage. */
#pragma once

#include "model/connection/route.h"

/* Takes `reason`, `waited`, `process` and the start of `time` from `try`, and copies its evidence.
 */
void tries_failed(struct origin *origin, struct route *route, const struct failed_tries *try);
void tries_succeeded(struct origin *origin, struct route *route);

/* They have turned out to belong to an outage. */
void tries_forget_since(struct route *route, uint64_t time);

/* One that may yet be answered, for a live view. */
void tries_report(struct origin *origin, const struct route *route, const struct failed_tries *try,
		  uint64_t succeeded_at);

void tries_review(struct origin *origin, struct route *route);
void tries_judge_open(struct origin *origin, const struct route *route);
void tries_free(struct route *route);
