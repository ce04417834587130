/* The command that a recording ran, and what the recording tells of its processes. */
#pragma once

#include "model/core/process.h"

struct program {
	const char *command; /* NULL if the recording names none */
	int32_t command_pid;
	int64_t rank; /* -1 for none */
	bool command_has_ended;
	struct fate command_fate;

	VECTOR(struct process *) failed;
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
/* The recorder's account. Takes the pid, status, signal and times from `told`. */
void program_ending(struct origin *origin, const struct fate *told);
/* It is gone, and so are its QPs and regions. */
void program_process_gone(struct origin *origin, const struct event *event, int32_t pid,
			  enum process_end how);

/* Each process that ended badly, the command first. Start with *at = 0. NULL after the last. */
const struct fate *program_next_failure(const struct program *program, size_t *at);

void program_free(struct program *program);
