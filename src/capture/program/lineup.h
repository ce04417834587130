/* The processes under `run`: which there are, whether each still lives, and how it ended. */
#pragma once

#include "capture/host/process_end.h"
#include "capture/program/lifeline.h"
#include "capture/program/watch.h"

/* One program image in one process. Each copy of the runtime in it is a member. */
struct process {
	struct shared_member first;
	uint32_t member; /* its first one's block */
	VECTOR(uint32_t) members;
	bool is_gone; /* all that it wrote can be read */
	struct demise end;
	uint64_t replaced_at; /* by exec, if we have met its successor; else 0 */
	struct watch watch;
	struct lifeline lifeline;
	bool must_be_asked;	  /* whether it lives, as no bell will tell */
	struct process *namesake; /* the next one with its pid */
};

/* Zeroed is ready, once the first three are set. */
struct lineup {
	const struct shared_file *file;
	uint64_t pid_namespace; /* our own */
	uint64_t hang_after;

	VECTOR(struct process *) all;
	struct map by_pid;
};

/* The process of the member with that block, which may be a new one. */
struct process *lineup_add_member(struct lineup *lineup, uint32_t member);

/* `is_last` if it cannot be asked again. */
void lineup_check_liveness(const struct lineup *lineup, struct process *process, bool is_last);

void lineup_forget_the_gone(struct lineup *lineup);
void lineup_free(struct lineup *lineup);
