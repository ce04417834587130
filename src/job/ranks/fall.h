/* The first of a team to go down, and those that it took along. */
#pragma once

#include "job/ranks/roster.h"

/* Zeroed is none. */
struct fall {
	const struct team *team;
	struct member *first;
	bool is_explained;  /* by a hang or a failure of its own, so its end is no cause */
	struct crowd alike; /* they ended as it did, at about the same time */
	struct crowd stopped, failed, cut, waiting; /* its victims */
	uint64_t first_stop;			    /* after its end */
	uint64_t echoes;			    /* requests that failed as those went down */
	struct buf sequel;
};

/* Before the requests are judged: tells each process of the team what it followed from. */
void fall_find(struct fall *fall, const struct team *team, bool ended_in_hang);

/* Whether a death explains why the rest waited. */
bool fall_has_victims(const struct fall *fall);

/* Once all other faults are known. True if the team's end has a cause. */
bool fall_report(struct fall *fall);
/* Once it is reported: who went down after the first, if that is the one to blame. */
void fall_tell_team(struct team *team, const struct fall *fall);
void fall_free(struct fall *fall);
