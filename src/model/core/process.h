/* The one table of a recording's processes: who each is, and how it ended. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "base/units.h"
#include "model/core/life.h"
#include "model/core/loss.h"
#include "model/core/model.h"
#include "schema/enums.h"

/* Each is NULL or false until an event tells. The strings are interned. */
struct process_facts {
	const char *name; /* without it, ask the trace for the pid's */
	const char *cgroup;
	bool has_memlock; /* then UINT64_MAX means that there is no limit */
	uint64_t memlock;
	bool has_ended;
};

/* Where a launcher has put a process. */
struct rank_place {
	bool has_rank;
	uint32_t rank;
	uint32_t size;	  /* of the job; 0 if it is unknown */
	uint64_t job;	  /* 0 for a job with no id */
	const char *name; /* of the job, interned; may be NULL */
};

struct fate {
	int32_t pid;
	enum process_end how;
	int32_t status; /* -1 if it is unknown, or there is none */
	int32_t signal; /* 0 likewise */
	/* It began to die between these. Older recordings lack the first, and the last lags. */
	uint64_t alive_until, dead_by;
	uint64_t failed_at; /* when a request of its own last failed, or 0 */
	uint64_t told_at;   /* when it was sent a signal to stop, if that was seen; else 0 */
	bool has_said_exit;
	struct evidence evidence;
};

/* What the job has made of a process's end; see job/ranks. */
struct aftermath {
	uint64_t stopped_at;	/* it ended because it was told to, then; or 0 */
	uint64_t follows_since; /* from then on it went down because of another fault; or 0 */
	uint64_t *echoes;	/* that fault's count of the failures that came of this */
	const char *sequel;	/* sentences on those that its own end took along; may be NULL */
	bool is_blamed;		/* process-died names it */
	bool excuses_leftovers; /* it had no chance to finish its requests and free its regions */
};

/* One life of a pid. An exec begins another. */
struct process {
	struct origin *origin;
	struct process_facts facts;
	struct rank_place place; /* as it said itself; see process_place() */
	struct aftermath aftermath;
	struct stretch faulted; /* when errors about it came; zeroed if none did */
	struct fate fate;	/* has the pid */
	bool is_followed;	/* the recording is going to tell of its end */
	bool is_counted;	/* among those that used RDMA */
	bool is_member;		/* of the program's list */
	bool is_gone;		/* so the next to have its pid is another */
	bool has_rings;		/* it writes and reads some queues itself */
	unsigned live_qps;	/* until it has one, a library may still be trying things out */
	struct link holders;
	size_t references;
	void *state[MODEL_COUNT];
};

struct processes {
	struct map by_pid; /* the latest with each */
	size_t sweep_at;
	size_t live; /* those of them that are not gone */
};

/* The latest with this pid, which may be gone; or NULL. */
struct process *process_find(const struct origin *origin, int32_t pid);

/* The one that has this pid now. Any later call may free it, unless it is held. */
struct process *process_obtain(struct origin *origin, int32_t pid);

struct process *process_hold(struct process *process);
void process_release(struct process *process); /* takes NULL too */

/* A model's own part of it, zeroed at first. */
void *process_state(struct process *process, enum model_id id);

/* For a driver to fill in. */
struct process_facts *process_facts_of(struct origin *origin, int32_t pid);

/* Tells every model. */
void process_end(struct origin *origin, struct process *process, const struct event *event,
		 enum process_end how);

/* Its own, or else that of the command. */
const struct rank_place *process_place(const struct process *process);
const struct rank_place *pid_place(const struct origin *origin, int32_t pid);

/* Such as "process 7" or "rank 2 (process 7)". The second begins a sentence. */
struct shown pid_name(const struct origin *origin, int32_t pid);
struct shown pid_title(const struct origin *origin, int32_t pid);

/* The same, perhaps with its host: "rank 2 (process 7 on node3)". */
void process_describe(struct buf *out, const struct process *process, bool with_host);

/* Tells it from every other of the job, and whether it has ended. */
uint64_t process_identity(const struct process *process);

static inline void object_set_rank(struct object *object, const struct rank_place *place)
{
	if (place->has_rank) {
		object->has |= HAS_RANK;
		object->rank = place->rank;
	}
}

/* Gives the object its pid, and the rank, name and cgroup if they are known. */
void object_set_owner(const struct origin *origin, struct object *object, int32_t pid);

static inline bool fate_is_bad(const struct fate *fate)
{
	return fate->how == PROCESS_KILLED || fate->status > 0;
}

/* It exited with a failure, or crashed. One that was told to stop may have been healthy. */
bool fate_is_own_failure(const struct fate *fate);

/* Such as "was killed by SIGSEGV (signal 11)". */
void fate_describe(struct buf *out, const struct fate *fate);

void processes_free(struct processes *processes);
