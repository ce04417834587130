/* Why and when a process has let go of its memory, though it need not be our child. */
#pragma once

#include "schema/enums.h"
#include <stdbool.h>
#include <stdint.h>

/* The values of rdmatrace_exit's field `how`. */
struct demise {
	enum process_end how;
	int status; /* -1 if it is unknown, or there is none */
	int signal; /* 0 likewise */
	/* It began to die between these. The kernel may then take seconds to free its regions. */
	uint64_t alive_until, dead_by;
};

/* `number` is its status, or else its signal. */
void demise_set_cause(struct demise *end, bool has_exited, int number);

/* These leave the times alone. False if the kernel no longer knows, as its parent has waited. */
bool process_end_of(int pid, struct demise *end);
/* For one that still has its memory mapped: whether a signal is ending it. */
bool process_is_being_killed(int pid, struct demise *end);
