/* The job as its launcher had it: its ranks and hosts, and who ended how. Zeroed is none. */
#pragma once

#include "model/core/finding.h"

struct roster;

/* Ranks that ended in one way. */
struct ending_group {
	char *how;	/* such as "killed by SIGKILL (signal 9)" */
	uint64_t first; /* by fitted_time(); UINT64_MAX for those that did not end */
	struct ranges ranks;
};

struct overview {
	const char *name;    /* the launcher's id of the job; may be NULL */
	uint64_t jobs;	     /* with different ids, and no connection between them */
	struct ranges ranks; /* that were recorded */
	struct ranges missing;
	struct ranges suspects; /* those, and any whose recording stops before the rest do */
	uint64_t hosts;
	VECTOR(struct ending_group) endings; /* the earliest first */
	uint64_t skew;	/* the most that remains between two connected hosts; 0 for one clock */
	bool is_fitted; /* messages have shown that, for every such pair */
	const struct trace *last; /* of the recordings; notes on the job take its time */
};

void overview_make(struct overview *overview, const struct roster *roster);
void overview_add_notes(const struct overview *overview, struct findings *findings);
void overview_free(struct overview *overview);

static inline bool overview_is_of_ranks(const struct overview *overview)
{
	return ranges_count(&overview->ranks) + ranges_count(&overview->missing) > 1;
}
