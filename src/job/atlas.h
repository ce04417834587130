/* A finished job as pictures show it: its processes by host, what they sent, and who held up whom.
 */
#pragma once

#include "job/job.h"
#include "job/ranks/wait_tree.h"

struct atlas_process {
	struct object object; /* its pid, rank and recording */
	const char *host;     /* NULL if the recording does not say */
	const char *job_name; /* may be NULL too */
	size_t team;
	enum outcome outcome;
	char *ending;	     /* in words */
	struct stretch time; /* until it went down, or was last seen; on its own clock */
	uint64_t last_wait;  /* for a completion, at that time; 0 if it was not waiting */
	uint64_t waited;     /* in all */
	uint64_t qps, requests, bytes;
	uint64_t median; /* of the latency; 0 if none is known */
};

/* All that one process sent to another. Processes are named by their place in the atlas. */
struct atlas_link {
	size_t from, to;
	uint64_t requests, bytes, median;
	bool is_slow;
};

struct atlas_branch {
	size_t process;
	int64_t hangs_on; /* as in struct branch */
	uint64_t weight;  /* messages not taken in a stall; time waited for a late rank */
};

struct atlas_tree {
	enum wait_kind kind;
	const struct finding *finding;
	size_t team;
	bool has_unseen_root;
	int64_t closes_circle; /* a process; or -1 */
	VECTOR(struct atlas_branch) branches;
};

struct atlas {
	VECTOR(struct atlas_process) processes; /* by host, and hosts by their first rank */
	VECTOR(struct atlas_link) links;	/* by `from`, then `to` */
	VECTOR(const struct ranges *) missing;	/* by team: its ranks that have no recording */
	VECTOR(struct atlas_tree) trees;	/* only those whose finding stands */
};

void atlas_make(struct atlas *atlas, const struct job *job);

/* The place of the process that an object belongs to; or -1. */
int64_t atlas_find(const struct atlas *atlas, const struct object *object);

/* The teams whose ranks a finding means, since each job has its own rank 0. */
void atlas_teams_of(struct ranges *teams, const struct atlas *atlas, const struct finding *finding);
void atlas_free(struct atlas *atlas);
