/* The command that a recording ran, and what the recording tells of its processes. */
#pragma once

#include "model/core/process.h"

/* Slurm waits half of this between SIGTERM and SIGKILL. */
#define STOPS_WITHIN (60 * NS_PER_S)

struct program {
	const char *command; /* NULL if the recording names none */
	int32_t command_pid;
	struct rank_place place; /* the command's, unless it has launched ranks of its own */
	uint64_t told_at;	 /* when the recorder got a signal to stop; or 0 */
	bool command_has_ended;
	struct fate command_fate;

	VECTOR(struct process *) failed;
	VECTOR(struct process *) members; /* those that have had a QP */
	VECTOR(struct rank_place) places; /* each that a process has stated */
	uint64_t processes, qps, requests;
	uint64_t ring_requests; /* which `requests` leaves out */
	bool hides_traffic;	/* the recording says that it could not see some */
	bool has_untraced;	/* a program was started that the tracer was not in */
};

void program_started(struct origin *origin, const char *command, int32_t pid,
		     struct rank_place place);
void program_placed(struct origin *origin, int32_t pid, struct rank_place place);

/* A signal to stop was sent. With a `pid` of -1, it was to the recorder, and so to all. */
void program_told(struct origin *origin, int32_t pid, uint64_t time);

/* The process has made a QP. */
void program_enlist(struct origin *origin, struct process *process);
/* The process has done something with RDMA. */
void program_met(struct origin *origin, int32_t pid);

/* The process itself says so, which dates its end exactly. */
void program_exiting(struct origin *origin, int32_t pid, int32_t status);
/* Another process looked, as one of its requests failed. */
void program_seen(struct origin *origin, int32_t pid, bool is_alive);
/* The recorder's account. Takes the pid, status, signal and times from `told`. */
void program_ending(struct origin *origin, const struct fate *told);
/* It is gone, and so are its QPs and regions. */
void program_process_gone(struct origin *origin, const struct event *event, int32_t pid,
			  enum process_end how);

/* Each process that ended badly, the command first. Start with *at = 0. NULL after the last. */
const struct fate *program_next_failure(const struct program *program, size_t *at);

void program_free(struct program *program);
