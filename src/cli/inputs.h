/* The files that a command is given. */
#pragma once

#include "cli/command.h"
#include "trace/merge.h"

/* With no files, trace.dat. On failure, what was opened is still in the merge. */
int inputs_open(struct merge *merge, struct operands files, struct selector selector,
		struct error *error);

/* Says on stderr what could not be read. */
void inputs_tell_damage(const struct merge *merge);
