/* The processes of all recordings, in teams: those of one launcher's job, or joined by QPs. */
#pragma once

#include "job/ranks/wait_tree.h"

struct team {
	VECTOR(struct member *) members;	 /* by rank */
	bool has_ranks;				 /* two or more */
	struct ranges missing;			 /* ranks with no recording */
	struct ranges cut_by_launcher;		 /* ranks whose recorders it killed over a death */
	struct wait_tree trees[WAIT_KIND_COUNT]; /* each is empty unless a verdict has grown it */
};

/* A job as its launcher knows it. */
struct launch {
	struct rank_place place; /* of any rank, with the largest size */
	struct ranges ranks;
	bool has_twins; /* two recordings have one rank, so it may be several jobs with no id */
	struct member *member;
};

struct roster {
	struct member *members;
	size_t count;
	VECTOR(struct team) teams;
	VECTOR(struct launch *) launches;
	struct ranges missing; /* of all teams */
};

/* Once each QP has its far end. */
void roster_build(struct roster *roster, struct origin *const *origins, size_t count);
void roster_free(struct roster *roster);
