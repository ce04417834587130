/* Running figures for each process, or kernel user, on each device: what live views show. */
#pragma once

#include "base/map.h"
#include "model/core/life.h"

struct origin;

/* Each is NULL or false until an event tells. The strings are interned. */
struct process_facts {
	const char *name; /* without it, ask the trace for the pid's */
	const char *cgroup;
	bool has_memlock; /* then UINT64_MAX means that there is no limit */
	uint64_t memlock;
	bool has_ended;
};

struct holder {
	int32_t pid;	    /* -1 for the kernel, whose users are told apart by their family */
	const char *family; /* of the first life that it held */
	const char *device; /* NULL if the events name none */
	struct process_facts *process; /* NULL for the kernel; shared by its holders */

	uint64_t live_regions; /* and cached pins */
	uint64_t live_bytes;
	uint64_t registrations;
	uint64_t exposures;
	uint64_t exposure_sum;
	uint64_t longest_exposure;
	uint64_t rnr_waits;
	uint64_t rnr_waited;
	uint64_t last_time;
};

struct holders {
	struct map by_name; /* visit this with map_for_each() */
	struct map processes;
	struct map dropped; /* by device: the sums of those that were freed */
	size_t sweep_at;
};

/* That of the life's owner. Those that hold nothing may be freed by any later call. */
struct holder *holder_of(struct origin *origin, const struct life *life);

/* For a driver to fill in. */
struct process_facts *process_facts_of(struct origin *origin, int32_t pid);

/* Gives the object its pid, and the name and cgroup if they are known. */
void object_set_owner(const struct origin *origin, struct object *object, int32_t pid);

void holders_free(struct holders *holders);
