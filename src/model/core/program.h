/* The command that a recording ran, its processes, and how each of them ended. */
#pragma once

#include "base/alloc.h"
#include "base/map.h"
#include "model/core/life.h"
#include "schema/enums.h"

struct origin;

struct fate {
	int32_t pid;
	enum process_end how;
	int32_t status; /* -1 if it is unknown, or there is none */
	int32_t signal; /* 0 likewise */
	/* It began to die between these. Older recordings lack the first, and have the last late.
	 */
	uint64_t alive_until, dead_by;
	uint64_t failed_at; /* when a request of its own last failed, or 0 */
	bool has_said_exit;
	struct evidence evidence;
	bool is_counted;
	bool is_kept; /* a QP or a region that ended with it points here */
};

struct program_model {
	const char *command; /* NULL if the recording names none */
	int32_t command_pid;
	int64_t rank; /* -1 for none */
	bool command_has_ended;
	struct fate command_fate;

	struct map live;
	VECTOR(struct fate *) ended; /* those that failed, or are kept */
	uint64_t processes, qps, requests;
	bool hides_traffic; /* the recording says that it could not see some */
	bool has_untraced;  /* a program was started that the tracer was not in */
};

void program_started(struct origin *origin, const char *command, int32_t pid, int64_t rank);
/* The process has done something with RDMA. */
void program_met(struct origin *origin, int32_t pid);

/* The process itself says so, which dates its end exactly. */
void program_exiting(struct origin *origin, int32_t pid, int32_t status);
/* Another process looked, as one of its requests failed. */
void program_seen(struct origin *origin, int32_t pid, bool is_alive);
void program_request_failed(struct origin *origin, int32_t pid);
/* The recorder's account. Takes the pid, status, signal and times from `told`. */
void program_ending(struct origin *origin, const struct fate *told);
/* It is gone, and so are its QPs and regions. */
void program_process_gone(struct origin *origin, const struct event *event, int32_t pid,
			  enum process_end how);

static inline bool fate_is_bad(const struct fate *fate)
{
	return fate->how == PROCESS_KILLED || fate->status > 0;
}

/* Each process that ended badly, the command first. Start with *at = 0. NULL after the last. */
const struct fate *program_next_failure(const struct program_model *model, size_t *at);

/* Such as "was killed by SIGSEGV (signal 11)". */
void fate_describe(struct buf *out, const struct fate *fate);

void program_free(struct program_model *model);
