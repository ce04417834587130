/* The one table of a recording's processes: who each is, and how it ended. */
#pragma once

#include "base/map.h"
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

struct fate {
	int32_t pid;
	enum process_end how;
	int32_t status; /* -1 if it is unknown, or there is none */
	int32_t signal; /* 0 likewise */
	/* It began to die between these. Older recordings lack the first, and the last lags. */
	uint64_t alive_until, dead_by;
	uint64_t failed_at; /* when a request of its own last failed, or 0 */
	bool has_said_exit;
	struct evidence evidence;
};

/* One life of a pid. An exec begins another. */
struct process {
	struct process_facts facts;
	struct fate fate;  /* has the pid */
	bool is_followed;  /* the recording is going to tell of its end */
	bool is_counted;   /* among those that used RDMA */
	bool is_gone;	   /* so the next to have its pid is another */
	unsigned live_qps; /* until it has one, a library may still be trying things out */
	size_t references;
	void *state[MODEL_COUNT];
};

struct processes {
	struct map by_pid; /* the latest with each */
	size_t sweep_at;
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

/* Gives the object its pid, and the name and cgroup if they are known. */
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
